"""Sums scored rows into the figures of ``summary.json``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textattack_nmt.core.records import NO_DAMAGE, Row
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.base import Metric
from textattack_nmt.metrics.bootstrap import (
    Bootstrap,
    Totals,
    compute_interval,
    divide_samples,
    get_point_estimate,
    score_resamples,
)
from textattack_nmt.metrics.error_rates import ErrorCounter
from textattack_nmt.metrics.permutation import CorpusScore, compare_with_zero, subtract_scores, summarize_difference
from textattack_nmt.metrics.regression import MIN_SCORE_CHANGE, RegressionTest
from textattack_nmt.metrics.scorer import RowScorer, ScoredRow
from textattack_nmt.metrics.significance import compute_sign_test

SIDES = ("clean", "adversarial", "previous", "previous_clean")
ERROR_GROUPS = ("errors", "adversarial_errors", "new_errors")
ROW_COUNTS = ("total", "attacked", "unchanged", "skipped", "cut", "clean_bleu_zero", "empty", "tested")
# The reason of a skipped row of ``check`` whose file has no translation for it yet.
UNTRANSLATED = "untranslated"
# A smaller rise of the graded error scores of a row's two translations, in sum, counts as none.
MIN_ERROR_SCORE_CHANGE = 0.1


def compute_figures(totals: Totals, metrics: Mapping[str, Metric]) -> dict[str, np.ndarray]:
    """Return the bootstrap samples of every corpus figure, by its dotted name."""
    figures = {}
    for name, total in totals.items():
        side, _, key = name.partition(".")
        metric = metrics.get(key) if side in SIDES else None
        figures[name] = score_resamples(metric.compute_score, total) if metric else divide_samples(*total.T)
    for name in metrics:
        if (clean := figures.get(f"clean.{name}")) is not None:
            figures[f"damage.{name}_drop"] = 100 * divide_samples(clean - figures[f"adversarial.{name}"], clean)
    return figures


def compute_damage(row: Row) -> float:
    """Return the sentence BLEU lost to the attack or, in a replay, to the change of system."""
    return row.scores.get("previous_bleu", row.scores.get("clean_bleu", 0.0)) - row.scores.get("adversarial_bleu", 0.0)


class ErrorAccumulator:
    """Counts rows and their errors, which is all that ``check`` reports."""

    def __init__(self, detectors: DetectorSuite | None) -> None:
        self.detectors = detectors
        self.errors = ErrorCounter()
        self.counts: Counter[str] = Counter()

    def add_rows(self, scored_rows: Sequence[ScoredRow]) -> None:
        for scored in scored_rows:
            self.counts["total"] += 1
            self.counts[scored.row.status] += 1
            self.counts["empty"] += not scored.row.source.strip()
            self.counts[UNTRANSLATED] += scored.row.reason == UNTRANSLATED
            if scored.row.status != "skipped":
                self.errors.add_row(scored.row)
                self._count_row(scored)

    def _count_row(self, scored: ScoredRow) -> None:
        if scored.row.errors:
            self.errors.add_errors("errors", scored.row.errors)

    def create_summary(self) -> dict[str, Any]:
        assert self.detectors
        rows = {kind: self.counts[kind] for kind in ("total", "checked", "skipped", "empty", UNTRANSLATED, "accepted")}
        return {"rows": rows, **self.errors.summarize_rates(["errors"], self.detectors)}


class MetricAccumulator(ErrorAccumulator):
    def __init__(self, scorer: RowScorer) -> None:
        super().__init__(scorer.detectors)
        self.scorer = scorer
        self.bootstrap = Bootstrap()
        self.regression = RegressionTest()
        self.reference_counts: set[int] = set()

    def add_rows(self, scored_rows: Sequence[ScoredRow]) -> None:
        """Rows must arrive in index order, since the bootstrap weights depend on it."""
        self.bootstrap.add_rows([scored.statistics for scored in scored_rows])
        super().add_rows(scored_rows)

    def _count_row(self, scored: ScoredRow) -> None:
        row, counts = scored.row, self.counts
        counts["cut"] += row.cut
        counts["tested"] += row.status == "attacked" or row.reason == NO_DAMAGE
        counts["clean_bleu_zero"] += row.translation is not None and not row.scores["clean_bleu"]
        counts["repeated"] += row.repeated_translation is not None
        self.reference_counts.add(sum(bool(text.strip()) for text in row.references))
        for group in (*ERROR_GROUPS, "repeated_errors"):
            self.errors.add_errors(group, getattr(row, group))
        if row.previous_translation is not None:
            damage = compute_damage(row)
            counts["worse" if damage > 0 else "better" if damage < 0 else "same"] += 1
            self.regression.add_sentence(row, tuple(filter(str.strip, row.references)))
            self.regression.add_input("clean", row, is_edited=False)
            if row.edits:
                self.regression.add_input("adversarial", row, is_edited=True)
            self.regression.add_change("adversarial_bleu", damage, MIN_SCORE_CHANGE)
            score_change = scored.statistics["previous.error_score_change"][0]
            if not row.unjudged_reason:
                self.regression.add_change("error_score", score_change, MIN_ERROR_SCORE_CHANGE)

    def compute_figures(self) -> dict[str, np.ndarray]:
        return compute_figures(self.bootstrap.totals, self.scorer.metrics)

    def create_summary(self) -> dict[str, Any]:
        figures = self.compute_figures()
        scores: dict[str, dict[str, Any]] = {side: dict.fromkeys(self.scorer.metrics) for side in SIDES[:2]}
        scores |= {"damage": {"bleu_drop": None}, "success": {}, "source": {}, "cost": {}}
        for name, samples in figures.items():
            group, _, key = name.partition(".")
            scores.setdefault(group, {})[key] = get_point_estimate(samples)
        reference_count = max(1, *self.reference_counts) if len(self.reference_counts) == 1 else -1
        detectors = self.scorer.detectors
        groups = (*ERROR_GROUPS, "repeated_errors") if self.counts["repeated"] else ERROR_GROUPS
        errors = self.errors.summarize_rates(groups, detectors) if detectors else {"intervals": {}}
        intervals = {name: compute_interval(samples) for name, samples in sorted(figures.items())}
        return {
            "scored_against": self._describe_references(),
            "victim_samples": bool(self.counts["repeated"]),
            "signatures": self.scorer.get_signatures(reference_count),
            "rows": {kind: self.counts[kind] for kind in ROW_COUNTS},
            **scores,
            **errors,
            "intervals": intervals | errors["intervals"],
            **({"replay": self._summarize_replay()} if "previous.bleu" in figures else {}),
        }

    def _describe_references(self) -> str:
        kinds = {"reference" if count else "clean translation" for count in self.reference_counts}
        return " or ".join(sorted(kinds, reverse=True)) or "reference"

    def _compare_bleu(self, *sides: str) -> dict[str, Any]:
        compute_bleu = self.scorer.metrics["bleu"].compute_score
        scores = (CorpusScore.from_bootstrap(self.bootstrap, compute_bleu, f"{side}.bleu") for side in sides)
        return summarize_difference(subtract_scores(*scores))

    def _summarize_replay(self) -> dict[str, Any]:
        counts = self.counts
        replay: dict[str, Any] = {kind: counts[kind] for kind in ("better", "same", "worse")}
        replay["bleu_change"] = self._compare_bleu("adversarial", "previous")
        if 0 not in self.reference_counts:
            replay["clean_bleu_change"] = self._compare_bleu("clean", "previous_clean")
        if self.scorer.detectors:
            replay["error_score_change"] = summarize_difference(
                compare_with_zero(self.bootstrap, "previous.error_score_change")
            )
        replay |= self.regression.create_summary()
        for side in replay["comparisons"].keys() & SIDES:
            new_count, fixed_count = (replay["comparisons"][side][key] for key in ("worse_count", "better_count"))
            p_value = round(compute_sign_test(new_count, fixed_count), 6)
            replay[f"{side}_errors"] = {"new": new_count, "fixed": fixed_count, "p": p_value}
        return replay
