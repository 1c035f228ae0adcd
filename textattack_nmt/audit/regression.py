"""Applies the regression test to the replayed tests of a baseline: ``baseline`` in ``audit.json``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from textattack_nmt.audit.baseline import Baseline
from textattack_nmt.core.records import Detection, Pair, Row
from textattack_nmt.core.summaries import BaselineSummary, ChangedFinding, Kind
from textattack_nmt.metrics.regression import RegressionTest, get_counted_types, get_critical_types
from textattack_nmt.report.findings import create_finding_id, get_finding_id, is_edited, is_tested
from textattack_nmt.storage.results import Results
from textattack_nmt.storage.serialization import serialize_errors

type Errors = tuple[Detection, ...]


def compare_systems(
    baseline: Baseline,
    replays: Mapping[str, Results],
    search: Results | None,
    pairs: Sequence[Pair],
    accepted_ids: frozenset[str],
) -> BaselineSummary:
    """Compare the systems in each test, over all tests, and by the references in ``pairs`` or in the baseline."""
    test, changes, net_changes = RegressionTest(), [], Counter[str]()
    references = {pair.source: pair.usable_references for pair in pairs}
    for name, replay in replays.items():
        kind = baseline.summary["tests"][name]["kind"]
        for stored, row in zip(baseline.results[name], replay, strict=True):
            if row.status == "skipped" or (is_edited(kind) and not row.edits):
                continue
            row = _remove_accepted(stored, row, kind, accepted_ids)
            if change := test.add_input(name, row, is_edited=is_edited(kind)):
                changes.append(_serialize_change(name, row, is_worse=change > 0))
            if kind == "clean":
                test.add_sentence(row, references.get(row.source) or row.references)
            # The search selected its inputs for the baseline's errors, so any other system seems better on them.
            if kind != "search" and not row.unjudged_reason:
                before, after = (row.previous_errors, row.adversarial_errors) if row.edits else _get_clean_errors(row)
                net_changes[row.source] += len(get_critical_types(after)) - len(get_critical_types(before))
    for change in net_changes.values():  # The inputs made from one sentence are not independent, so it counts once.
        test.add_change("overall", change)
    if search and "search" in replays and _describe_search(baseline.results["search"]) == _describe_search(search):
        previous, current = (_get_successes(results, accepted_ids) for results in (baseline.results["search"], search))
        for source in previous.keys() & current.keys():
            test.add_change("fresh_search", current[source] - previous[source], 1, (previous[source], current[source]))
    return {
        "directory": str(baseline.directory),
        "victim": baseline.summary["victim"],
        "sentence_count": baseline.summary["tests"]["clean"]["row_count"],
        **test.create_summary(),
        "changes": sorted(changes, key=lambda change: len(change["input"])),
    }


def _get_clean_errors(row: Row) -> tuple[Errors, Errors]:
    return row.previous_clean_errors, row.errors


def _remove_accepted(stored: Row, row: Row, kind: Kind, accepted_ids: frozenset[str]) -> Row:
    """Remove the accepted errors of both systems from the replayed ``row``. ``stored`` has the baseline's own ids."""

    def filter_errors(clean: Errors, edited: Errors, judged_row: Row) -> tuple[Errors, Errors]:
        clean_types = get_critical_types(clean)
        added_types, accepted_types = get_critical_types(edited) - clean_types, set()
        if {create_finding_id(row.source, clean_types), get_finding_id(judged_row, "clean")} & accepted_ids:
            accepted_types |= clean_types
        if {create_finding_id(row.adversarial_source, added_types), get_finding_id(judged_row, kind)} & accepted_ids:
            accepted_types |= added_types
        clean, edited = (tuple(e for e in errors if e.type not in accepted_types) for errors in (clean, edited))
        return clean, edited

    clean, edited = filter_errors(row.previous_clean_errors, row.previous_errors, stored)
    row = replace(row, previous_clean_errors=clean, previous_errors=edited)
    clean, edited = filter_errors(row.errors, row.adversarial_errors, row)
    return replace(row, errors=clean, adversarial_errors=edited)


def _describe_search(results: Results) -> list[object]:
    """Return what two searches must share to be compared: their budget, detectors and access to gradients."""
    keys = ("query_budget", "max_edits", "edit", "protect", "glossary", "has_gradients")
    return [*map(results.summary["settings"].get, keys), results.summary["detectors"]]


def _get_successes(search: Results, accepted_ids: frozenset[str]) -> dict[str, bool]:
    return {
        row.source: get_finding_id(row, "search") not in {None, *accepted_ids}
        for row in search
        if is_tested(row, "search") and not (row.unjudged_reason or get_critical_types(row.errors))
    }


def _serialize_change(test: str, row: Row, *, is_worse: bool) -> ChangedFinding:
    error_types = get_counted_types(row, is_edited=bool(row.edits))[is_worse]
    errors = ((row.previous_errors, row.adversarial_errors) if row.edits else _get_clean_errors(row))[is_worse]
    own_clean_types = get_critical_types(_get_clean_errors(row)[is_worse] if row.edits else ())
    return {
        "id": create_finding_id(row.adversarial_source, get_critical_types(errors) - own_clean_types),
        "test": test,
        "unit_id": row.unit_id,
        "file": row.file,
        "change": "new" if is_worse else "fixed",
        "input": row.adversarial_source,
        "previous_translation": row.previous_translation if row.edits else row.previous_clean_translation,
        "translation": row.adversarial_translation if row.edits else row.translation,
        "errors": serialize_errors(error for error in errors if error.type in error_types),
    }
