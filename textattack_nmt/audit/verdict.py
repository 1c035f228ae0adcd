"""The assessment of a system, which every audit has, and the checks of the gates that were requested."""

from collections.abc import Mapping, Sequence

from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.phrases import join_phrases
from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.core.summaries import Assessment, BaselineSummary, Gate, Status, TestSummary
from textattack_nmt.metrics.error_rates import format_errors
from textattack_nmt.metrics.gate import (
    EXIT_STATUSES,
    LISTED_TEST_COUNT,
    MIN_TESTED_ROWS,
    Check,
    check_limits,
    check_regression,
    check_sanity,
    create_gate,
)
from textattack_nmt.metrics.sanity import is_sampled
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, compute_sign_test
from textattack_nmt.report.audit_tables import fails_on_clean_text

# A test shows a weakness if the 95% interval of its error rate lies above this percentage.
WEAKNESS_RATE = 10
UNJUDGED_STATUSES = ("broken", "inconclusive")

type Tests = Mapping[str, TestSummary]


def check_clean_rows(rows: Sequence[Row], languages: LanguagePair) -> Assessment | None:
    """Return the assessment of a system on which further tests would mean nothing, or None."""
    sample = [row for row in rows if is_sampled(row, len(rows))]
    reasons = [row.reason for row in rows if row.status == "skipped"]
    if not (check := check_sanity(sample, languages, len(rows) - len(reasons), len(rows))):
        return None
    if check.verdict == "failed":
        return _create_assessment("broken", check.reason)
    return _create_assessment("inconclusive", check.reason + (f" (skipped: {reasons[0]})" if reasons else ""))


def assess_system(tests: Tests) -> Assessment:
    bounds = {name: (test["interval"] or [0])[0] for name, test in tests.items() if not _is_exempt(test)}
    weaknesses = sorted((name for name in bounds if bounds[name] > WEAKNESS_RATE), key=lambda name: -bounds[name])
    error_count, row_count = sum(t["error_count"] for t in tests.values()), sum(t["row_count"] for t in tests.values())
    if fails_on_clean_text(tests):
        reason = f"it fails on most unedited sentences ({format_errors(tests['clean'])})"
        return _create_assessment("weak", reason, list(dict.fromkeys(["clean", *weaknesses])))
    if weaknesses:
        phrases = [f"{tests[name]['description']} ({format_errors(tests[name])})" for name in weaknesses]
        reason = f"it fails on {join_phrases(phrases, LISTED_TEST_COUNT, 'other input type')}"
        return _create_assessment("weak", reason, weaknesses)
    if error_count:
        reason = f"{error_count} of {row_count} inputs have a critical error, and no test shows a systematic weakness"
        return _create_assessment("errors", reason)
    return _create_assessment("no_errors", f"none of {row_count} inputs has a critical error")


def evaluate_gates(
    assessment: Assessment,
    tests: Tests,
    baseline: BaselineSummary | None,
    config: AuditGateConfig,
    *,
    is_sampling: bool,
) -> Gate | None:
    """``is_sampling`` is true if the output of the system or of its baseline varies."""
    if not config.is_enabled:
        return None
    if (status := assessment["status"]) in UNJUDGED_STATUSES:
        return create_gate([Check("failed" if status == "broken" else "inconclusive", assessment["reason"])], config)
    checks = list(check_limits(tests, config, [name for name, test in tests.items() if _is_exempt(test)]))
    if baseline:
        checks.append(check_regression(baseline, "the baseline", config.max_new_errors, is_sampling=is_sampling))
        count = baseline["comparisons"]["clean"]["row_count"] if "clean" in baseline["comparisons"] else 0
        least_p_value = len(baseline["comparisons"]) * compute_sign_test(count, 0)
        if 2 * count < baseline["sentence_count"]:
            reason = f"only {count} of the baseline's {baseline['sentence_count']} sentences could be translated"
            checks.append(Check("inconclusive", reason))
        elif least_p_value >= SIGNIFICANCE_LEVEL and config.max_new_errors is None:
            reason = f"the baseline's {count} sentences are too few to show a significant regression"
            checks.append(Check("inconclusive", reason))
    return create_gate(checks or [Check("inconclusive", "no test has a limit")], config)


def get_exit_status(assessment: Assessment, gate: Gate | None) -> int:
    return EXIT_STATUSES[gate["verdict"]] if gate else 2 * (assessment["status"] in UNJUDGED_STATUSES)


def _is_exempt(test: TestSummary) -> bool:
    """The rate of a search depends on its budget, and that of a few inputs says little."""
    return test["kind"] == "search" or test["row_count"] < MIN_TESTED_ROWS


def _create_assessment(status: Status, reason: str, weaknesses: Sequence[str] = ()) -> Assessment:
    return {"status": status, "reason": reason, "weaknesses": list(weaknesses)}
