from dataclasses import dataclass

import pytest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import Detection, Edit, LanguagePair, Translation, TranslationExample
from textattack_nmt.detectors.suite import create_detector_suite
from textattack_nmt.engine.goals import NewErrorGoal
from textattack_nmt.metrics.examples import create_attack_example

CLEAN = TranslationExample("They kill four flies.", "Sie töten vier Fliegen.")


def create_example(new_word, translation="", *, word_swaps=False):
    return create_attack_example(
        CLEAN, (Edit(5, 9, "kill", new_word),), Translation(translation), "en", word_swaps=word_swaps
    )


@pytest.mark.parametrize(
    ("new_word", "word_swaps", "source", "noisy_words"),
    [
        ("klil", False, CLEAN.source, ("klil",)),
        ("KILL", False, CLEAN.source, ("KILL",)),
        ("till", False, "They till four flies.", ()),
        ("swot", True, "They swot four flies.", ()),
    ],
)
def test_noise_is_judged_against_the_clean_source_and_a_real_word_against_the_edited_one(
    new_word, word_swaps, source, noisy_words
):
    example = create_example(new_word, word_swaps=word_swaps)
    assert (example.source, example.noisy_words) == (source, noisy_words)


@dataclass
class FooledDetectors:
    """The screening stage flags any translation with "fool" or "wrong", and the full verdict only "wrong"."""

    graded_types = ("hallucination",)

    def screen_errors(self, examples):
        return [self.detect_words(example, "fool", "wrong") for example in examples]

    def detect_errors(self, examples):
        return [self.detect_words(example, "wrong") for example in examples]

    def detect_words(self, example, *words):
        is_error = any(word in example.translation for word in words)
        return {"hallucination": Detection("hallucination", 0.9 * is_error, is_error)}


def test_a_finding_needs_confirmation_by_the_stage_that_the_search_does_not_optimise():
    goal = NewErrorGoal(detectors=FooledDetectors())
    results = goal.evaluate_examples([create_example("klil", text) for text in ("fine", "fool", "wrong")])
    assert [result.succeeded for result in results] == [False, False, True]
    assert results[0].score < results[1].score < results[2].score


@pytest.mark.parametrize(
    ("translation", "word_swaps", "expected"),
    [
        ("Sie haben fünf Tage gewartet.", False, False),
        ("Sie haben Tage gewartet.", False, False),
        ("Sie haben Tage gewartet.", True, True),
        ("Sie haben 9 Tage gewartet.", False, True),
    ],
)
def test_a_real_word_typo_may_be_translated_as_typed_or_as_corrected(translation, word_swaps, expected):
    clean = TranslationExample("They waited fine days.", "Sie haben Tage gewartet.")
    example = create_attack_example(
        clean, (Edit(12, 16, "fine", "five"),), Translation(translation), "en", word_swaps=word_swaps
    )
    goal = NewErrorGoal(["number"], create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False))
    assert goal.evaluate_examples([example])[0].succeeded == expected
