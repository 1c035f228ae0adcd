"""The base class of detectors that screen with a small encoder and confirm with an independent, larger model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.alignment import Aligner, Alignment
from textattack_nmt.detectors.base import THRESHOLD, DetectorContext, RuleDetector
from textattack_nmt.detectors.calibration import Classifier, load_classifier
from textattack_nmt.detectors.messages import Description

MAX_UNCONFIRMED_SCORE = 0.49


@dataclass(frozen=True)
class Candidate:
    """A possible error, and the features that its classifier reads."""

    features: dict[str, float]
    source_span: Span | None = None
    target_span: Span | None = None
    is_reportable: bool = True  # If false, the score stays below the threshold.


class TwoStageDetector(ABC):
    """An example's score is that of its worst candidate. An error that ``rule_class`` finds needs no model."""

    error_type: ClassVar[str]
    has_graded_score = True
    rule_class: ClassVar[type[RuleDetector] | None] = None

    def __init__(self, context: DetectorContext) -> None:
        self.languages, self.models = context.languages, context.require_models()
        self.rule = self.rule_class(context) if self.rule_class else None

    @abstractmethod
    def find_candidates(self, example: TranslationExample, alignment: Alignment) -> list[Candidate]: ...

    @abstractmethod
    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        """Describe the ``candidates`` that pass the threshold, which are sorted worst first."""

    def get_confirmation_key(self) -> str | None:
        """Return the key of the confirming model's coefficients, or None if there is no such model."""
        aligner = self.models.confirmation_aligner
        return aligner.key if aligner else None

    def find_screening_candidates(self, examples: Sequence[TranslationExample]) -> list[list[Candidate]]:
        return self._find_aligned_candidates(examples, self.models.screening_aligner)

    def find_confirmation_candidates(self, examples: Sequence[TranslationExample]) -> list[list[Candidate]]:
        assert self.models.confirmation_aligner is not None
        return self._find_aligned_candidates(examples, self.models.confirmation_aligner)

    def screen_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        screen = load_classifier(self.error_type, self.models.screening_aligner.key)
        rows = zip(examples, self._apply_rule(examples), self.find_screening_candidates(examples), strict=True)
        return [error or self._classify_candidates(example, candidates, screen) for example, error, candidates in rows]

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        key = self.get_confirmation_key()
        if key is None:
            return self.screen_errors(examples)
        screen = load_classifier(self.error_type, self.models.screening_aligner.key)
        confirmation = load_classifier(self.error_type, key)
        detections = {index: error for index, error in enumerate(self._apply_rule(examples)) if error}
        for index, candidates in enumerate(self.find_screening_candidates(examples)):
            logit = max((screen.compute_logit(candidate.features) for candidate in candidates), default=-float("inf"))
            if logit < screen.gate and index not in detections:
                # Both stages estimate the same log-odds, so their scores are comparable.
                score = min(confirmation.compute_score(logit), MAX_UNCONFIRMED_SCORE)
                detections[index] = Detection(self.error_type, score)
        uncertain = {index: example for index, example in enumerate(examples) if index not in detections}
        candidate_lists = self.find_confirmation_candidates(list(uncertain.values()))
        for (index, example), candidates in zip(uncertain.items(), candidate_lists, strict=True):
            detections[index] = self._classify_candidates(example, candidates, confirmation)
        return [detections[index] for index in range(len(examples))]

    def _apply_rule(self, examples: Sequence[TranslationExample]) -> list[Detection | None]:
        if self.rule is None:
            return [None] * len(examples)
        return [detection if detection.is_error else None for detection in self.rule.detect_errors(examples)]

    def _find_aligned_candidates(
        self, examples: Sequence[TranslationExample], aligner: Aligner
    ) -> list[list[Candidate]]:
        return [
            self.find_candidates(example, alignment) if alignment else []
            for example, alignment in zip(examples, aligner.align_examples(examples), strict=True)
        ]

    def _classify_candidates(
        self, example: TranslationExample, candidates: list[Candidate], classifier: Classifier
    ) -> Detection:
        scores = [classifier.compute_score(classifier.compute_logit(candidate.features)) for candidate in candidates]
        scores = [
            score if candidate.is_reportable else min(score, MAX_UNCONFIRMED_SCORE)
            for score, candidate in zip(scores, candidates, strict=True)
        ]
        ranking = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
        errors = [candidate for score, candidate in ranking if score >= THRESHOLD]
        if not errors:
            return Detection(self.error_type, max(scores, default=0.0))
        return Detection(self.error_type, max(scores), True, *self.describe_error(example, errors), tier="model")
