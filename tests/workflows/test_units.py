"""The ids, languages and untranslated units of a localisation file, through each command."""

import csv

import pytest

from tests.conftest import RULES_ONLY
from textattack_nmt import attack_corpus, check_translations, replay
from textattack_nmt.core.errors import InputError

UNITS = {
    "cart.total": ("You have 3 items.", "Sie haben 3 Artikel."),
    "cart.empty": ("Your cart is empty.", "Ihr Warenkorb ist leer."),
    "cart.price": ("It costs 12 euros.", "Es kostet 21 Euro."),
    **{f"new.{letter}": (f"Choose plan {letter} today.", "") for letter in "ABCD"},
}


def write_xliff(directory, units=UNITS):
    body = "".join(
        f'<trans-unit id="{key}"><source>{source}</source>{target and f"<target>{target}</target>"}</trans-unit>'
        for key, (source, target) in units.items()
    )
    path = directory / "shop.xlf"
    path.write_text(
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file original="shop" source-language="en" target-language="de"><body>{body}</body></file></xliff>'
    )
    return path


def test_check_counts_untranslated_units_and_names_each_row(tmp_path):
    results = check_translations(data=write_xliff(tmp_path), max_error_rate=50, **RULES_ONLY)
    assert [row.unit_id for row in results if row.errors] == ["cart.price"]
    assert results.summary["rows"]["untranslated"] == 4 and results.summary["gate"]["verdict"] == "passed"
    with (results.directory / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [record["unit_id"] for record in csv.DictReader(file)] == list(UNITS)
    assert "cart.price" in (results.directory / "report.html").read_text("utf-8")


def test_check_refuses_a_file_without_translations(tmp_path):
    with pytest.raises(InputError, match="no unit has a translation"):
        check_translations(data=write_xliff(tmp_path, {"new": ("Choose a plan.", "")}), **RULES_ONLY)


def test_run_and_replay_keep_the_ids_and_the_declared_languages(tmp_path):
    first = attack_corpus(list, data=write_xliff(tmp_path), recipe="typos", out=tmp_path / "a", **RULES_ONLY)
    second = replay(list, saved=tmp_path / "a", out=tmp_path / "b", **RULES_ONLY)
    for results in (first, second):
        assert [row.unit_id for row in results] == list(UNITS) and all(row.file for row in results)
        assert results.summary["settings"]["tgt_lang"] == "de"
