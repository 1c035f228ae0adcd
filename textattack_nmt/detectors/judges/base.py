"""What a judge receives and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from textattack_nmt.core.records import Span

# Of an LLM: the lowest with at most 5% false alarms on the development rows of benchmarks/judge_quality.py.
DEFAULT_THRESHOLD = 0.88


@dataclass(frozen=True, slots=True)
class JudgeRequest:
    """A translation to judge. An attacked one carries the clean source and translation as its baseline."""

    source_language: str
    target_language: str
    source: str
    translation: str
    baseline_source: str | None = None
    baseline_translation: str | None = None

    @property
    def is_comparison(self) -> bool:
        return self.baseline_translation is not None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A possible error. ``risk`` runs from 0 to 1, and is a finding from the judge's threshold.

    ``is_new`` is None unless the request was a comparison. An annotation without ``is_localized`` comes from a score
    of the whole translation, so it supports a local model's finding of any type.
    """

    type: str
    risk: float
    message: str
    source_span: Span | None = None
    target_span: Span | None = None
    is_new: bool | None = None
    is_localized: bool = True


@dataclass(frozen=True, slots=True)
class Verdict:
    """If ``unjudged_reason`` is set, the absence of ``annotations`` says nothing about the translation."""

    annotations: tuple[Annotation, ...] = ()
    unjudged_reason: str | None = None

    @property
    def risk(self) -> float:
        return max((annotation.risk for annotation in self.annotations), default=0.0)


class VerdictSource(Protocol):
    """A judge, as the detectors see it. It reports ``error_types``."""

    error_types: tuple[str, ...]
    threshold: float

    def get_verdicts(self, requests: Sequence[JudgeRequest]) -> list[Verdict]: ...

    def get_signature(self) -> dict[str, str]:
        """Return the judge's name as ``judge``, and all else that changes its verdicts."""
