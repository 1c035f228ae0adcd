"""The share of rows with each type of error."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from typing import TYPE_CHECKING, Any

from textattack_nmt.core.config.detection import ERROR_TYPES
from textattack_nmt.core.records import Detection, Row
from textattack_nmt.core.summaries import ErrorRates, Rate
from textattack_nmt.metrics.significance import compute_wilson_interval

if TYPE_CHECKING:
    from textattack_nmt.detectors.suite import DetectorSuite

# The key of the rows with an error of any critical type.
CRITICAL = "critical"


class ErrorCounter:
    """Counts rows by group (a row key such as ``new_errors``) and by error type."""

    def __init__(self) -> None:
        self.row_count = 0
        self.unjudged_rows: Counter[str] = Counter()  # by reason
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add_row(self, row: Row) -> None:
        """Count a tested ``row``, but not its errors."""
        self.row_count += 1
        if row.unjudged_reason:
            self.unjudged_rows[row.unjudged_reason] += 1

    def add_errors(self, group: str, errors: Iterable[Detection]) -> None:
        self.counts[group].update({name for e in errors for name in (e.type, CRITICAL if e.is_critical else e.type)})

    def estimate_rate(self, group: str, name: str) -> tuple[float, list[float]]:
        """Return the percentage of rows and its 95% interval.

        New errors are counted beyond those that a victim that samples makes when it translates a source again.
        """
        count, total = self.counts[group][name], self.row_count
        rate, interval = 100 * count / total, compute_wilson_interval(count, total)
        if group != "new_errors" or not self.counts["repeated_errors"][name]:
            return round(rate, 4), interval
        # Newcombe's interval of a difference of proportions.
        control, (control_low, control_high) = self.estimate_rate("repeated_errors", name)
        low = rate - control - sqrt((rate - interval[0]) ** 2 + (control_high - control) ** 2)
        high = rate - control + sqrt((interval[1] - rate) ** 2 + (control - control_low) ** 2)
        return round(max(0.0, rate - control), 4), [round(max(0.0, bound), 4) for bound in (low, high)]

    def summarize_rates(self, groups: Sequence[str], detectors: DetectorSuite) -> dict[str, Any]:
        """Return the summary's keys about errors. A type that was not judged has None, never 0."""
        names = dict.fromkeys([CRITICAL, *ERROR_TYPES, *detectors.error_types])
        judged = [name for name in names if self.row_count and (name == CRITICAL or name in detectors.error_types)]
        estimates = {group: {name: self.estimate_rate(group, name) for name in judged} for group in groups}
        return {
            **{
                group: dict.fromkeys(names) | {n: rate for n, (rate, _) in estimates[group].items()} for group in groups
            },
            "error_counts": {group: {name: self.counts[group][name] for name in judged} for group in groups},
            "critical_types": list(detectors.critical_types),
            "unjudged_types": detectors.unjudged_types,
            "limited_types": detectors.limited_types,
            "unjudged_rows": dict(self.unjudged_rows),
            "detectors": detectors.get_signature(),
            "intervals": {f"{g}.{name}": interval for g in groups for name, (_, interval) in estimates[g].items()},
        }


def get_error_rates(summary: Mapping[str, Any], group: str) -> ErrorRates:
    """Return the rates of ``group`` in the ``summary`` of a results directory."""
    rates = {
        name: Rate(error_count=count, error_rate=summary[group][name], interval=summary["intervals"][f"{group}.{name}"])
        for name, count in summary["error_counts"][group].items()
    }
    for name, rate in rates.items():
        rate["is_critical"] = name in summary["critical_types"]
    return {
        **rates.pop(CRITICAL),
        "row_count": summary["rows"]["total"] - summary["rows"]["skipped"],
        "unjudged_count": sum(summary.get("unjudged_rows", {}).values()),
        "types": {**rates},
    }


def is_critical(name: str, rate: Rate | None) -> bool:
    return rate is not None and rate.get("is_critical", name != "leaked_noise")


def count_error_types(test: ErrorRates) -> dict[str, int]:
    """Return the number of rows with each critical type that ``test`` found, most frequent first."""
    counts = Counter({name: item["error_count"] for name, item in test["types"].items() if item})
    return {name: count for name, count in (+counts).most_common() if is_critical(name, test["types"][name])}


def format_main_type(test: ErrorRates) -> str:
    name, count = next(iter(count_error_types(test).items()), ("none", 0))
    if count == test["error_count"]:
        return f"{name} error{'s' * (count != 1)}"
    return f"mostly {name} errors" if 2 * count > test["error_count"] else "errors of several types"


def format_errors(test: ErrorRates) -> str:
    return f"{test['error_count']} of {test['row_count']}, {format_main_type(test)}"
