import json

import pytest

from tests.conftest import EN_DE, RULES_ONLY
from tests.synthetic_data import LANGUAGES
from textattack_nmt import check_translations
from textattack_nmt.core.errors import InputError

PAIRS = [
    ("The ticket costs 1,250.50 euros.", "Die Fahrkarte kostet 1.250,50 Euro."),
    ("At least 384 people died.", "Mindestens 348 Menschen starben."),
    ("", ""),
    ("Hello {name}, welcome back.", "Hallo, willkommen zurück."),
    ("The invoice is attached.", ""),
    ("Please pay the invoice today.", "Bitte zahlen Sie die Faktura heute."),
]
EXPECTED_TYPES = [[], ["number"], [], ["placeholder"], ["omission"], []]


def write_files(directory):
    for name, texts in zip(("en.txt", "de.txt"), zip(*PAIRS, strict=True), strict=True):
        (directory / name).write_text("".join(text + "\n" for text in texts), "utf-8")
    return [
        "check",
        "--source",
        directory / "en.txt",
        "--translation",
        directory / "de.txt",
        *EN_DE,
        "--measure",
        "none",
    ]


def test_each_input_row_gets_its_errors():
    results = check_translations(PAIRS, **LANGUAGES, **RULES_ONLY)
    rows = list(results)
    assert [[error.type for error in row.errors] for row in rows] == EXPECTED_TYPES
    assert rows[1].source[slice(*rows[1].errors[0].source_span)] == "384"
    assert rows[1].translation[slice(*rows[1].errors[0].target_span)] == "348"
    assert rows[0].error_scores["number"] < rows[1].error_scores["number"]
    assert results.summary["errors"]["critical"] == 60
    assert (results.directory / "filtered.source.txt").read_text().splitlines() == [PAIRS[0][0], PAIRS[5][0]]


def test_a_type_that_is_not_judged_has_no_rate():
    summary = check_translations(PAIRS, **LANGUAGES, **RULES_ONLY).summary
    assert summary["errors"]["negation"] is None
    assert "negation" in summary["unjudged_types"]


def test_a_glossary_adds_its_errors(cli, tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ninvoice,Rechnung\n")
    assert cli(*write_files(tmp_path), "--glossary", tmp_path / "terms.csv", "--out", tmp_path / "out").returncode == 0
    last_row = json.loads((tmp_path / "out/results.jsonl").read_bytes().splitlines()[-1])
    assert [error["type"] for error in last_row["errors"]] == ["glossary"]
    (tmp_path / "terms.csv").write_text("en,de\ninvoice,Faktura\n")
    result = cli(*write_files(tmp_path), "--glossary", tmp_path / "terms.csv", "--out", tmp_path / "out")
    assert "created with glossary=" in result.stderr


def test_the_gate_follows_the_error_rate(cli, tmp_path):
    job = [*write_files(tmp_path), "--out", tmp_path / "out", "--max-error-rate"]
    assert [cli(*job, limit).returncode for limit in (60, 59)] == [0, 1]


def test_a_table_is_checked_on_its_translation_column(tmp_path):
    (tmp_path / "log.tsv").write_text(
        "source\treference\ttranslation\nIt has 3 doors.\tEs hat 3 Türen.\tEs hat 5 Türen.\n"
    )
    [row] = check_translations(data=tmp_path / "log.tsv", **LANGUAGES, **RULES_ONLY)
    assert [error.type for error in row.errors] == ["number"]


def test_sources_without_translations_are_refused():
    with pytest.raises(InputError, match="one translation of each source"):
        check_translations(["A sentence."], **LANGUAGES, **RULES_ONLY)


@pytest.mark.slow
def test_a_large_input_is_checked_in_order_by_several_processes():
    results = check_translations(PAIRS * 2800, **LANGUAGES, **RULES_ONLY)
    assert [[error.type for error in row.errors] for row in results] == EXPECTED_TYPES * 2800
