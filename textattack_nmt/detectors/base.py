"""The detector protocols, and what a built-in detector is constructed from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Detection, LanguagePair, Span, TranslationExample
from textattack_nmt.detectors.learned.model_set import ModelSet
from textattack_nmt.detectors.messages import Description

# Every built-in score is scaled so that this value is its threshold.
THRESHOLD = 0.5


class ErrorDetector(Protocol):
    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        """Return one ``Detection`` for each example, all of the same type.

        A detector may also define ``screen_errors``, a cheaper estimate with the same signature, and these attributes:

        - ``error_type``: the type of its detections.
        - ``is_critical``: whether its errors count in verdicts and gates. A type of your own does not by default.
        - ``has_graded_score``: whether its score can cross the threshold without a change in meaning. An error is
          then new only if its score is clearly above that of the clean translation.
        """


@dataclass(frozen=True)
class DetectorContext:
    """The argument of every built-in detector's constructor. ``models`` is None if only rules may run."""

    languages: LanguagePair
    glossary: tuple[tuple[str, str], ...] = ()
    models: ModelSet | None = None

    def require_models(self) -> ModelSet:
        if self.models is None:
            raise UnsupportedError("needs a model, and only the rule detectors are enabled")
        return self.models


class RuleDetector(ABC):
    """A detector that judges each example independently and without a model."""

    error_type: ClassVar[str]

    def __init__(self, context: DetectorContext) -> None:
        self.languages = context.languages
        self.no_error = Detection(self.error_type, 0.0)

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        return [self.detect_error(example) or self.no_error for example in examples]

    @abstractmethod
    def detect_error(self, example: TranslationExample) -> Detection | None:
        """Judge one example. None means a score of 0."""

    def create_detection(
        self, score: float, message: str, source_span: Span | None = None, target_span: Span | None = None
    ) -> Detection:
        return create_detection(self.error_type, score, Description(message, source_span, target_span))


def create_detection(error_type: str, score: float, description: Description) -> Detection:
    """Apply ``THRESHOLD`` to ``score``. Only an error keeps its ``description``."""
    return Detection(error_type, score, True, *description) if score >= THRESHOLD else Detection(error_type, score)


def scale_score(value: float, threshold: float) -> float:
    """Map a non-negative ``value`` monotonically to [0, 1), such that ``threshold`` maps to ``THRESHOLD``."""
    return value**2 / (value**2 + threshold**2)


def select_worst(*detections: Detection) -> Detection:
    """A rule's error comes first, since it is exact and a judge cannot clear it."""
    return max(detections, key=lambda item: (item.is_error, item.is_error and item.tier == "rule", item.score))
