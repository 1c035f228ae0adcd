import copy
import json
import shutil

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.synthetic_data import LANGUAGES, create_pairs
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.wrappers.huggingface.loading import load_model_victim, wrap_loaded_model

PAIRS = create_pairs(4)
SOURCES = [source for source, _ in PAIRS]


def load_victim(directory, **options):
    return load_model_victim(VictimConfig(model=directory, max_output_tokens=12, **LANGUAGES, **options))


def compute_loss(victim):
    return victim.compute_gradients([TeacherForcingRequest(*PAIRS[0])])[0].loss


def update_json(path, remove=(), **entries):
    settings = {key: value for key, value in json.loads(path.read_text("utf-8")).items() if key not in remove}
    path.write_text(json.dumps(settings | entries), "utf-8")


def remove_weights(path, pattern):
    save_file({key: value for key, value in load_file(path).items() if pattern not in key}, path, {"format": "pt"})


@pytest.fixture
def directory(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def test_the_fingerprint_is_the_same_under_every_version_of_transformers(tiny_model):
    assert load_victim(tiny_model).compute_fingerprint() == "e688266c8ad06c5be830117be7365ed7"


def test_the_fingerprint_covers_the_tokenizer(tiny_model, directory):
    assert load_victim(directory).compute_fingerprint() == load_victim(tiny_model).compute_fingerprint()
    vocabulary = json.loads((directory / "vocab.json").read_text("utf-8"))
    update_json(directory / "vocab.json", **{"▁cat": vocabulary["▁dog"], "▁dog": vocabulary["▁cat"]})
    assert load_victim(directory).compute_fingerprint() != load_victim(tiny_model).compute_fingerprint()


@pytest.mark.parametrize(
    ("file", "entries"), [("config.json", {"scale_embedding": False}), ("generation_config.json", {"num_beams": 3})]
)
def test_the_fingerprint_covers_the_settings(tiny_model, directory, file, entries):
    update_json(directory / file, **entries)
    assert load_victim(directory).compute_fingerprint() != load_victim(tiny_model).compute_fingerprint()


def test_a_t5_in_the_format_of_transformers_5_loads(family_directory, tmp_path):
    directory = shutil.copytree(family_directory("t5"), tmp_path / "model")
    update_json(
        directory / "config.json", transformers_version="5.0.0", tie_word_embeddings=True, scale_decoder_outputs=False
    )
    extra_tokens = ["<extra_id_0>", "<extra_id_1>"]
    update_json(
        directory / "tokenizer_config.json", remove=["additional_special_tokens"], extra_special_tokens=extra_tokens
    )
    assert compute_loss(load_victim(directory)) == pytest.approx(compute_loss(load_victim(family_directory("t5"))))


@pytest.mark.parametrize(
    "entries",
    [
        {"transformers_version": "5.0.0", "rope_parameters": {"rope_theta": 500.0, "rope_type": "default"}},
        {"transformers_version": "4.57.0", "rope_theta": 500.0},
    ],
)
def test_rotary_settings_of_either_version_apply(family_directory, tmp_path, entries):
    directory = shutil.copytree(family_directory("llama-chat"), tmp_path / "model")
    update_json(directory / "config.json", remove=["rope_theta", "rope_scaling", "rope_parameters"], **entries)
    update_json(directory / "tokenizer_config.json", tokenizer_class="TokenizersBackend")
    assert load_victim(directory).model.model.rotary_emb.inv_freq[1].item() == pytest.approx(500**-0.25)


def test_embeddings_that_transformers_4_stored_once_are_tied(family_directory, tmp_path):
    directory = shutil.copytree(family_directory("mbart"), tmp_path / "model")
    remove_weights(directory / "model.safetensors", "embed_tokens")
    assert compute_loss(load_victim(directory)) == pytest.approx(compute_loss(load_victim(family_directory("mbart"))))


def test_sinusoidal_positions_are_frozen(tiny_model):
    frozen_names = [
        name for name, weight in load_victim(tiny_model).model.named_parameters() if not weight.requires_grad
    ]
    assert frozen_names == ["model.encoder.embed_positions.weight", "model.decoder.embed_positions.weight"]


def test_loading_prints_nothing_and_restores_the_library_settings(tiny_model, capfd, recwarn):
    library_logging = transformers.utils.logging
    settings = library_logging.get_verbosity(), library_logging.is_progress_bar_enabled()
    load_victim(tiny_model, decoder="transformers").translate_texts(SOURCES)
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list
    assert (library_logging.get_verbosity(), library_logging.is_progress_bar_enabled()) == settings


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda path: remove_weights(path / "model.safetensors", "decoder.layers.0"),
            r"lacks \d+ weights .*decoder.layers.0",
        ),
        (lambda path: remove_weights(path / "model.safetensors", "shared"), r"lacks \d+ weights"),
        (lambda path: update_json(path / "config.json", encoder_ffn_dim=7), "the shape of .*fc1"),
        (lambda path: (path / "model.safetensors").write_bytes(b"partial"), "cannot load the model"),
        (lambda path: (path / "config.json").write_text("{"), "cannot load the model"),
        (lambda path: (path / "config.json").unlink(), "has no config.json"),
        (
            lambda path: [(path / name).unlink() for name in ("vocab.json", "tokenizer_config.json")],
            "no tokenizer files",
        ),
        (lambda path: update_json(path / "config.json", model_type="bert"), "unsupported model type 'bert'"),
        (lambda path: update_json(path / "config.json", model_type="unheard"), "unsupported model type 'unheard'"),
    ],
)
def test_an_unusable_checkpoint_is_a_one_line_error(directory, damage, message):
    damage(directory)
    with pytest.raises(ModelError, match=message) as error:
        load_victim(directory)
    assert "\n" not in str(error.value)
    assert len(str(error.value)) < 250 + len(str(directory))


def test_revision_is_refused_for_a_directory(tiny_model):
    with pytest.raises(InputError, match="--revision applies to hub models"):
        load_victim(tiny_model, revision="v1")


@pytest.mark.parametrize("family", ["marian", "llama-chat"])
def test_dtype_sets_the_precision(family_directory, family):
    victim = load_victim(family_directory(family), dtype="bfloat16")
    victim.translate_texts(SOURCES)
    assert victim.get_runtime_info().items() >= {"dtype": "bfloat16", "decoder": "transformers"}.items()
    assert compute_loss(victim) == pytest.approx(compute_loss(load_victim(family_directory(family))), rel=0.1)


@pytest.fixture(params=["marian", "llama-chat"])
def adapter(request, family_directory, tmp_path):
    """Save a LoRA adapter in ``tmp_path``. Return the base victim and the in-memory PEFT model."""
    base = load_victim(family_directory(request.param))
    torch.manual_seed(0)
    lora_config = peft.LoraConfig(r=2, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    model = peft.get_peft_model(copy.deepcopy(base.model), lora_config)
    model.save_pretrained(tmp_path, save_embedding_layers=False)
    return base, model


def test_a_saved_adapter_equals_the_peft_model(adapter, tmp_path):
    base, model = adapter
    loaded, wrapped = load_victim(tmp_path), wrap_loaded_model(model, base.tokenizer, base.config)
    assert loaded.translate_texts(SOURCES) == wrapped.translate_texts(SOURCES)
    assert loaded.translate_texts(SOURCES) != base.translate_texts(SOURCES)
    assert compute_loss(loaded) == pytest.approx(compute_loss(wrapped), rel=1e-3)
    assert base.compute_fingerprint() not in (loaded.compute_fingerprint(), wrapped.compute_fingerprint())


def test_an_adapter_with_missing_weights_is_refused(adapter, tmp_path):
    remove_weights(tmp_path / "adapter_model.safetensors", "v_proj")
    with pytest.raises(ModelError, match="lacks weights"):
        load_victim(tmp_path)


def test_an_adapter_names_its_missing_base_model(adapter, tmp_path):
    update_json(tmp_path / "adapter_config.json", base_model_name_or_path=str(tmp_path / "absent"))
    with pytest.raises(ModelError, match=r"base model of the adapter .*absent"):
        load_victim(tmp_path)
