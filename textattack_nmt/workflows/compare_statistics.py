"""The figures of ``compare``: each recipe's means over seeds, its curve of findings, and the paired tests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from statistics import fmean, stdev
from typing import Any

import numpy as np

from textattack_nmt.core.records import Row
from textattack_nmt.metrics.bootstrap import Bootstrap, average_runs
from textattack_nmt.metrics.criteria import is_halved
from textattack_nmt.metrics.permutation import CorpusScore, subtract_scores, summarize_difference
from textattack_nmt.metrics.scorer import RowScorer, has_critical_error
from textattack_nmt.metrics.significance import compute_sign_test, compute_wilson_interval
from textattack_nmt.report.comparison import BLEU_DROP, ERROR_RATE, FINDING_RATE
from textattack_nmt.report.tables import get_figure
from textattack_nmt.storage.results import Results

BATCH_SIZE = 256
FIGURE_GROUPS = (
    *("clean", "adversarial", "damage", "success", "source", "cost"),
    *("errors", "adversarial_errors", "new_errors", "goal"),
)


@dataclass(frozen=True)
class GoalMeasure:
    """What ``--goal`` seeks: one of ``error_types``, or else a drop in the metric ``metric_name``."""

    error_types: Sequence[str] = ()
    metric_name: str | None = None

    @property
    def figure(self) -> str:
        """The dotted name of the summary's figure that measures the goal."""
        if self.metric_name:
            return f"damage.{self.metric_name}_drop"
        return ERROR_RATE if set(self.error_types) == {"errors"} else FINDING_RATE

    def is_finding(self, row: Row) -> bool:
        if name := self.metric_name:
            return is_halved(row.scores.get(f"clean_{name}", 0), row.scores.get(f"adversarial_{name}", 0))
        is_critical = "errors" in self.error_types and has_critical_error(row.new_errors)
        return is_critical or any(error.type in self.error_types for error in row.new_errors)


@dataclass(frozen=True)
class SeedRun:
    """One recipe under one seed. Each array has an item for each row."""

    summary: dict[str, Any]
    bootstrap: Bootstrap
    has_error: np.ndarray
    has_finding: np.ndarray
    query_counts: np.ndarray

    @property
    def scored_count(self) -> int:
        return self.summary["rows"]["total"] - self.summary["rows"]["skipped"]


def read_run(results: Results, scorer: RowScorer, goal: GoalMeasure) -> SeedRun:
    bootstrap, values = Bootstrap(), []
    for rows in batched(results, BATCH_SIZE):
        bootstrap.add_rows([scored.statistics for scored in scorer.score_rows(rows)])
        values.append(np.array([(has_critical_error(r.new_errors), goal.is_finding(r), r.queries) for r in rows]))
    has_error, has_finding, query_counts = np.vstack(values).T
    run = SeedRun(dict(results.summary), bootstrap, has_error, has_finding, query_counts)
    if count := run.scored_count:
        run.summary["goal"] = {"findings": round(100 * float(has_finding.sum()) / count, 4)}
        run.summary["intervals"][FINDING_RATE] = compute_wilson_interval(int(has_finding.sum()), count)
    return run


def summarize_runs(runs: Sequence[SeedRun]) -> dict[str, Any]:
    """Return the first run's summary, with each figure and interval replaced by its mean over ``runs``."""
    summaries = [run.summary for run in runs]
    summary: dict[str, Any] = {**summaries[0], "seeds": len(runs), "deviations": {}, "intervals": {}}
    summary["curve"] = compute_curve(runs)
    summary["unjudged_rows"] = dict(sum((Counter(item.get("unjudged_rows")) for item in summaries), Counter[str]()))
    for group in (name for name in FIGURE_GROUPS if name in summary):
        summary[group] = dict(summary[group])
        for key in summary[group]:
            name = f"{group}.{key}"
            values = [value for item in summaries if (value := get_figure(item, name)) is not None]
            intervals = [interval for item in summaries if (interval := item["intervals"].get(name))]
            summary[group][key] = round(fmean(values), 4) if values else None
            summary["intervals"][name] = np.mean(intervals, axis=0).round(4).tolist() if intervals else None
            if len(values) > 1:
                summary["deviations"][name] = round(stdev(values), 4)
    return summary


def compute_curve(runs: Sequence[SeedRun]) -> list[list[float]]:
    """Return ``[queries, percent]`` points: the sentences whose attack ended in a finding within that many queries."""
    costs = np.concatenate([run.query_counts[run.has_finding > 0] for run in runs])
    queries = np.unique([0, *costs, max(run.query_counts.max() for run in runs)])
    rates = 100 * np.searchsorted(np.sort(costs), queries, "right") / max(1, sum(run.scored_count for run in runs))
    return [[int(count), round(float(rate), 4)] for count, rate in zip(queries, rates, strict=True)]


def compare_runs(
    first: Sequence[SeedRun], second: Sequence[SeedRun], scorer: RowScorer, goal: GoalMeasure
) -> dict[str, Any]:
    """Test ``second`` against ``first`` on their common seeds. A sentence is one observation for all seeds."""
    seed_count = min(len(first), len(second))
    sides = first[:seed_count], second[:seed_count]
    bootstraps = [average_runs([run.bootstrap for run in runs]) for runs in sides]

    def compare_drops(metric_name: str) -> dict[str, Any]:
        def compute_drop(statistics: np.ndarray) -> float:
            clean, attacked = map(scorer.metrics[metric_name].compute_score, statistics.reshape(2, -1))
            return 100 * (clean - attacked) / clean if clean else np.nan

        names = (f"clean.{metric_name}", f"adversarial.{metric_name}")
        first_drop, second_drop = (CorpusScore.from_bootstrap(item, compute_drop, *names) for item in bootstraps)
        return summarize_difference(subtract_scores(second_drop, first_drop))

    tests = compare_drops("bleu")
    tests["errors"] = _compare_counts(*(np.sum([run.has_error for run in runs], axis=0) for runs in sides))
    if goal.figure == FINDING_RATE:
        tests["goal"] = _compare_counts(*(np.sum([run.has_finding for run in runs], axis=0) for runs in sides))
    elif goal.metric_name and goal.figure != BLEU_DROP:
        tests["goal"] = compare_drops(goal.metric_name)
    return tests


def _compare_counts(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """A two-sided sign test of the rows in which one recipe succeeds more often. With one seed, it is McNemar's."""
    only_first, only_second = int((first > second).sum()), int((second > first).sum())
    p_value = min(1.0, 2 * compute_sign_test(max(only_first, only_second), min(only_first, only_second)))
    return {"only_first": only_first, "only_second": only_second, "p": float(f"{p_value:.4g}")}
