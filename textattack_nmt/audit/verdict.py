"""The assessment of a system, which every audit has, and the checks of the gates that were requested."""

from collections.abc import Mapping, Sequence

from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.phrases import format_count, join_phrases
from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.core.summaries import (
    Assessment,
    AuditSummary,
    BaselineSummary,
    Gate,
    MultilingualSummary,
    Status,
    TestSummary,
)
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
from textattack_nmt.report.audit_tables import ASSESSMENTS, fails_on_clean_text
from textattack_nmt.storage.output_directory import FORMAT_VERSION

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
    if 2 * (unjudged_count := sum(test.get("unjudged_count", 0) for test in tests.values())) > row_count:
        return _create_assessment(
            "inconclusive", f"the judge gave no verdict on {unjudged_count} of {row_count} inputs"
        )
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
    comparison_count: int,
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
        least_p_value = comparison_count * compute_sign_test(count, 0)
        if 2 * count < baseline["sentence_count"]:
            reason = f"only {count} of the baseline's {baseline['sentence_count']} sentences could be translated"
            checks.append(Check("inconclusive", reason))
        elif least_p_value >= SIGNIFICANCE_LEVEL and config.max_new_errors is None:
            reason = f"the baseline's {count} sentences are too few to show a significant regression"
            checks.append(Check("inconclusive", reason))
    return create_gate(checks or [Check("inconclusive", "no test has a limit")], config)


def combine_audits(audits: Mapping[str, AuditSummary]) -> MultilingualSummary:
    """The worst language decides the assessment and the gate."""
    statuses = {tag: audit["assessment"]["status"] for tag, audit in audits.items()}
    status = min(statuses.values(), key=list(ASSESSMENTS).index)
    assessment = _create_assessment(
        status,
        f"this holds for {join_phrases([tag for tag in statuses if statuses[tag] == status])}",
        [f"{tag}/{name}" for tag, audit in audits.items() for name in audit["assessment"]["weaknesses"]],
    )
    gates, gate = {tag: audit["gate"] for tag, audit in audits.items() if audit["gate"]}, None
    if gates:
        verdict = min((item["verdict"] for item in gates.values()), key=list(EXIT_STATUSES).index)
        tags = [tag for tag, item in gates.items() if item["verdict"] == verdict]
        gate = Gate(
            verdict=verdict,
            reason=f"in {join_phrases(tags)}, of {format_count(len(audits), 'target language')}",
            max_error_rate=gates[tags[0]]["max_error_rate"],
            failures=[{**f, "test": f"{tag}/{f['test']}"} for tag, item in gates.items() for f in item["failures"]],
        )
    return {
        "format_version": FORMAT_VERSION,
        "exit_status": get_exit_status(assessment, gate),
        "assessment": assessment,
        "gate": gate,
        "audits": dict(audits),
        "versions": next(iter(audits.values()))["versions"],
    }


def get_exit_status(assessment: Assessment, gate: Gate | None) -> int:
    return EXIT_STATUSES[gate["verdict"]] if gate else 2 * (assessment["status"] in UNJUDGED_STATUSES)


def _is_exempt(test: TestSummary) -> bool:
    """The rate of a search depends on its budget, and that of a few inputs says little."""
    return test["kind"] == "search" or test["row_count"] < MIN_TESTED_ROWS


def _create_assessment(status: Status, reason: str, weaknesses: Sequence[str] = ()) -> Assessment:
    return {"status": status, "reason": reason, "weaknesses": list(weaknesses)}
