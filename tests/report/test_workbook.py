import csv

import pytest
from openpyxl import load_workbook

from tests.audit.victims import OPTIONS, SOURCES, create_victim, strip_tags
from textattack_nmt import audit, check_translations
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.report.workbook import read_accepted_ids

PAIRS = [
    Pair("=SUM(384) people came.", ("=SUM(348) Leute kamen.",), "007", "app.xlf"),
    Pair("Hello {name}, see _x0041_.\x07", ("Hallo, siehe _x0041_.",), "1e5", "app.xlf"),
    Pair("The door is open.", ("Die Tür ist offen.",)),
    Pair("The window is closed.", ("Das Fenster ist geschlossen.",)),
]


def review_workbook(path, *decisions):
    workbook = load_workbook(path, rich_text=True)
    for row, decision in zip(workbook.active.iter_rows(min_row=2), decisions, strict=False):
        row[1].value = decision
    workbook.save(path)


def run_check(directory, **options):
    return check_translations(PAIRS, out=directory, max_error_rate=25, **options, **OPTIONS).summary


def test_cells_stay_text_and_mark_the_error(tmp_path):
    run_check(tmp_path)
    header, *rows = load_workbook(tmp_path / "findings.xlsx", rich_text=True).active.iter_rows()
    first, second = (dict(zip((cell.value for cell in header), row, strict=True)) for row in rows)
    assert (first["unit_id"].value, second["unit_id"].value, first["file"].value) == ("007", "1e5", "app.xlf")
    assert (first["translation"].data_type, str(first["translation"].value)) == ("s", "=SUM(348) Leute kamen.")
    assert [run.text for run in first["translation"].value if run.font.b] == ["348"]
    assert "“384”" in first["explanation"].value
    assert str(second["input"].value).endswith("⟨U+0007⟩")


def test_a_reviewed_workbook_changes_the_verdict_and_is_never_lost(tmp_path):
    path = tmp_path / "findings.xlsx"
    assert run_check(tmp_path)["gate"]["verdict"] == "failed"
    review_workbook(path, " Accept ", "fix")
    reviewed = path.read_bytes()
    for _ in range(2):
        summary = run_check(tmp_path, accepted=path)
        assert (summary["gate"]["verdict"], summary["rows"]["accepted"], summary["errors"]["critical"]) == (
            "passed",
            1,
            25,
        )
    assert [copy.read_bytes() for copy in tmp_path.glob("findings-reviewed-*.xlsx")] == [reviewed]
    assert run_check(tmp_path)["gate"]["verdict"] == "failed"


def test_an_audit_reads_its_own_workbook(tmp_path):
    options = {"tests": "markup", "max_error_rate": 5, "out": tmp_path, **OPTIONS}
    assert not audit(create_victim(strip_tags), SOURCES, **options).passed
    review_workbook(tmp_path / "findings.xlsx", *["accept"] * 19)
    assert audit(create_victim(strip_tags), SOURCES, accepted=tmp_path / "findings.xlsx", **options).passed


def test_a_workbook_without_decisions_or_findings_accepts_nothing(tmp_path):
    run_check(tmp_path / "some")
    check_translations(PAIRS[2:], out=tmp_path / "none", **OPTIONS)
    assert [read_accepted_ids(str(tmp_path / name / "findings.xlsx")) for name in ("some", "none")] == [frozenset()] * 2


@pytest.mark.parametrize("delimiter", ",;")
def test_a_table_is_read_as_a_reviewer_saves_it(tmp_path, delimiter):
    rows = [["Review of release 2"], [], ["Note", "Decision", "ID"], ["", "OK", "37C5678FC473"], [], ["", "", "0" * 12]]
    rows += [["", "accept", "a" * 12], ["", "fix", "a" * 12]]
    with (path := tmp_path / "findings.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert read_accepted_ids(str(path)) == {"37c5678fc473"}


@pytest.mark.parametrize(
    ("row", "message"), [("37c5678fc473,maybe", "must be accept, fix"), ("1.23457E+11,accept", "finding id")]
)
def test_an_unclear_decision_or_a_damaged_id_is_refused(tmp_path, row, message):
    (path := tmp_path / "findings.csv").write_text(f"id,decision\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_accepted_ids(str(path))
