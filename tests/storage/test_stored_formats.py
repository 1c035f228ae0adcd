"""What a release stored still opens, and the stored keys do not change by accident."""

import json
import shutil

import jsonschema
import pytest

from tests.audit.victims import OPTIONS, PAIRS, copy_uppercase, create_victim, strip_tags
from tests.conftest import FIXTURES, ROOT, RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs
from textattack_nmt import Results, attack_corpus, audit, check_translations, read_finished_rows, replay
from textattack_nmt.audit.result import AuditResult
from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.serialization import deserialize_row, serialize_row

FINISHED, UNFINISHED = FIXTURES / "results-v1", FIXTURES / "unfinished-v1"
UNFINISHED_JOB = {"pairs": create_pairs(70, seed=2), "recipe": "hotflip", **LANGUAGES}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_finished_results_replay(tmp_path):
    results = Results(FINISHED)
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


def test_an_unfinished_job_of_release_0_1_0_is_refused_untouched_and_its_rows_open(tiny_victim, tmp_path):
    directory = shutil.copytree(UNFINISHED, tmp_path / "old")
    with pytest.raises(InputError, match=r"release 0\.1\.0"):
        attack_corpus(tiny_victim, out=directory, **UNFINISHED_JOB, **RULES_ONLY)
    assert read_files(directory) == read_files(UNFINISHED)
    assert [row.index for row in read_finished_rows(directory)] == list(range(64))


def is_contained(stored, current):
    if isinstance(stored, dict):
        return all(is_contained(value, current[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(current) and all(map(is_contained, stored, current))
    return stored == current


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*-v1/**/results.jsonl")), ids=lambda path: path.parent.name)
def test_every_stored_row_opens_whole(path):
    for row, line in zip(Results(path.parent), path.read_bytes().splitlines(), strict=True):
        assert is_contained(json.loads(line), json.loads(json.dumps(serialize_row(row))))


def test_an_audit_of_release_0_2_0_opens_and_serves_as_a_baseline():
    stored = AuditResult(FIXTURES / "audit-v1")
    assert str(stored).startswith("Not ready to ship: it fails on inline tags")
    same, worse = (audit(create_victim(fault), baseline=stored.directory) for fault in (strip_tags, copy_uppercase))
    assert same.summary["baseline"]["counts"]["changed_output_count"] == 0
    assert same.passed
    assert [f["id"] for f in same.summary["findings"]] == [f["id"] for f in stored.summary["findings"]]
    assert worse.summary["baseline"]["comparisons"]["uppercase"]["worse_count"] == 6


def test_rows_of_other_detectors_are_not_continued(tmp_path):
    directory = shutil.copytree(FIXTURES / "unfinished-audit-v1", tmp_path / "old")
    with pytest.raises(InputError, match="rows from other detectors"):
        audit(
            create_victim(strip_tags), PAIRS[:12], tests=["uppercase", "markup"], effort=0.12, out=directory, **OPTIONS
        )
    assert read_files(directory) == read_files(FIXTURES / "unfinished-audit-v1")


def test_stored_and_new_summaries_follow_the_published_schemas(tmp_path):
    audit(create_victim(), baseline=FIXTURES / "audit-v1", out=tmp_path / "audit")
    check_translations(PAIRS, max_error_rate=5, out=tmp_path / "check", **OPTIONS)
    for name in ("audit", "summary"):
        schema = json.loads((ROOT / f"docs/schemas/{name}.schema.json").read_bytes())
        for path in (*FIXTURES.rglob(f"{name}.json"), *tmp_path.rglob(f"{name}.json")):
            summary = json.loads(path.read_bytes())
            jsonschema.validate(summary, schema)
            assert (
                path.is_relative_to(FIXTURES)
                or summary.keys() <= schema["$defs"].get("AuditSummary", schema)["properties"].keys()
            )


def test_rows_survive_serialization(tiny_victim):
    for row in attack_corpus(tiny_victim, create_pairs(8), recipe="advgen", edit="char", **RULES_ONLY):
        assert deserialize_row(json.loads(json.dumps(serialize_row(row)))) == row


def test_the_manifest_keeps_every_key_of_release_0_1_0_that_the_recipe_reads(tiny_victim, tmp_path):
    attack_corpus(tiny_victim, create_pairs(1), recipe="advgen", edit="char", out=tmp_path, **RULES_ONLY)
    old, new = (json.loads((directory / "job.json").read_text())["job"] for directory in (FINISHED, tmp_path))
    assert old.keys() - new.keys() == {"command", "until", "beam_width", "min_similarity", "swaps", "encoder"}
