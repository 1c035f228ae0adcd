"""The error rates of one test: an item of ``tests`` in ``audit.json``."""

from collections.abc import Sequence

from textattack_nmt.audit.findings import get_finding_id, get_row_errors, is_edited, is_tested
from textattack_nmt.audit.runner import TEST_DIRECTORY, AuditRunner
from textattack_nmt.core.config.detection import CRITICAL_TYPES, ERROR_TYPES
from textattack_nmt.core.records import Row
from textattack_nmt.core.summaries import Rate, TestSummary
from textattack_nmt.metrics.error_rates import CRITICAL, ErrorCounter


def summarize_test(runner: AuditRunner, name: str, rows: Sequence[Row], accepted_ids: frozenset[str]) -> TestSummary:
    """A test without a tested row has a ``skip_reason``, and a type that was not judged has None. Neither has 0."""
    test, detectors = runner.tests[name], runner.detectors
    counter, accepted_count = ErrorCounter(), 0
    for row in (row for row in rows if is_tested(row, test.kind)):
        counter.row_count += 1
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
        "accepted_count": accepted_count,
        "repeated_error_count": counter.counts["repeated_errors"][CRITICAL],
        "query_count": sum(max(0, row.queries - is_edited(test.kind)) for row in rows),
        "types": dict.fromkeys(ERROR_TYPES) | {name: estimate_type_rate(name) for name in judged_types},
    }


def _get_skip_reason(runner: AuditRunner, name: str, rows: Sequence[Row]) -> str | None:
    if not rows:
        return "the audit ended after clean" if runner.sanity_failure else runner.plans[name].skip_reason
    return "its inputs exceed the victim's token limit" if runner.tests[name].kind == "behavior" else rows[0].reason
