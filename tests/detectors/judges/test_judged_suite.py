from dataclasses import dataclass, field, replace

import pytest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import AttackExample, Detection, LanguagePair, TranslationExample
from textattack_nmt.detectors.judges.base import Annotation, Verdict
from textattack_nmt.detectors.judges.prompt import CATEGORIES
from textattack_nmt.detectors.judges.suite import MAX_FINALISTS, JudgedSuite
from textattack_nmt.detectors.new_errors import find_new_errors
from textattack_nmt.detectors.suite import create_detector_suite
from textattack_nmt.engine.goals import NewErrorGoal

EXAMPLE = TranslationExample("Thankfully the future is bright.", "Gott sei Dank ist der Fluchtmann hell.")
ANNOTATION = Annotation("mistranslation", 0.9, "It means a fleeing man.", (15, 21), (22, 32))
NAME_ERROR = Detection("name", 0.8, True, "The translation adds a name.", None, (0, 4), tier="model")


@dataclass
class ScriptedJudge:
    verdict: Verdict
    requests: list = field(default_factory=list)
    error_types = tuple(CATEGORIES.values())
    threshold = 0.6

    def get_verdicts(self, requests):
        self.requests += requests
        return [self.verdict] * len(requests)

    def get_signature(self):
        return {"judge": "scripted"}


@dataclass
class ConstantDetector:
    detection: Detection

    def detect_errors(self, examples):
        return [self.detection] * len(examples)


def create_suite(*annotations, local=None, detector=None, unjudged_reason=None):
    detectors = [ConstantDetector(local)] if local else [detector] if detector else []
    suite = create_detector_suite(
        LanguagePair("en", "de"), DetectorConfig(), use_models=False, extra_detectors=detectors
    )
    return JudgedSuite.from_suite(suite, ScriptedJudge(Verdict(annotations, unjudged_reason)))


def find_errors(suite, example=EXAMPLE):
    return {name: detection for name, detection in suite.detect_errors([example])[0].items() if detection.is_error}


def test_the_judge_finds_a_mistranslation():
    suite = create_suite(ANNOTATION)
    [error] = find_errors(suite).values()
    assert (error.type, error.tier, error.missing, error.added) == (
        "mistranslation",
        "judge",
        ("future",),
        ("Fluchtmann",),
    )
    assert error.is_critical and error.message == ANNOTATION.message
    assert {"mistranslation", "name"} <= {*suite.critical_types} & {*suite.error_types} - suite.unjudged_types.keys()
    assert suite.get_signature() == suite.delegate.get_signature() | {"judge": "scripted"}


@pytest.mark.parametrize(("risk", "is_error"), [(0.59, False), (0.6, True)])
def test_a_finding_needs_the_threshold(risk, is_error):
    detection = create_suite(replace(ANNOTATION, risk=risk)).detect_errors([EXAMPLE])[0]["mistranslation"]
    assert detection.is_error == is_error == (detection.score >= 0.5)


def test_the_judge_clears_a_model_finding_that_it_does_not_share():
    assert find_errors(create_suite(local=NAME_ERROR)) == {}
    assert list(find_errors(create_suite(ANNOTATION, local=NAME_ERROR))) == ["mistranslation"]


@pytest.mark.parametrize("changes", [{"type": "name"}, {"target_span": (0, 13)}, {"is_localized": False}])
def test_a_risk_below_the_threshold_confirms_a_model_finding(changes):
    errors = find_errors(create_suite(replace(ANNOTATION, risk=0.55, **changes), local=NAME_ERROR))
    assert [(error.type, error.tier) for error in errors.values()] == [("name", "judge")]


def test_the_judge_never_clears_a_rule_or_reports_its_error_twice():
    example = TranslationExample("Take 5 pills.", "Nehmen Sie 50 Tabletten.")
    for annotations in ((), (replace(ANNOTATION, source_span=(5, 6), target_span=(11, 13)),)):
        errors = find_errors(create_suite(*annotations), example)
        assert [(error.type, error.tier) for error in errors.values()] == [("number", "rule")]
    assert list(find_errors(create_suite(local=replace(NAME_ERROR, tier="rule")))) == ["name"]


def test_an_unjudged_row_keeps_its_model_findings_and_says_why():
    [detections] = create_suite(local=NAME_ERROR, unjudged_reason="unreadable").detect_errors([EXAMPLE])
    assert detections["name"] == replace(NAME_ERROR, unjudged_reason="unreadable")
    assert detections["mistranslation"].unjudged_reason == "unreadable"


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("has_clean_error", [True, False])
def test_the_comparison_decides_whether_an_error_is_new(is_new, has_clean_error):
    clean = replace(EXAMPLE, translation="Zum Glück ist die Zukunft hell.")
    attacked = AttackExample(EXAMPLE.source, EXAMPLE.translation, clean=clean, adversarial_source="x")
    clean_annotations = [replace(ANNOTATION, source_span=(25, 31), target_span=(26, 30))] * has_clean_error
    [baseline] = create_suite(*clean_annotations).detect_errors([clean])
    suite = create_suite(replace(ANNOTATION, is_new=is_new))
    new_errors = find_new_errors(clean, baseline, attacked, suite.detect_errors([attacked])[0], suite.graded_types)
    assert [error.added for error in new_errors] == [("Fluchtmann",)] * is_new
    assert suite.judge.requests[0].baseline_translation == clean.translation


def test_screening_and_empty_or_unchanged_translations_need_no_new_request():
    suite = create_suite()
    suite.screen_errors([EXAMPLE])
    unchanged = AttackExample(EXAMPLE.source, EXAMPLE.translation, clean=EXAMPLE, adversarial_source="x")
    *_, empty = suite.detect_errors([EXAMPLE, unchanged, replace(EXAMPLE, translation=" ")])
    assert len(set(suite.judge.requests)) == 1 and empty["omission"].is_error


def test_a_search_sends_only_a_few_finalists_to_the_judge():
    class WordDetector:
        def detect_errors(self, examples):
            is_flagged = ("falsch" in example.translation for example in examples)
            return [NAME_ERROR if flag else Detection("name", 0.0) for flag in is_flagged]

    for annotations, expected in (((), False), ((replace(ANNOTATION, type="name", is_new=True),), True)):
        suite = create_suite(*annotations, detector=WordDetector())
        goal, results = NewErrorGoal(detectors=suite), []
        for round_name in "abcdefgh":
            texts = [f"Zum Glück ist die Zukunft {word} {round_name}." for word in ("falsch", "so falsch", "hell")]
            examples = [AttackExample(EXAMPLE.source, text, clean=EXAMPLE, adversarial_source=text) for text in texts]
            results += goal.evaluate_examples(examples)
        finalists = [request.translation for request in suite.judge.requests if request.is_comparison]
        assert len(finalists) == MAX_FINALISTS and all("falsch" in text for text in finalists)
        assert any(result.succeeded for result in results) == expected
