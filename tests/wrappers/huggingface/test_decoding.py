import copy
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from tests.conftest import load_seq2seq
from tests.synthetic_data import create_pairs
from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime import conversions, ctranslate2_translator
from textattack_nmt.wrappers.huggingface import conversion, ctranslate2_decoder
from textattack_nmt.wrappers.huggingface.beam_search import Hypothesis, StoppingRule
from textattack_nmt.wrappers.huggingface.fingerprint import WeightMonitor
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim

SOURCES = [source for source, _ in create_pairs(12, seed=3)]
# Reversed and shortened sentences are outside the training data, so the beams disagree.
UNUSUAL_SOURCES = [" ".join(source.split()[: index % 6 : -1]) for index, (source, _) in enumerate(create_pairs(150))]


@pytest.fixture
def list_conversions(tmp_path):
    os.environ["NMT_ATTACK_CACHE"] = str(tmp_path)
    return lambda: sorted(path for path in conversions.get_cache_directory().glob("*") if path.is_dir())


def create_variant(victim, decoder="auto", **generation_settings):
    model = copy.deepcopy(victim.model)
    for name, value in generation_settings.items():
        setattr(model.generation_config, name, value)
    return Seq2SeqVictim(model, victim.tokenizer, replace(victim.config, decoder=decoder))


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("beams", [1, 4])
def test_t5_small_translates_alike_under_both_decoders(t5, beams):
    texts = ["The house is very small.", "Heavy rain closed several roads in the north of the country."]
    fast, reference = (
        Seq2SeqVictim(t5.model, t5.tokenizer, replace(t5.config, beams=beams, decoder=decoder))
        for decoder in ("auto", "transformers")
    )
    assert fast.translate_texts(texts) == reference.translate_texts(texts)
    assert fast.translate_texts(texts)[0] == "Das Haus ist sehr klein."
    assert fast.get_runtime_info()["decoder"] == "ctranslate2"


@pytest.mark.parametrize(
    "settings", [{}, {"early_stopping": True, "length_penalty": 2.0}, {"length_penalty": 0.0}], ids=str
)
def test_beam_search_equals_that_of_transformers(tiny_victim, settings):
    fast, reference = (
        create_variant(tiny_victim, name, num_beams=4, **settings) for name in ("ctranslate2", "transformers")
    )
    assert fast.translate_texts(UNUSUAL_SOURCES) == reference.translate_texts(UNUSUAL_SOURCES)


@pytest.mark.parametrize(
    ("early_stopping", "late_log_probabilities", "last_score", "expected_index"),
    [
        (True, [-0.1] * 5, -2.0, 0),
        (False, [-0.1] * 5, -2.0, 2),
        (False, [-2.4, 0.0, 0.0, 0.0, 0.0], -2.0, None),  # At step 3 its prefix is below both finished hypotheses.
        (False, [-0.1] * 5, -0.01, None),
    ],
)
def test_the_stopping_rule_selects_only_a_certain_result(
    early_stopping, late_log_probabilities, last_score, expected_index
):
    late = Hypothesis(list("abcde"), sum(late_log_probabilities) / 5)
    hypotheses = [
        Hypothesis(list("ab"), -0.5),
        Hypothesis(list("abc"), -0.6),
        late,
        Hypothesis(list("abcdef"), last_score),
    ]
    selected = StoppingRule(2, 1.0, early_stopping).select_hypothesis(hypotheses, lambda _: late_log_probabilities)
    assert selected == (None if expected_index is None else hypotheses[expected_index])


def test_a_model_is_converted_once_even_by_concurrent_runs(tiny_model, list_conversions, monkeypatch):
    calls, convert_model = [], conversion.convert_model
    monkeypatch.setattr(conversion, "convert_model", lambda *arguments: calls.append(convert_model(*arguments)))
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(
            lambda victim: victim.translate_texts(SOURCES), [load_seq2seq(tiny_model) for _ in range(2)]
        )
    assert first == second
    assert len(calls) == len(list_conversions()) == 1


def test_an_interrupted_conversion_is_never_loaded(tiny_model, tiny_victim, list_conversions, monkeypatch):
    def interrupt_conversion(_, __, directory):
        (directory / "model.bin").write_bytes(b"partial")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "convert_model", interrupt_conversion)
        load_seq2seq(tiny_model).translate_texts(SOURCES)
    translations = load_seq2seq(tiny_model, decoder="ctranslate2").translate_texts(SOURCES)
    assert len(list_conversions()) == 1
    assert translations == tiny_victim.translate_texts(SOURCES)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:-64] + bytes(64)],
    ids=["truncated", "overwritten"],
)
def test_a_damaged_conversion_is_rebuilt(tiny_model, list_conversions, damage):
    expected = load_seq2seq(tiny_model).translate_texts(SOURCES)
    path = list_conversions()[0] / "model.bin"
    original = path.read_bytes()
    path.write_bytes(damage(original))
    assert load_seq2seq(tiny_model, decoder="ctranslate2").translate_texts(SOURCES) == expected
    assert path.read_bytes() == original


def test_runtime_info_does_not_convert_the_model(tiny_model, list_conversions):
    victim = load_seq2seq(tiny_model)
    assert victim.get_runtime_info()["decoder"] == "none"
    assert not list_conversions()
    victim.translate_texts(SOURCES)
    assert victim.get_runtime_info() == {
        "decoder": "ctranslate2",
        "device": victim.model.device.type,
        "dtype": "float32",
    }


def test_a_conversion_with_other_probabilities_is_a_recorded_fallback(tiny_model, list_conversions, caplog):
    victim = load_seq2seq(tiny_model)
    victim.model.lm_head.register_forward_hook(lambda _, __, logits: 2 * logits)
    victim.translate_texts(SOURCES)
    assert victim.get_runtime_info()["decoder"] == "transformers"
    assert victim.get_runtime_info()["fallback_reason"] == "the converted model gives different probabilities"
    assert "decoding with Transformers" in caplog.text


def test_nothing_is_converted_for_a_gpu_without_cublas(tiny_model, list_conversions, monkeypatch):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2_translator, "CUBLAS_LIBRARY", "libcublas.so.0")
    reason = ctranslate2_translator.get_unavailability_reason(torch.device("cuda:0"))
    monkeypatch.setattr(ctranslate2_decoder, "get_unavailability_reason", lambda _: reason)
    victim = load_seq2seq(tiny_model)
    victim.translate_texts(SOURCES)
    assert "needs libcublas.so.0" in victim.get_runtime_info()["fallback_reason"]
    assert not list_conversions()


@pytest.mark.parametrize("setting", ["repetition_penalty", "length_penalty"])
def test_a_requested_decoder_is_never_replaced(tiny_victim, setting):
    with pytest.raises(ModelError, match=f"--decoder ctranslate2 cannot be used: .*{setting}"):
        create_variant(tiny_victim, "ctranslate2", num_beams=2, **{setting: 2.0}).translate_texts(SOURCES)


def test_translations_follow_the_weights(tiny_model, list_conversions):
    victim = load_seq2seq(tiny_model)
    before = victim.translate_texts(SOURCES)
    torch.manual_seed(0)
    for weight in victim.model.get_decoder().layers.parameters():
        weight.data += torch.randn_like(weight)
    after = victim.translate_texts(SOURCES)
    assert after != before
    assert after == create_variant(victim, "transformers").translate_texts(SOURCES)
    assert len(list_conversions()) == 2


def test_weights_on_an_accelerator_are_sampled_only_after_training():
    model = torch.nn.Linear(2, 2).eval()
    # The monitor sees an accelerator, and tensors stay on the CPU.
    model.device = type("Device", (str,), {"type": "cuda"})("cpu")
    monitor = WeightMonitor(model)
    monitor.has_changed(model)
    model.weight.data += 1
    assert not monitor.has_changed(model)
    model.train()(torch.ones(2))
    assert monitor.has_changed(model)


@pytest.mark.parametrize(
    ("setting", "decoder"), [("no_repeat_ngram_size", "transformers"), ("bad_words_ids", "ctranslate2")]
)
def test_the_models_generation_settings_apply(tiny_victim, setting, decoder):
    tokenizer = tiny_victim.tokenizer
    value = 1 if setting == "no_repeat_ngram_size" else [[tokenizer.convert_tokens_to_ids("▁das")]]
    victim = create_variant(tiny_victim, **{setting: value})
    output = victim.model.generate(
        **tokenizer(SOURCES[0], return_tensors="pt").to(victim.model.device), max_new_tokens=45
    )
    assert victim.translate_texts(SOURCES[:1]) == [tokenizer.decode(output[0], skip_special_tokens=True)]
    assert victim.translate_texts(SOURCES[:1]) != tiny_victim.translate_texts(SOURCES[:1])
    assert victim.get_runtime_info()["decoder"] == decoder


@pytest.mark.parametrize("decoder", ["ctranslate2", "transformers"])
@pytest.mark.parametrize("beams", [1, 2])
def test_truncation_is_reported_despite_a_forced_end_token(tiny_model, decoder, beams):
    victim = load_seq2seq(tiny_model, decoder=decoder, beams=beams, max_output_tokens=3)
    victim.model.generation_config.forced_eos_token_id = victim.settings.forced_eos_token_id = (
        victim.tokenizer.eos_token_id
    )
    assert victim.translate_batch(SOURCES)[0].is_truncated
    assert not load_seq2seq(tiny_model, decoder=decoder, beams=beams).translate_batch(SOURCES)[0].is_truncated


def test_loading_ctranslate2_keeps_the_thread_count_of_torch(tiny_model):
    original_count = torch.get_num_threads()
    torch.set_num_threads(2)
    load_seq2seq(tiny_model, decoder="ctranslate2").translate_texts(SOURCES)
    thread_count = torch.get_num_threads()
    torch.set_num_threads(original_count)
    assert thread_count == 2


@pytest.mark.textattack
def test_a_victim_can_be_pickled_after_decoding(tiny_victim):
    """TextAttack's parallel runner sends the victim to its workers."""
    expected = tiny_victim.translate_texts(SOURCES)
    assert pickle.loads(pickle.dumps(tiny_victim)).translate_texts(SOURCES) == expected
