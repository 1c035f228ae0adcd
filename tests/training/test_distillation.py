import json

import pytest
import torch

from tests.conftest import EN_DE, RULES_ONLY, load_seq2seq
from tests.synthetic_data import COMPLETION_PROMPT, LANGUAGES, create_pairs
from tests.training.helpers import interrupt_training, load_weights
from textattack_nmt import attack_corpus, train
from textattack_nmt.core.config.training import HardeningConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit, Pair
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.corpus.reading import Corpus
from textattack_nmt.training.distillation import DistillationTrainer
from textattack_nmt.training.distillation_loss import UNALIGNED, compute_divergence, encode_example, run_forward_pass
from textattack_nmt.training.optimizer import create_relative_optimizer, freeze_decoder
from textattack_nmt.training.perturbation import DistillationExample, merge_edits
from textattack_nmt.workflows.training.held_out import select_held_out_pairs
from textattack_nmt.workflows.training.teacher import create_directions
from textattack_nmt.wrappers.loading import load_victim

SOURCES = [source for source, _ in create_pairs(400, seed=5)]
OPTIONS = {"batch_size": 16, "decoder": "transformers", **RULES_ONLY, **LANGUAGES}
SHORT_RUN = {"steps": 4, "holdout": 3, "max_clean_loss": 99, **OPTIONS}


def read_summary(directory):
    return json.loads((directory / "hardening.json").read_text())


@pytest.mark.slow
def test_sources_alone_harden_a_model(tiny_model, tiny_victim, tmp_path, cli):
    (tmp_path / "en.txt").write_text("\n".join(SOURCES))
    options = ["--steps", 120, "--batch-size", 16, "--learning-rate", 0.02, "--holdout", 30, "--measure", "none"]
    result = cli(
        "train", "--model", tiny_model, *EN_DE, "--source", tmp_path / "en.txt", *options, "--out", tmp_path / "out"
    )
    before, after = (
        attack_corpus(model, create_pairs(100, seed=6), recipe="typos", **RULES_ONLY, **LANGUAGES).summary
        for model in (tiny_victim, tmp_path / "out")
    )
    assert after["adversarial"]["bleu"] > before["adversarial"]["bleu"] + 5
    assert after["clean"]["bleu"] > 95
    assert "The model improved" in result.stdout
    assert list(read_summary(tmp_path / "out")["inputs"]) == ["clean", "natural", "typos", "uppercase", "attention"]
    assert (tmp_path / "out/hardening.png").read_bytes().startswith(b"\x89PNG")


def test_the_original_weights_are_kept_if_no_step_is_within_the_limit(tiny_model, tmp_path):
    train(tiny_model, SOURCES[:40], out=tmp_path, **SHORT_RUN | {"max_clean_loss": 0})
    assert read_summary(tmp_path)["verdict"].startswith("The model did not improve")
    assert torch.equal(load_weights(tmp_path), load_weights(tiny_model))


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_result(tiny_model, tmp_path, monkeypatch):
    options = SHORT_RUN | {"steps": 6, "save_steps": 2}
    train(tiny_model, SOURCES[:40], out=tmp_path / "expected", **options)
    started_steps = interrupt_training(monkeypatch, DistillationTrainer, 3)
    with pytest.raises(KeyboardInterrupt):
        train(tiny_model, SOURCES[:40], out=tmp_path / "resumed", **options)
    train(tiny_model, SOURCES[:40], out=tmp_path / "resumed", **options)
    assert started_steps == [0, 1, 2, 3, 2, 3, 4, 5]
    assert read_summary(tmp_path / "resumed")["history"] == read_summary(tmp_path / "expected")["history"]
    torch.testing.assert_close(load_weights(tmp_path / "resumed"), load_weights(tmp_path / "expected"))


@pytest.mark.parametrize("lora_rank", [None, 4])
def test_the_saved_change_is_proportional_to_the_update_scale(tiny_model, tiny_victim, tmp_path, lora_rank):
    options, changes = SHORT_RUN | {"learning_rate": 0.02, "holdout": 10, "lora_rank": lora_rank}, []
    for scale in (1, 0.25):
        train(tiny_model, SOURCES[:100], out=tmp_path / str(scale), update_scale=scale, **options)
        models = (load_seq2seq(tmp_path / str(scale)).model, tiny_victim.model)
        changes.append(torch.sub(*(model.model.encoder.layers[0].fc1.weight for model in models)))
    assert changes[0].abs().max() > 1e-4
    torch.testing.assert_close(changes[1], 0.25 * changes[0], atol=1e-6, rtol=0)


def test_lora_changes_the_encoder_and_not_the_teacher(tiny_model, tiny_victim, tmp_path):
    train(tiny_model, SOURCES[:100], out=tmp_path, lora_rank=4, **SHORT_RUN | {"learning_rate": 0.02, "holdout": 10})
    before, after = tiny_victim.model.model, load_seq2seq(tmp_path).model.model
    assert not torch.equal(after.encoder.layers[0].fc1.weight, before.encoder.layers[0].fc1.weight)
    assert torch.equal(after.decoder.layers[0].fc1.weight, before.decoder.layers[0].fc1.weight)
    assert read_summary(tmp_path)["history"][-1]["clean_loss"] > 0  # It would be zero if the teacher had changed.


@pytest.mark.slow
def test_a_decoder_only_model_learns(family_directory, tmp_path, monkeypatch):
    # A random model has no translation without errors.
    monkeypatch.setattr("textattack_nmt.workflows.training.teacher.is_usable_translation", lambda *_: True)
    options = SHORT_RUN | {"steps": 8, "holdout": 2, "max_output_tokens": 3, "lora_rank": 2}
    train(family_directory("llama-chat"), SOURCES[:40], out=tmp_path, **options)
    history = read_summary(tmp_path)["history"]
    assert history[-1]["noisy_loss"] < history[0]["noisy_loss"]


def test_flagged_teacher_outputs_are_left_out(tiny_model, tmp_path):
    sources = [*SOURCES[:30], *(f"the cat sees {number} dog today ." for number in range(70, 80))]
    train(tiny_model, sources, out=tmp_path, **SHORT_RUN | {"holdout": 1, "steps": 1})
    assert 8 <= read_summary(tmp_path)["flagged_sentences"] <= 10  # The model has no digits; two may be held out.


def test_divergence_is_an_error(tiny_model, tmp_path):
    with pytest.raises(InputError, match="training diverged"):
        train(tiny_model, SOURCES[:40], out=tmp_path, learning_rate=1e30, **SHORT_RUN)
    assert not (tmp_path / "model.safetensors").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": "both"}, "source only"),
        ({"recipe": "attention"}, "swaps words"),
        ({"clean_share": 0.9, "search_share": 0.2}, "exceed 1"),
        ({"loss": "paper"}, "only --loss distillation"),
        ({"noise": "nonsense"}, "--noise must be"),
        ({"from_audit": "missing"}, "no audit.json"),
    ],
)
def test_invalid_options_create_no_directory(tiny_model, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(tiny_model, SOURCES[:40], out=tmp_path / "out", **SHORT_RUN | options)
    assert not (tmp_path / "out").exists()


def test_duplicates_do_not_cross_the_held_out_sets(tiny_victim):
    held_out = select_held_out_pairs(Corpus(map(Pair, SOURCES[:30] * 5)), tiny_victim, 5)
    assert len({pair.source for pair in held_out.development + held_out.test}) == 10


@pytest.mark.parametrize(("languages", "expected"), [((), "de fr ro"), (("none",), "de"), (("ro",), "de ro")])
def test_the_other_directions_of_t5_are_preserved(t5, languages, expected):
    directions = create_directions(t5, HardeningConfig(keep_languages=languages))
    assert [victim.languages.target for victim in directions] == expected.split()


@pytest.mark.parametrize("family", ["t5", "marian", "nllb", "llama-chat", "gpt2"])
def test_the_logits_are_those_of_the_target_steps(family_directory, family):
    prompt = COMPLETION_PROMPT if family == "gpt2" else None
    victim = load_victim(family_directory(family), VictimConfig(prompt=prompt, **LANGUAGES)).backend
    tokenizer, pairs = victim.translation_tokenizer, create_pairs(3, seed=1)
    batch = [encode_example(tokenizer, DistillationExample(*pair), ()).clean for pair in pairs]
    logits, _ = run_forward_pass(victim.model, victim.model, batch, tokenizer.pad_token_id)
    labels = torch.tensor([token for item in batch for token in (*item.target.ids, tokenizer.eos_token_id)])
    expected = sum(output.loss for output in victim.score_targets([TeacherForcingRequest(*pair) for pair in pairs]))
    assert torch.nn.functional.cross_entropy(logits, labels, reduction="sum").item() == pytest.approx(
        expected, rel=1e-4
    )


def test_each_subword_of_a_typo_is_aligned_with_the_clean_word(tiny_victim):
    example = DistillationExample("the cat sees", "das katze sieht")
    encoded = encode_example(tiny_victim.translation_tokenizer, example, (Edit(4, 7, "cat", "ctaa"),))
    assert len(encoded.alignment) > 4
    assert encoded.alignment == [0, *[1] * (len(encoded.alignment) - 3), 2, UNALIGNED]


def test_a_typo_is_dropped_where_it_overlaps_or_adjoins_natural_noise():
    natural = (Edit(3, 4, " ", ""), Edit(13, 16, "the", "teh"))
    typos = (Edit(4, 7, "cat", "cta"), Edit(8, 12, "sees", "sses"), Edit(13, 16, "the", "thr"))
    assert merge_edits(natural, typos) == (natural[0], typos[1], natural[1])


def test_the_divergence_is_kullback_leibler():
    student, teacher = torch.randn(2, 5, 7, generator=torch.Generator().manual_seed(0))
    expected = (teacher.softmax(-1) * (teacher.log_softmax(-1) - student.log_softmax(-1))).sum()
    torch.testing.assert_close(compute_divergence(student, teacher), expected)


def test_the_step_size_follows_the_scale_of_each_tensor():
    model = torch.nn.ParameterList([torch.full((2,), 8.0), torch.full((2,), 0.25)])
    assert [group["lr"] for group in create_relative_optimizer(model, 0.5).param_groups] == [4.0, 0.125]


def test_the_frozen_decoder_keeps_the_embeddings_that_it_shares(tiny_model):
    model = load_seq2seq(tiny_model).model
    freeze_decoder(model)
    assert not model.get_output_embeddings().weight.requires_grad
    assert model.get_encoder().layers[0].fc1.weight.requires_grad
