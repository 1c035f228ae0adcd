"""The assessment of a system, which every audit has, and the verdict of the gates that were requested."""

from collections.abc import Mapping, Sequence
from typing import Any

from textattack_nmt.audit.plan import CLEAN
from textattack_nmt.audit.regression import OVERALL
from textattack_nmt.core.config.audit import AuditGateConfig
from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.metrics.gate import FAILED, INCONCLUSIVE, MIN_TESTED_ROWS, PASSED, find_coverage_gap
from textattack_nmt.metrics.sanity import SAMPLE_SIZE, find_malfunction
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, compute_sign_test
from textattack_nmt.report.audit_tables import fails_on_clean_text, format_count, format_main_type, join_phrases

BROKEN, WEAK, ERRORS, NO_ERRORS = "broken", "weak", "errors", "no_errors"
# A test shows a weakness if the 95% interval of its error rate lies above this percentage.
WEAKNESS_RATE = 10
LISTED_TEST_COUNT = 3

type Record = dict[str, Any]
type Tests = Mapping[str, Record]


def check_clean_rows(rows: Sequence[Row], languages: LanguagePair) -> Record | None:
    """Return the assessment of a system on which further tests would mean nothing, or None."""
    translated_rows = [row for row in rows if row.status != "skipped"]
    sample = translated_rows[:SAMPLE_SIZE]
    sources, translations = [row.source for row in sample], [row.translation or "" for row in sample]
    if 2 * (empty_count := sum(not text.strip() for text in translations)) > len(sample):
        return _create_assessment(BROKEN, f"{empty_count} of {len(sample)} translations are empty")
    references = [row.reference or "" for row in sample if row.references]
    if find_coverage_gap(len(translated_rows), len(rows)):
        skip_reason = next((f" ({row.reason})" for row in rows if row.status == "skipped"), "")
        reason = (
            f"{len(translated_rows)} of {len(rows)} distinct sentences could be translated{skip_reason}; "
            f"an audit needs half, and at least {MIN_TESTED_ROWS}"
        )
        return _create_assessment(INCONCLUSIVE, reason)
    if malfunction := find_malfunction(sources, translations, references, languages):
        return _create_assessment(BROKEN, malfunction)
    return None


def assess_system(tests: Tests) -> Record:
    weaknesses = [name for name, test in _rank_tests(tests) if test["interval"][0] > WEAKNESS_RATE]
    error_count, row_count = (sum(test[key] for test in tests.values()) for key in ("error_count", "row_count"))
    if fails_on_clean_text(tests):
        reason = f"it fails on most unedited sentences ({_format_errors(tests[CLEAN])})"
        return _create_assessment(WEAK, reason, list(dict.fromkeys([CLEAN, *weaknesses])))
    if weaknesses:
        phrases = [f"{tests[name]['description']} ({_format_errors(tests[name])})" for name in weaknesses]
        return _create_assessment(
            WEAK, f"it fails on {join_phrases(phrases, LISTED_TEST_COUNT, 'other input type')}", weaknesses
        )
    if error_count:
        reason = f"{error_count} of {row_count} inputs have a critical error, and no test shows a systematic weakness"
        return _create_assessment(ERRORS, reason)
    return _create_assessment(NO_ERRORS, f"none of {row_count} inputs has a critical error")


def evaluate_gates(assessment: Record, tests: Tests, baseline: Record | None, config: AuditGateConfig) -> Record | None:
    """Return the verdict of the gates in ``config``, with the reason of each failed test, or None if there is none."""
    if config.max_error_rate is None and config.baseline is None:
        return None
    results: list[tuple[str, str, dict[str, str]]] = []
    if assessment["status"] in (BROKEN, INCONCLUSIVE):
        results.append((FAILED if assessment["status"] == BROKEN else INCONCLUSIVE, assessment["reason"], {}))
    elif config.max_error_rate is not None:
        results.append(_check_error_rates(tests, config.max_error_rate))
    if baseline:
        results.append(_check_regressions(baseline))
    verdict = min((verdict for verdict, *_ in results), key=[FAILED, INCONCLUSIVE, PASSED].index)
    return {
        "verdict": verdict,
        "reason": "; ".join(reason for each, reason, _ in results if each == verdict),
        "max_error_rate": config.max_error_rate,
        "failures": [{"test": name, "reason": text} for *_, failures in results for name, text in failures.items()],
    }


def get_exit_status(assessment: Record, gate: Record | None) -> int:
    if gate:
        return [PASSED, FAILED, INCONCLUSIVE].index(gate["verdict"])
    return 2 if assessment["status"] in (BROKEN, INCONCLUSIVE) else 0


def _create_assessment(status: str, reason: str, weaknesses: Sequence[str] = ()) -> Record:
    return {"status": status, "reason": reason, "weaknesses": list(weaknesses)}


def _rank_tests(tests: Tests) -> list[tuple[str, Record]]:
    """Return the tests that can be judged, worst first. The search's rate depends on its budget, so it is exempt."""
    judged = (item for item in tests.items() if item[1]["kind"] != "search" and item[1]["row_count"] >= MIN_TESTED_ROWS)
    return sorted(judged, key=lambda item: -item[1]["interval"][0])


def _format_errors(test: Record) -> str:
    return f"{test['error_count']} of {test['row_count']}, {format_main_type(test)}"


def _check_error_rates(tests: Tests, limit: float) -> tuple[str, str, dict[str, str]]:
    ranked_tests = _rank_tests(tests)
    failed_tests = {name: test for name, test in ranked_tests if test["error_rate"] > limit}
    if not failed_tests:
        highest_rate = max(test["error_rate"] for _, test in ranked_tests)
        reason = f"the highest error rate of {format_count(len(ranked_tests), 'test')} is {highest_rate:.1f}%"
        return PASSED, f"{reason}, and the limit is {limit:g}%", {}
    phrases = [f"{name} ({test['error_rate']:.1f}%, {format_main_type(test)})" for name, test in failed_tests.items()]
    failures = {
        name: f"the error rate is {test['error_rate']:.1f}% ({_format_errors(test)}), and the limit is {limit:g}%"
        for name, test in failed_tests.items()
    }
    return (
        FAILED,
        f"the error rate exceeds {limit:g}% in {join_phrases(phrases, LISTED_TEST_COUNT, 'other test')}",
        failures,
    )


def _check_regressions(baseline: Record) -> tuple[str, str, dict[str, str]]:
    comparisons = baseline["comparisons"]
    # The overall comparison names no cause, so it comes last.
    ranked = sorted(comparisons.items(), key=lambda item: (item[0] == OVERALL, item[1]["p"]))
    counts = {
        name: f"{item['worse_count']} worse, {item['better_count']} better, p = {item['p']:.2g}"
        for name, item in ranked
        if item["is_regression"]
    }
    if counts:
        listed = join_phrases([f"{name} ({text})" for name, text in counts.items()], LISTED_TEST_COUNT, "other test")
        failures = {name: f"a regression from the baseline ({text})" for name, text in counts.items()}
        return FAILED, f"a regression from the baseline in {listed}", failures
    sentence_count = comparisons.get(OVERALL, {}).get("row_count", 0)
    if 2 * sentence_count < baseline["sentence_count"]:
        return (
            INCONCLUSIVE,
            f"only {sentence_count} of the baseline's {baseline['sentence_count']} sentences could be translated",
            {},
        )
    if len(comparisons) * compute_sign_test(sentence_count, 0) >= SIGNIFICANCE_LEVEL:
        return (
            INCONCLUSIVE,
            f"the baseline's {sentence_count} sentences are too few to show a significant regression",
            {},
        )
    changes = [change["change"] for change in baseline["changes"]]
    summary = f"{format_count(changes.count('new'), 'new error')}, {changes.count('fixed')} fixed"
    return PASSED, f"no significant regression from the baseline ({summary})", {}
