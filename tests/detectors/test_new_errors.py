import pytest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import Detection, LanguagePair, TranslationExample
from textattack_nmt.detectors.new_errors import find_new_errors
from textattack_nmt.detectors.suite import create_detector_suite

SOURCE = "We saw 17 birds and 43 deer."


def compare_translations(clean, attacked, source=SOURCE):
    suite = create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False)
    examples = [TranslationExample(source, translation) for translation in (clean, attacked)]
    detections = suite.detect_errors(examples)
    return find_new_errors(examples[0], detections[0], examples[1], detections[1], suite.graded_types)


def test_error_of_only_the_attacked_translation_is_new():
    [error] = compare_translations("Wir sahen 17 Vögel und 43 Rehe.", "Wir sahen 17 Vögel und Rehe.")
    assert error.type == "number"


def test_same_wrong_number_is_not_new():
    assert compare_translations("Wir sahen 71 Vögel und 43 Rehe.", "Wir erblickten 18 Vögel und 43 Rehe.") == []


@pytest.mark.parametrize("number", ["17", "18"])
def test_a_wrong_number_is_not_new_because_it_is_a_substring_of_the_source(number):
    assert compare_translations("Es gibt 171 Vögel.", f"Es gibt {number} Vögel.", "There are 170 birds.") == []


def test_second_lost_number_is_new():
    [error] = compare_translations("Wir sahen Vögel und 43 Rehe.", "Wir sahen Vögel und auch Rehe.")
    assert SOURCE[slice(*error.source_span)] == "43"


@pytest.mark.parametrize(
    ("clean_score", "attacked_score", "attacked_translation", "is_new"),
    [
        (0.45, 0.55, "Ganz etwas anderes.", False),
        (0.3, 0.6, "Wir sahen viele Vögel!", False),
        (0.3, 0.6, "Ganz etwas anderes.", True),
        (0.05, 0.9, "Wir sahen viele Vögel!", True),
        (0.6, 0.99, "Ganz etwas anderes.", False),
    ],
)
def test_continuous_score_must_increase_clearly(clean_score, attacked_score, attacked_translation, is_new):
    clean = {"omission": Detection("omission", clean_score, clean_score >= 0.5)}
    attacked = {"omission": Detection("omission", attacked_score, True)}
    errors = find_new_errors(
        TranslationExample(SOURCE, "Wir sahen viele Vögel."),
        clean,
        TranslationExample(SOURCE, attacked_translation),
        attacked,
        ["omission"],
    )
    assert bool(errors) == is_new
