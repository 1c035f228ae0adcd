"""Directories written by CTranslate2's own converter."""

import json
import shutil

import pytest

from tests.synthetic_data import LANGUAGES, create_pairs, save_ctranslate2_model
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.wrappers.huggingface.conversion import convert_model
from textattack_nmt.wrappers.huggingface.loading import load_model_victim

SOURCES = [source for source, _ in create_pairs(4)] + ["the </s> cat"]


def load_victim(directory, **options):
    return load_model_victim(VictimConfig(model=directory, max_output_tokens=10, **LANGUAGES, **options))


@pytest.mark.parametrize("family", ["t5", "madlad", "mbart", "mbart50", "m2m100", "nllb"])
def test_translations_equal_those_of_the_original_model(family_directory, family, tmp_path):
    directory = save_ctranslate2_model(family_directory(family), tmp_path / "converted")
    original = load_victim(family_directory(family))
    original.settings.bad_words_ids = None  # A conversion has no generation settings.
    assert load_victim(directory).translate_batch(SOURCES) == original.translate_batch(SOURCES)


def test_an_opus_mt_layout_gets_one_end_token(tiny_victim, tiny_model, tmp_path):
    """CTranslate2's OPUS-MT converter writes a model that appends the end token itself."""
    convert_model(tiny_victim.model, tiny_victim.translation_tokenizer, tmp_path)
    vocabulary = tiny_victim.tokenizer.convert_ids_to_tokens(list(range(len(tiny_victim.tokenizer))))
    settings = json.loads((tmp_path / "config.json").read_text("utf-8"))
    settings |= {"add_source_eos": True, "eos_token": "</s>", "unk_token": "<unk>", "decoder_start_token": "<pad>"}
    (tmp_path / "config.json").write_text(json.dumps(settings), "utf-8")
    (tmp_path / "shared_vocabulary.json").write_text(json.dumps(vocabulary), "utf-8")
    for name in ("source.spm", "target.spm"):
        shutil.copy(tiny_model / name, tmp_path)
    victim = load_victim(tmp_path)
    assert victim.source_suffix == []
    assert victim.translate_batch(SOURCES) == load_victim(tiny_model).translate_batch(SOURCES)


def test_quantisation_is_kept_and_changes_the_fingerprint(family_directory, tmp_path):
    exact, quantized = (
        load_victim(save_ctranslate2_model(family_directory("t5"), tmp_path / name, name))
        for name in ("float32", "int8")
    )
    assert quantized.get_runtime_info()["dtype"].startswith("int8")
    assert quantized.compute_fingerprint() != exact.compute_fingerprint()


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["*.model", "tokenizer.json"], "has no tokenizer; copy .*spiece.model"),
        (["shared_vocabulary.*"], "no shared_vocabulary"),
    ],
)
def test_missing_files_are_named(family_directory, tmp_path, patterns, message):
    directory = save_ctranslate2_model(family_directory("t5"), tmp_path / "converted")
    incomplete = shutil.copytree(directory, tmp_path / "incomplete", ignore=shutil.ignore_patterns(*patterns))
    with pytest.raises(ModelError, match=message):
        load_victim(incomplete)
