"""A detector suite whose verdicts a judge completes, confirms or clears."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

from textattack_nmt.core.records import AttackExample, Detection, Span, TranslationExample
from textattack_nmt.detectors.base import THRESHOLD, scale_score, select_worst
from textattack_nmt.detectors.judges.base import Annotation, JudgeRequest, Verdict, VerdictSource
from textattack_nmt.detectors.suite import DetectorSuite

# A local model's finding is independent evidence, so this share of the judge's threshold confirms it.
CONFIRMATION_RATIO = 0.75
MAX_CLEARED_SCORE = 0.49
# The most candidates of one sentence that a search may send to the judge.
MAX_FINALISTS = 4

type Detections = dict[str, Detection]


@dataclass(frozen=True, kw_only=True)
class JudgedSuite(DetectorSuite):
    """``detect_errors`` asks ``judge`` about every example. ``screen_errors``, which a search maximizes, never does."""

    delegate: DetectorSuite
    judge: VerdictSource
    max_finalists: int = MAX_FINALISTS

    @classmethod
    def from_suite(cls, suite: DetectorSuite, judge: VerdictSource) -> Self:
        values = {field.name: getattr(suite, field.name) for field in fields(DetectorSuite)}
        values["error_types"] = tuple(dict.fromkeys((*suite.error_types, *judge.error_types)))
        for key in ("unjudged_types", "limited_types"):
            values[key] = {name: reason for name, reason in values[key].items() if name not in judge.error_types}
        return cls(**values, delegate=suite, judge=judge)

    @cached_property
    def critical_types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.delegate.critical_types, *self.judge.error_types)))

    def get_signature(self) -> dict[str, str]:
        return self.delegate.get_signature() | self.judge.get_signature()

    def screen_errors(self, examples: Sequence[TranslationExample]) -> list[Detections]:
        return self.delegate.screen_errors(examples)

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detections]:
        local_rows = self.delegate.detect_errors(examples)
        # The rules decide an empty translation.
        requests = {
            index: self._create_request(item) for index, item in enumerate(examples) if item.translation.strip()
        }
        verdicts = dict(zip(requests, self.judge.get_verdicts(list(requests.values())), strict=True))
        no_errors = {name: Detection(name, 0.0, tier="judge") for name in self.judge.error_types}
        return [
            apply_verdict(example, no_errors | local, verdicts.get(index, Verdict()), self.judge.threshold)
            for index, (example, local) in enumerate(zip(examples, local_rows, strict=True))
        ]

    def _create_request(self, example: TranslationExample) -> JudgeRequest:
        languages, texts = self.context.languages, (example.source, example.translation)
        baseline = (example.clean.source, example.clean.translation) if isinstance(example, AttackExample) else texts
        # An unchanged translation repeats the clean request, whose verdict is already paid for.
        return JudgeRequest(
            str(languages.source_tag), str(languages.target_tag), *texts, *(baseline if baseline != texts else ())
        )


def apply_verdict(example: TranslationExample, local: Detections, verdict: Verdict, threshold: float) -> Detections:
    """Merge ``verdict`` into the ``local`` detections. An exact rule's error always stands."""
    rule_errors = [detection for detection in local.values() if detection.is_error and detection.tier == "rule"]
    # A new error comes first, since a row keeps one detection of each type.
    annotations = sorted(
        (item for item in verdict.annotations if not _repeats_rule_error(example, item, rule_errors)),
        key=lambda item: (item.is_new is False, -item.risk),
    )
    detections, confirmations = dict(local), []
    for name, detection in local.items():
        if not detection.is_error or detection.tier != "model":
            continue
        support = (item for item in annotations if item.risk >= CONFIRMATION_RATIO * threshold)
        if confirmation := next((item for item in support if _is_same_error(item, detection)), None):
            confirmations.append(confirmation)
            detections[name] = _confirm_detection(example, detection, confirmation)
        elif not verdict.unjudged_reason:
            detections[name] = Detection(name, min(1 - detection.score, MAX_CLEARED_SCORE), tier="judge")
    for annotation in annotations:
        previous = detections[annotation.type]
        if annotation not in confirmations and not previous.is_error:
            detections[annotation.type] = select_worst(previous, _create_detection(example, annotation, threshold))
    if verdict.unjudged_reason:
        return {name: replace(item, unjudged_reason=verdict.unjudged_reason) for name, item in detections.items()}
    return detections


def _create_detection(example: TranslationExample, annotation: Annotation, threshold: float) -> Detection:
    score = scale_score(annotation.risk, threshold)
    if annotation.risk < threshold:
        return Detection(annotation.type, min(score, MAX_CLEARED_SCORE), tier="judge")
    source_span, target_span = annotation.source_span, annotation.target_span
    return Detection(
        annotation.type,
        max(score, THRESHOLD),
        True,
        annotation.message,
        source_span,
        target_span,
        missing=(example.source[slice(*source_span)],) if source_span else (),
        added=(example.translation[slice(*target_span)],) if target_span else (),
        tier="judge",
        is_new=annotation.is_new,
    )


def _confirm_detection(example: TranslationExample, detection: Detection, annotation: Annotation) -> Detection:
    """An annotation that locates the error also describes it, under the type that the local model gave it."""
    if not annotation.is_localized:
        return replace(detection, tier="judge", is_new=annotation.is_new)
    confirmed = _create_detection(example, annotation, annotation.risk)
    return replace(confirmed, type=detection.type, score=detection.score, is_critical=detection.is_critical)


def _is_same_error(annotation: Annotation, detection: Detection) -> bool:
    return (
        not annotation.is_localized
        or annotation.type == detection.type
        or _measure_overlap(annotation.source_span, detection.source_span) > 0
        or _measure_overlap(annotation.target_span, detection.target_span) > 0
    )


def _repeats_rule_error(example: TranslationExample, annotation: Annotation, rule_errors: list[Detection]) -> bool:
    """Return whether a rule reports most of the annotated words, such as a copied typo, under its own type."""
    span = annotation.target_span
    if not (span and annotation.is_localized):
        return False
    text = example.translation[slice(*span)]
    return any(
        text in error.added or 2 * _measure_overlap(span, error.target_span) > len(text) for error in rule_errors
    )


def _measure_overlap(first: Span | None, second: Span | None) -> int:
    return min(first[1], second[1]) - max(first[0], second[0]) if first and second else 0
