"""The base class of detectors that screen with a small encoder and confirm with an independent, larger model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import THRESHOLD, DetectorContext
from textattack_nmt.detectors.learned.alignment import Aligner, Alignment
from textattack_nmt.detectors.learned.calibration import Classifier, load_classifier
from textattack_nmt.detectors.messages import Description
from textattack_nmt.languages.profile import get_profile

MAX_UNCONFIRMED_SCORE = 0.49


@dataclass(frozen=True)
class Candidate:
    """A possible error, and the features that its classifier reads. An absent feature is 0."""

    features: dict[str, float]
    source_span: Span | None = None
    target_span: Span | None = None
    is_reportable: bool = True  # If false, the score stays below the threshold.


class TwoStageDetector(ABC):
    """An example's score is that of its worst candidate."""

    error_type: ClassVar[str]
    has_graded_score = True
    is_new: ClassVar[bool | None] = None  # True if an error comes from a comparison with the clean translation.

    def __init__(self, context: DetectorContext) -> None:
        self.languages, self.models = context.languages, context.require_models()
        self.profiles = get_profile(self.languages.source_tag), get_profile(self.languages.target_tag)
        self.screening_aligner, self.confirmation_aligner = self.models.select_aligners(self.languages)

    @abstractmethod
    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        """Return the possible errors of ``example``, whose ``alignment`` is from ``aligner``."""

    @abstractmethod
    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        """Describe the ``candidates`` that pass the threshold, which are sorted worst first."""

    def applies_to(self, example: TranslationExample) -> bool:
        return True

    def get_confirmation_key(self) -> str | None:
        """Return the key of the confirming model's coefficients, or None if there is no such model."""
        return self.confirmation_aligner.key if self.confirmation_aligner else None

    def find_aligned_candidates(
        self, examples: Sequence[TranslationExample], aligner: Aligner
    ) -> list[list[Candidate]]:
        selected = list(filter(self.applies_to, examples))
        alignments = dict(zip(selected, aligner.align_examples(selected, self.languages), strict=True))
        return [
            self.find_candidates(item, alignments[item], aligner) if alignments.get(item) else [] for item in examples
        ]

    def find_confirmation_candidates(self, examples: Sequence[TranslationExample]) -> list[list[Candidate]]:
        assert self.confirmation_aligner is not None
        return self.find_aligned_candidates(examples, self.confirmation_aligner)

    def screen_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        screen = load_classifier(self.error_type, self.screening_aligner.key)
        rows = zip(examples, self.find_aligned_candidates(examples, self.screening_aligner), strict=True)
        return [self._classify_candidates(example, candidates, screen) for example, candidates in rows]

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        key = self.get_confirmation_key()
        if key is None:
            return self.screen_errors(examples)
        screen = load_classifier(self.error_type, self.screening_aligner.key)
        confirmation = load_classifier(self.error_type, key)
        confirmation = replace(confirmation, threshold=confirmation.confirmation_threshold)
        detections = {}
        for index, candidates in enumerate(self.find_aligned_candidates(examples, self.screening_aligner)):
            logit = max((screen.compute_logit(candidate.features) for candidate in candidates), default=-float("inf"))
            if logit < screen.gate:
                # Both stages estimate the same log-odds, so their scores are comparable.
                score = min(confirmation.compute_score(logit), MAX_UNCONFIRMED_SCORE)
                detections[index] = Detection(self.error_type, score)
        uncertain = {index: example for index, example in enumerate(examples) if index not in detections}
        candidate_lists = self.find_confirmation_candidates(list(uncertain.values()))
        for (index, example), candidates in zip(uncertain.items(), candidate_lists, strict=True):
            detections[index] = self._classify_candidates(example, candidates, confirmation)
        return [detections[index] for index in range(len(examples))]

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
        description = self.describe_error(example, errors)
        return Detection(self.error_type, max(scores), True, *description, tier="model", is_new=self.is_new)


def prefix_features(kind: str, features: dict[str, float]) -> dict[str, float]:
    """Give the candidates of one ``kind`` weights and a bias of their own."""
    return {kind: 1.0} | {f"{kind}.{name}": float(value) for name, value in features.items()}
