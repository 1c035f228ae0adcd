"""Compares a system with its baseline on the same inputs: ``baseline`` in ``audit.json``."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from textattack_nmt.audit.baseline import Baseline
from textattack_nmt.audit.findings import create_finding_id, get_critical_types, get_finding_id, is_tested
from textattack_nmt.audit.plan import CLEAN, SEARCH
from textattack_nmt.core.records import Row
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values, compute_sign_test
from textattack_nmt.storage.results import Results
from textattack_nmt.storage.serialization import serialize_errors

OVERALL, FRESH_SEARCH, REFERENCE_CHRF = "overall", "fresh_search", "reference_chrf"
# A smaller change in a sentence's chrF counts as none.
MIN_CHRF_CHANGE = 5

type Record = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """One system's critical error types on one input, without accepted findings.

    ``inherited_types`` are those of the clean translation, if the input is edited.
    """

    all_types: set[str]
    inherited_types: set[str]

    @property
    def charged_types(self) -> set[str]:
        return self.all_types - self.inherited_types


@dataclass(frozen=True)
class RowComparison:
    """A change is positive if the input gained errors. Swapping the systems negates it, as a sign test requires."""

    row: Row
    previous: Outcome
    current: Outcome

    @property
    def total_change(self) -> int:
        return len(self.current.all_types) - len(self.previous.all_types)

    @property
    def change(self) -> int:
        """Omit the types that either system has without the edit, since the test is not their cause."""
        inherited_types = self.previous.inherited_types | self.current.inherited_types
        return len(self.current.all_types - inherited_types) - len(self.previous.all_types - inherited_types)


def compare_systems(
    baseline: Baseline, replays: Mapping[str, Results], search: Results | None, accepted_ids: frozenset[str]
) -> Record:
    """Apply a one-sided sign test to each comparison, and Holm's correction to those with a change."""
    comparisons: dict[str, Record] = {}
    changes, net_changes = [], Counter[str]()
    for name, replay in replays.items():
        kind = baseline.audit.summary["tests"][name]["kind"]
        rows = [
            _compare_row(stored, row, kind, accepted_ids)
            for stored, row in zip(baseline.results[name], replay, strict=True)
            if row.status != "skipped" and (name == CLEAN or row.edits)
        ]
        error_counts = [sum(bool(getattr(r, side).charged_types) for r in rows) for side in ("previous", "current")]
        comparisons[name] = _count_changes((row.change for row in rows), *error_counts)
        changes += [_serialize_change(name, row) for row in rows if row.change]
        # The search selected its inputs for the baseline's errors, so any other system seems better on them.
        for row in rows if name != SEARCH else ():
            net_changes[row.row.source] += row.total_change
    # The inputs made from one sentence are not independent, so each sentence counts once.
    comparisons[OVERALL] = _count_changes(net_changes.values())
    if search and SEARCH in replays and _is_same_search(baseline.results[SEARCH], search):
        comparisons[FRESH_SEARCH] = _compare_searches(baseline.results[SEARCH], search, accepted_ids)
    if replays[CLEAN].summary["scored_against"] == "reference":
        drops = [r.scores["previous_clean_chrf"] - r.scores["clean_chrf"] for r in replays[CLEAN] if r.scores]
        comparisons[REFERENCE_CHRF] = _count_changes(drop * (abs(drop) >= MIN_CHRF_CHANGE) for drop in drops)
    comparisons = {name: item for name, item in comparisons.items() if item["row_count"]}
    # A comparison in which no input changed cannot be significant, so it needs no share of the level.
    counts = {name: (item["worse_count"], item["better_count"]) for name, item in comparisons.items()}
    p_values = adjust_p_values({name: compute_sign_test(*pair) for name, pair in counts.items() if any(pair)})
    for name, item in comparisons.items():
        p_value = p_values.get(name, 1.0)
        item |= {"p": float(f"{p_value:.3g}"), "is_regression": p_value < SIGNIFICANCE_LEVEL}
    return {
        "directory": str(baseline.audit.directory),
        "victim": baseline.audit.summary["victim"],
        "sentence_count": baseline.audit.summary["tests"][CLEAN]["row_count"],
        "comparisons": comparisons,
        "changes": sorted(changes, key=lambda change: len(change["input"])),
    }


def _compare_row(stored: Row, row: Row, kind: str, accepted_ids: frozenset[str]) -> RowComparison:
    """Both systems are judged by this audit's detectors."""

    def create_outcome(all_types: set[str], clean_types: set[str], judged_row: Row) -> Outcome:
        clean_ids = {create_finding_id(row.source, clean_types), get_finding_id(judged_row, "clean")}
        unaccepted_clean_types = set() if clean_ids & accepted_ids else clean_types
        if kind == "clean":
            return Outcome(unaccepted_clean_types, set())
        added_types = all_types - clean_types
        finding_ids = {create_finding_id(row.adversarial_source, added_types), get_finding_id(judged_row, kind)}
        unaccepted_types = set() if finding_ids & accepted_ids else added_types
        return Outcome(unaccepted_types | (all_types & unaccepted_clean_types), clean_types)

    return RowComparison(
        row,
        create_outcome(get_critical_types(row.previous_errors), get_critical_types(row.previous_clean_errors), stored),
        create_outcome(get_critical_types(row.adversarial_errors), get_critical_types(row.errors), row),
    )


def _count_changes(changes: Iterable[float], previous_count: int | None = None, count: int | None = None) -> Record:
    values = list(changes)
    return {
        "row_count": len(values),
        "previous_error_count": previous_count,
        "error_count": count,
        "worse_count": sum(value > 0 for value in values),
        "better_count": sum(value < 0 for value in values),
    }


def _is_same_search(previous: Results, current: Results) -> bool:
    """Whether both searches had the same budget, detectors and access to gradients."""

    def describe_search(results: Results) -> list[object]:
        summary = results.summary
        settings = [
            summary["settings"].get(key) for key in ("query_budget", "max_edits", "edit", "protect", "glossary")
        ]
        detectors = {key: value for key, value in summary["detectors"].items() if key != "negation_model"}
        return [*settings, detectors, summary["settings"].get("has_gradients")]

    return describe_search(previous) == describe_search(current)


def _compare_searches(previous: Results, current: Results, accepted_ids: frozenset[str]) -> Record:
    """Pair the searches by sentence: each attacked its own system."""
    before, after = (
        {
            row.source: get_finding_id(row, "search") not in {None, *accepted_ids}
            for row in results
            if is_tested(row, "search") and not get_critical_types(row.errors)
        }
        for results in (previous, current)
    )
    sources = [source for source in before if source in after]
    counts = (sum(successes[source] for source in sources) for successes in (before, after))
    return _count_changes((after[source] - before[source] for source in sources), *counts)


def _serialize_change(test: str, comparison: RowComparison) -> Record:
    row, is_worse = comparison.row, comparison.change > 0
    error_types = (comparison.current if is_worse else comparison.previous).charged_types
    errors, previous_errors = (
        (row.adversarial_errors, row.previous_errors) if row.edits else (row.errors, row.previous_clean_errors)
    )
    return {
        "id": create_finding_id(row.adversarial_source, error_types),
        "test": test,
        "change": "new" if is_worse else "fixed",
        "input": row.adversarial_source,
        "previous_translation": row.previous_translation if row.edits else row.previous_clean_translation,
        "translation": row.adversarial_translation if row.edits else row.translation,
        "errors": serialize_errors(e for e in (errors if is_worse else previous_errors) if e.type in error_types),
    }
