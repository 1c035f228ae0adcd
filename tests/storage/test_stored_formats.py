"""What release 0.1.0 stored still opens, and the stored keys do not change by accident."""

import json
import shutil

import pytest

from tests.conftest import FIXTURES, RULES_ONLY, load_seq2seq
from tests.synthetic_data import LANGUAGES, create_pairs
from textattack_nmt import Results, attack_corpus, read_finished_rows, replay
from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.serialization import deserialize_row, serialize_row

FINISHED, UNFINISHED = FIXTURES / "results-v1", FIXTURES / "unfinished-v1"
UNFINISHED_JOB = {"pairs": create_pairs(70, seed=2), "recipe": "hotflip", **LANGUAGES}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_finished_results_open_whole_and_replay(tmp_path):
    results = Results(FINISHED)
    for row, line in zip(results, (FINISHED / "results.jsonl").read_bytes().splitlines(), strict=True):
        assert json.loads(line).items() <= json.loads(json.dumps(serialize_row(row))).items()
    translations = {row.source: row.translation for row in results}
    translations |= {row.adversarial_source: row.adversarial_translation for row in results}
    summary = replay(
        lambda texts: [translations[text] for text in texts], saved=FINISHED, out=tmp_path, **RULES_ONLY
    ).summary
    assert summary["adversarial"]["bleu"] == results.summary["adversarial"]["bleu"]


def test_results_of_a_later_format_are_refused(tmp_path):
    shutil.copytree(FINISHED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "summary.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format version 2"):
        Results(tmp_path)


def test_an_unfinished_job_resumes_with_its_own_settings(tiny_victim, tmp_path, monkeypatch):
    monkeypatch.setattr("textattack_nmt.core.config.measure.MeasureConfig.uses_models", False)
    directory = shutil.copytree(UNFINISHED, tmp_path / "old")
    resumed = attack_corpus(tiny_victim, out=directory, protect="none", **UNFINISHED_JOB)
    uninterrupted = attack_corpus(tiny_victim, protect="none", **UNFINISHED_JOB)
    assert [row.edits for row in resumed] == [row.edits for row in uninterrupted]
    assert resumed.summary["adversarial"] == uninterrupted.summary["adversarial"]
    assert resumed.summary["new_errors"] == uninterrupted.summary["new_errors"]


@pytest.mark.parametrize("change", ["defaults", "weights"])
def test_an_unfinished_job_that_would_now_differ_is_refused_untouched(tiny_model, tmp_path, change):
    directory, victim = shutil.copytree(UNFINISHED, tmp_path / "old"), load_seq2seq(tiny_model)
    if change == "weights":
        victim.model.final_logits_bias[0, 5] += 100
    options, message = ({}, "protect=none") if change == "defaults" else ({"protect": "none"}, "translated differently")
    with pytest.raises(InputError, match=message):
        attack_corpus(victim, out=directory, **options, **UNFINISHED_JOB)
    assert read_files(directory) == read_files(UNFINISHED)
    assert [row.index for row in read_finished_rows(directory)] == list(range(64))


def test_rows_survive_serialization(tiny_victim):
    for row in attack_corpus(tiny_victim, create_pairs(8), recipe="advgen", edit="char", **RULES_ONLY):
        assert deserialize_row(json.loads(json.dumps(serialize_row(row)))) == row


def test_the_manifest_keeps_every_key_of_release_0_1_0_that_the_recipe_reads(tiny_victim, tmp_path):
    attack_corpus(tiny_victim, create_pairs(1), recipe="advgen", edit="char", out=tmp_path, **RULES_ONLY)
    old, new = (json.loads((directory / "job.json").read_text())["job"] for directory in (FINISHED, tmp_path))
    assert old.keys() - new.keys() == {"command", "until", "beam_width", "min_similarity", "swaps", "encoder"}
