"""Computes the scores, errors and additive statistics of finished rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from textattack_nmt.core.batching import split_like
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import Detection, LanguagePair, Row, TranslationExample
from textattack_nmt.detectors.new_errors import find_new_errors
from textattack_nmt.languages.japanese import check_tagger
from textattack_nmt.metrics.base import compute_sentence_score, load_metric
from textattack_nmt.metrics.criteria import compute_relative_decrease, is_halved, is_teapot_success
from textattack_nmt.metrics.examples import create_row_examples, detect_intended_errors
from textattack_nmt.metrics.ngram import Chrf

if TYPE_CHECKING:
    from textattack_nmt.detectors.suite import DetectorSuite

type Examples = dict[str, TranslationExample]


@dataclass(frozen=True)
class ScoredRow:
    """``statistics`` are summed over rows. Unless a metric defines them, each is a numerator and a denominator."""

    row: Row
    statistics: dict[str, Sequence[float]] = field(default_factory=dict)


def has_critical_error(errors: Iterable[Detection]) -> bool:
    return any(error.is_critical for error in errors)


def select_errors(detections: dict[str, Detection]) -> tuple[Detection, ...]:
    return tuple(detection for detection in detections.values() if detection.is_error)


def find_unjudged_reason(*detections: dict[str, Detection]) -> str | None:
    """Return why the judge gave no verdict on one of the translations that have ``detections``, or None."""
    return next((item.unjudged_reason for side in detections for item in side.values() if item.unjudged_reason), None)


def round_scores(detections: dict[str, Detection]) -> dict[str, float]:
    return {name: round(detection.score, 4) for name, detection in detections.items()}


class RowScorer:
    """Loads its models at construction, so that a measure that cannot load fails before any work."""

    def __init__(
        self,
        languages: LanguagePair,
        config: MeasureConfig,
        detectors: DetectorSuite | None = None,
        device: str | None = None,
    ) -> None:
        check_tagger(languages.source, languages.target)
        self.languages, self.detectors = languages, detectors
        names = dict.fromkeys(
            ["bleu", "chrf", *(name for name in config.measure if name not in ("similarity", "none"))]
        )
        metrics = (load_metric(name, languages.target, config, device) for name in names)
        self.metrics = {metric.name: metric for metric in metrics}
        self.encoder: Any = None
        if "similarity" in config.measure:
            from textattack_nmt.models.encoders import load_encoder
            from textattack_nmt.runtime.device import select_device

            self.encoder = load_encoder(config.similarity_model, select_device(device))
        self.get_signatures(1)  # Loads BLEU's tokenizer.

    def get_signatures(self, reference_count: int) -> dict[str, str]:
        signatures = {
            name: metric.get_signature(reference_count) if hasattr(metric, "get_signature") else name
            for name, metric in self.metrics.items()
        }
        return signatures | ({"similarity": self.encoder.name} if self.encoder else {})

    def score_rows(self, rows: Sequence[Row]) -> list[ScoredRow]:
        """A skipped row gets no score and no statistics."""
        active_rows = [row for row in rows if row.status != "skipped"]
        examples = [create_row_examples(row, self.languages.source) for row in active_rows]
        scored = self._add_scores(active_rows, examples) if active_rows else []
        if self.detectors and active_rows:
            flat_examples = [example for sides in examples for example in sides.values()]
            detections = split_like(
                detect_intended_errors(self.detectors.detect_errors, flat_examples), [list(sides) for sides in examples]
            )
            scored = [
                _add_errors(item, sides, dict(zip(sides, row_detections, strict=True)), self.detectors)
                for item, sides, row_detections in zip(scored, examples, detections, strict=True)
            ]
        remaining = iter(scored)
        return [ScoredRow(row) if row.status == "skipped" else next(remaining) for row in rows]

    def _add_scores(self, rows: Sequence[Row], examples: Sequence[Examples]) -> list[ScoredRow]:
        scores: list[dict[str, float]] = [{} for _ in rows]
        statistics: list[dict[str, Sequence[float]]] = [{} for _ in rows]
        # A victim that samples is scored on a second clean translation, so that its own variation is no damage.
        items = [
            (index, side, sides.get("repeated", example) if side == "clean" else example)
            for index, sides in enumerate(examples)
            for side, example in sides.items()
            if side != "repeated"
        ]
        for name, metric in self.metrics.items():
            values = metric.compute_statistics([example for *_, example in items])
            for (index, side, _), value in zip(items, values, strict=True):
                statistics[index][f"{side}.{name}"] = value.tolist()
                scores[index][f"{side}_{name}"] = compute_sentence_score(metric, value)
        if self.encoder:
            cosines = self.encoder.compute_similarities([(row.source, row.adversarial_source) for row in rows])
            for row_scores, cosine in zip(scores, cosines, strict=True):
                row_scores["source_similarity"] = cosine
        scored = []
        for row, row_scores, row_statistics in zip(rows, scores, statistics, strict=True):
            row_scores["source_chrf"] = Chrf().score_text(row.adversarial_source, [row.source])
            rounded = {name: round(score, 4) for name, score in row_scores.items()}
            scored.append(ScoredRow(replace(row, scores=rounded), row_statistics | _compute_ratios(row, row_scores)))
        return scored


def _compute_ratios(row: Row, scores: dict[str, float]) -> dict[str, Sequence[float]]:
    means = {"source.chrf": scores["source_chrf"]}
    if "source_similarity" in scores:
        means["source.similarity"] = scores["source_similarity"]
    if row.queries:
        means["cost.queries"] = row.queries
    if row.translation is not None:
        decrease = compute_relative_decrease(scores["clean_chrf"], scores["adversarial_chrf"])
        means["damage.chrf_decrease"] = 100 * decrease
        means["success.teapot"] = 100 * is_teapot_success(scores["source_chrf"], decrease)
        if scores["clean_bleu"]:
            means["success.bleu_halved"] = 100 * is_halved(scores["clean_bleu"], scores["adversarial_bleu"])
    ratios: dict[str, Sequence[float]] = {name: (mean, 1) for name, mean in means.items()}
    ratios["source.words_edited"] = (100 * len(row.edits), row.words)
    if row.accuracy:
        ratios["clean.word_accuracy"] = (100 * row.accuracy.clean, row.accuracy.tokens)
        ratios["adversarial.word_accuracy"] = (100 * row.accuracy.adversarial, row.accuracy.tokens)
    return ratios


def _add_errors(
    scored: ScoredRow, examples: Examples, detections: dict[str, dict[str, Detection]], suite: DetectorSuite
) -> ScoredRow:
    def find_errors(side: str) -> tuple[Detection, ...]:
        clean = examples["clean"], detections["clean"]
        return tuple(find_new_errors(*clean, examples[side], detections[side], suite.graded_types))

    def compute_severity(*sides: str) -> float:
        return sum(max(detections[side][name].score for name in suite.critical_types) for side in sides)

    row = replace(
        scored.row,
        intended_source=examples["adversarial"].source,
        errors=select_errors(detections["clean"]),
        adversarial_errors=select_errors(detections["adversarial"]),
        new_errors=find_errors("adversarial") if scored.row.edits else (),
        error_scores=round_scores(detections["clean"]),
        unjudged_reason=find_unjudged_reason(*detections.values()),
    )
    statistics = dict(scored.statistics)
    if "repeated" in examples:
        row = replace(row, repeated_errors=find_errors("repeated") if row.edits else ())
    if "previous" in examples:
        row = replace(
            row,
            previous_errors=select_errors(detections["previous"]),
            previous_clean_errors=select_errors(detections["previous_clean"]),
        )
        change = compute_severity("clean", "adversarial") - compute_severity("previous_clean", "previous")
        statistics["previous.error_score_change"] = (change, 2)
    return ScoredRow(row, statistics)
