"""The error rates of one test: an item of ``tests`` in ``audit.json``."""

from collections.abc import Iterable, Mapping, Sequence

from textattack_nmt.audit.runner import TEST_DIRECTORY, AuditRunner
from textattack_nmt.core.config.detection import CRITICAL_TYPES, ERROR_TYPES
from textattack_nmt.core.records import Row, TranslationExample
from textattack_nmt.core.summaries import Rate, TestSummary
from textattack_nmt.metrics.error_rates import CRITICAL, ErrorCounter
from textattack_nmt.metrics.ngram import Chrf
from textattack_nmt.report.findings import get_finding_id, get_row_errors, is_edited, is_tested


def summarize_test(
    runner: AuditRunner, name: str, accepted_ids: frozenset[str], guard_outcomes: Mapping[str, bool]
) -> TestSummary:
    """A test without a tested row has a ``skip_reason``, and a type that was not judged has None. Neither has 0."""
    test, detectors, rows = runner.tests[name], runner.jobs.get_detectors(), list(runner.results.get(name, ()))
    remaining = [has_error for finding_id, has_error in guard_outcomes.items() if finding_id not in accepted_ids]
    counter, accepted_count = ErrorCounter(), 0
    for row in (row for row in rows if is_tested(row, test.kind)):
        counter.add_row(row)
        if get_finding_id(row, test.kind) in accepted_ids:
            accepted_count += 1
            continue
        counter.add_errors("new_errors", get_row_errors(row, test.kind))
        counter.add_errors("repeated_errors", row.repeated_errors)

    def estimate_rate(name: str) -> Rate:
        rate, interval = counter.estimate_rate("new_errors", name) if counter.row_count else (None, None)
        return {"error_count": counter.counts["new_errors"][name], "error_rate": rate, "interval": interval}

    def estimate_type_rate(name: str) -> Rate:
        return {**estimate_rate(name), "is_critical": name in (*CRITICAL_TYPES, *detectors.critical_types)}

    own_types = [detector.error_type for detector in test.create_detectors(detectors.context)]
    judged_types = [*detectors.error_types, *own_types] if counter.row_count else []
    return {
        "kind": test.kind,
        "noise_type": test.name if test.kind == "noise" else None,
        "description": test.description,
        "directory": f"{TEST_DIRECTORY}/{test.name}" if rows else None,
        "skip_reason": None if counter.row_count else _get_skip_reason(runner, name, rows),
        "row_count": counter.row_count,
        **estimate_rate(CRITICAL),
        "unjudged_count": counter.unjudged_rows.total(),
        "guard": {"row_count": len(remaining), "error_count": sum(remaining)} if remaining else None,
        "accepted_count": accepted_count,
        "repeated_error_count": counter.counts["repeated_errors"][CRITICAL],
        "query_count": sum(max(0, row.queries - is_edited(test.kind)) for row in rows),
        "types": dict.fromkeys(ERROR_TYPES) | {name: estimate_type_rate(name) for name in judged_types},
    }


def compute_clean_chrf(rows: Iterable[Row]) -> float | None:
    """Return the corpus chrF of the translated ``rows`` that have a reference, or None if none has."""
    examples = [
        TranslationExample("", r.translation, r.references) for r in rows if r.references and r.translation is not None
    ]
    return round(Chrf().compute_score(Chrf().compute_statistics(examples).sum(0)), 2) if examples else None


def _get_skip_reason(runner: AuditRunner, name: str, rows: Sequence[Row]) -> str | None:
    if not rows:
        return "the audit ended after clean" if runner.sanity_failure else runner.plans[name].skip_reason
    return "its inputs exceed the victim's token limit" if runner.tests[name].kind == "behavior" else rows[0].reason
