"""The rules on model-written errors and their correct twins, in many languages."""

import csv
from pathlib import Path

import pytest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import AttackExample, LanguagePair, TranslationExample
from textattack_nmt.detectors.suite import create_detector_suite

TYPES = {
    "quantity": "number", "local_currency_swapped": "number", "calendar_year": "number",
    "tokenizer_debris": "corruption", "wrong_script_variant": "untranslated", "short_copy": "untranslated",
    "short_output_doubled": "repetition", "commentary": "hallucination",
}  # fmt: skip


def find_error_types(row, column):
    suite = create_detector_suite(LanguagePair(row["src_lang"], row["tgt_lang"]), DetectorConfig(), use_models=False)
    [detections] = suite.detect_errors([TranslationExample(row["source"], row[column])])
    return [error_type for error_type, detection in detections.items() if detection.is_error]


@pytest.mark.parametrize("name", ["first", "second", "third", "forms"])
def test_errors_are_found_and_correct_twins_pass(name):
    text = (Path(__file__).parents[1] / "fixtures" / "rule-cases" / f"{name}.tsv").read_text("utf-8")
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
    errors = [row for row in rows if row["erroneous"]]
    missed = [row["erroneous"] for row in errors if TYPES[row["kind"]] not in find_error_types(row, "erroneous")]
    assert len(missed) <= 0.05 * len(errors), missed
    assert [row["correct"] for row in rows if find_error_types(row, "correct")] == []


def test_copied_numeral_message_explains_the_separator():
    suite = create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False)
    [detections] = suite.detect_errors([TranslationExample("It costs ¥1,481.", "Es kostet ¥1,481.")])
    assert detections["number"].message == (
        "The translation copies “1,481” unchanged, which changes the value: "
        "“,” separates thousands in the source's language and decimals in the translation's."
    )


def test_an_artifact_that_the_noise_inserted_is_no_corruption():
    suite = create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False)
    clean = TranslationExample("Many students work.", "Viele Studenten arbeiten.")
    examples = [
        AttackExample(clean.source, "Viele \ufffd Studenten arbeiten.", clean=clean, adversarial_source=source)
        for source in ("Many \ufffd students work.", "Many \u2713 students work.")
    ]
    assert [detections["corruption"].is_error for detections in suite.detect_errors(examples)] == [False, True]
