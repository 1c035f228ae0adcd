"""The release gate of every command: a verdict and its reason, from the checks that the limits ask for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.config.detection import ERROR_TYPES
from textattack_nmt.core.config.gate import ErrorGateConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.phrases import format_count, join_phrases
from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.core.summaries import ErrorRates, Gate, Regression, ResultSummary, Verdict
from textattack_nmt.metrics.error_rates import CRITICAL, format_errors, format_main_type, get_error_rates
from textattack_nmt.metrics.sanity import find_sanity_failure
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, compute_sign_test

# In order of precedence.
EXIT_STATUSES: dict[Verdict, int] = {"failed": 1, "inconclusive": 2, "passed": 0}
MIN_TESTED_ROWS = 3
LISTED_TEST_COUNT = 3
# Below this clean BLEU, a relative drop measures nothing.
MIN_CLEAN_BLEU = 1.0
# The percentage of clean translations with a critical error above which few errors can be new.
MAX_CLEAN_ERROR_RATE = 50


class Check(NamedTuple):
    """``failures`` maps each test that fails the check to its own reason."""

    verdict: Verdict
    reason: str
    failures: Mapping[str, str] = {}


def create_gate(checks: Sequence[Check], config: ErrorGateConfig) -> Gate:
    verdict = min((check.verdict for check in checks), key=list(EXIT_STATUSES).index)
    return {
        "verdict": verdict,
        "reason": "; ".join(check.reason for check in checks if check.verdict == verdict),
        "fail_over": getattr(config, "fail_over", None),
        "max_error_rate": config.max_error_rate,
        "failures": [{"test": name, "reason": text} for check in checks for name, text in check.failures.items()],
    }


def validate_limits(config: ErrorGateConfig, error_types: Collection[str], test_names: Collection[str] = ()) -> None:
    """Raise ``InputError`` for a limit on a type or test that does not exist, which could never fail."""
    for option, names in (("max_type_rate", {*ERROR_TYPES, *error_types}), ("max_test_rate", test_names)):
        if unknown_names := config.parse_limits(option).keys() - names:
            raise InputError(f"{format_flag(option)} takes {', '.join(sorted(names))}; got {min(unknown_names)!r}")


def check_sanity(sample: Sequence[Row], languages: LanguagePair, tested_count: int, row_count: int) -> Check | None:
    """Return why limits would mean nothing for the ``sample`` of ``tested_count`` of ``row_count`` rows, or None."""
    if len(sample) >= MIN_TESTED_ROWS and (reason := find_sanity_failure(sample, languages)):
        return Check("failed", reason)
    if tested_count < MIN_TESTED_ROWS or 2 * tested_count < row_count:
        reason = f"only {tested_count} of {row_count} rows were tested; a verdict needs half, and at least "
        return Check("inconclusive", f"{reason}{MIN_TESTED_ROWS}")
    return None


def check_limits(
    tests: Mapping[str, ErrorRates], config: ErrorGateConfig, exempt_names: Collection[str] = ()
) -> Iterator[Check]:
    """Check each limit on a rate. The tests in ``exempt_names`` are held only to a limit of their own."""
    test_limits = config.parse_limits("max_test_rate")
    judged = {name: test for name, test in tests.items() if name not in exempt_names}
    if config.max_error_rate is not None and judged.keys() - test_limits.keys():
        yield _check_rate({n: test for n, test in judged.items() if n not in test_limits}, config.max_error_rate)
    for name, limit in test_limits.items():
        yield _check_rate({name: tests[name]}, limit)
    for error_type, limit in config.parse_limits("max_type_rate").items():
        yield _check_rate(judged, limit, error_type)


def _check_rate(tests: Mapping[str, ErrorRates], limit: float, error_type: str | None = None) -> Check:
    estimates = {name: test["types"].get(error_type) if error_type else test for name, test in tests.items()}
    rates = {name: item["error_rate"] for name, item in estimates.items() if item and item["error_rate"] is not None}
    noun, suffix = f"{error_type or ''} error rate".strip(), f", and the limit is {limit:g}%"
    if not rates:
        return Check("inconclusive", f"{error_type or join_phrases(list(tests))} has a limit, but was not judged")
    failed = sorted((name for name in rates if rates[name] > limit), key=lambda name: -rates[name])
    if not failed:
        for name, rate in rates.items():
            if (count := tests[name].get("unjudged_count")) and rate + 100 * count / tests[name]["row_count"] > limit:
                return _create_unjudged_check(count, f"the {noun} of {name} may exceed {limit:g}%")
        scope = f"highest {noun} of {len(rates)} tests" if len(rates) > 1 else f"{noun} of {min(rates)}"
        return Check("passed", f"the {scope} is {max(rates.values()):.1f}%{suffix}")
    phrases = [f"{n} ({rates[n]:.1f}%{'' if error_type else ', ' + format_main_type(tests[n])})" for n in failed]
    reason = f"the {noun} exceeds {limit:g}% in {join_phrases(phrases, LISTED_TEST_COUNT, 'other test')}"
    details = {name: "" if error_type else f" ({format_errors(tests[name])})" for name in failed}
    return Check("failed", reason, {n: f"the {noun} is {rates[n]:.1f}%{details[n]}{suffix}" for n in failed})


def _create_unjudged_check(unjudged_count: int, outcome: str) -> Check:
    """A limit that holds only if the rows without a verdict have no error is not passed."""
    return Check("inconclusive", f"the judge gave no verdict on {format_count(unjudged_count, 'row')}, so {outcome}")


def check_new_errors(error_count: int, unjudged_count: int, limit: int) -> Check:
    if error_count <= limit < error_count + unjudged_count:
        return _create_unjudged_check(unjudged_count, f"more than {limit} may have a new critical error")
    reason = f"{error_count} of the rows have a new critical error, and the limit is {limit}"
    return Check("failed" if error_count > limit else "passed", reason)


def check_regression(regression: Regression, label: str, max_new_errors: int | None, *, is_sampling: bool) -> Check:
    """Compare with the system that ``label`` names. ``is_sampling`` is true if the output of either system varies."""
    counts, failures = regression["counts"], {}
    # The overall comparison names no cause, so it comes last.
    for name, item in sorted(regression["comparisons"].items(), key=lambda item: (item[0] == "overall", item[1]["p"])):
        if item["is_regression"]:
            failures[name] = f"{item['worse_count']} worse, {item['better_count']} better, p = {item['p']:.2g}"
    before, after = counts["previous_rule_error_count"], counts["rule_error_count"]
    if max_new_errors is None and after > before and not is_sampling:
        failures.setdefault("clean", f"{format_count(after, 'rule error')}, against {before} before")
    changes = (
        f"{counts['changed_output_count']:,} of {counts['input_count']:,} outputs changed: "
        f"{format_count(counts['new_error_count'], 'new error')}, {counts['fixed_error_count']} fixed"
    )
    if failures:
        listed = join_phrases([f"{name} ({text})" for name, text in failures.items()], LISTED_TEST_COUNT, "other test")
        details = {name: f"a regression from {label} ({text})" for name, text in failures.items()}
        return Check("failed", f"a regression from {label} in {listed}; {changes}", details)
    if max_new_errors is not None and counts["new_error_count"] > max_new_errors:
        return Check("failed", f"more new errors since {label} than the limit of {max_new_errors} ({changes})")
    comparisons = [item for item in regression["comparisons"].values() if item.get("unjudged_count")]
    unjudged_count = sum(item["unjudged_count"] for item in comparisons)
    p_values = (compute_sign_test(c["worse_count"] + c["unjudged_count"], c["better_count"]) for c in comparisons)
    may_exceed_limit = max_new_errors is not None and counts["new_error_count"] + unjudged_count > max_new_errors
    if may_exceed_limit or any(p_value < SIGNIFICANCE_LEVEL for p_value in p_values):
        return _create_unjudged_check(unjudged_count, f"a regression from {label} cannot be ruled out ({changes})")
    return Check("passed", f"no significant regression from {label} ({changes})")


def evaluate_gate(
    summary: ResultSummary, sample: Sequence[Row], languages: LanguagePair, config: ErrorGateConfig
) -> Gate | None:
    """Judge the ``summary`` of a results directory and a ``sample`` of its rows. Return None without a limit."""
    if not config.is_enabled:
        return None
    counts, is_attack = summary["rows"], "adversarial" in summary
    if is_attack and not any((row.translation or "").strip() for row in sample):
        return create_gate([Check("inconclusive", "no sentence was translated")], config)
    tested_count = counts["tested" if is_attack else "checked"]
    row_count = counts["total"] - counts["empty"] - counts.get("untranslated", 0)
    checks = list(filter(None, [check_sanity(sample, languages, tested_count, row_count)]))
    max_new_errors, fail_over = (getattr(config, name, None) for name in ("max_new_errors", "fail_over"))
    if replay := summary.get("replay"):
        is_sampling = summary["victim_samples"] or summary["settings"]["saved_victim_samples"]
        checks.append(check_regression(replay, "the stored system", max_new_errors, is_sampling=is_sampling))  # type: ignore[arg-type]
    if any(check.verdict != "passed" for check in checks):
        return create_gate(checks, config)
    if "errors" in summary:
        checks += _check_errors(summary, config, None if replay else max_new_errors)
    if 2 * (unjudged_count := sum(summary.get("unjudged_rows", {}).values())) > tested_count:
        checks.append(_create_unjudged_check(unjudged_count, "fewer than half of the rows were judged"))
    return create_gate([*checks, *([] if fail_over is None else [_check_bleu_drop(summary, fail_over)])], config)


def _check_errors(summary: ResultSummary, config: ErrorGateConfig, max_new_errors: int | None) -> list[Check]:
    if "new_errors" not in summary:
        return list(check_limits({"the translations": get_error_rates(summary, "errors")}, config))
    rates = get_error_rates(summary, "new_errors")
    checks = list(check_limits({"the attacked rows": rates}, config))
    if max_new_errors is not None:
        checks.append(check_new_errors(rates["error_count"], rates["unjudged_count"], max_new_errors))
    clean_rate = summary["errors"][CRITICAL] or 0
    if checks and clean_rate > max(config.max_error_rate or 0, MAX_CLEAN_ERROR_RATE):
        return [Check("failed", f"{clean_rate:.1f}% of the clean translations have a critical error")]
    return checks


def _check_bleu_drop(summary: Mapping[str, Any], limit: float) -> Check:
    drop, clean_bleu = summary["damage"]["bleu_drop"], summary["clean"]["bleu"]
    if drop is None or clean_bleu < MIN_CLEAN_BLEU:
        return Check("inconclusive", f"the clean BLEU is {clean_bleu or 0:.2f}, too low to measure a drop")
    reason = f"BLEU drops {drop:.2f}%, and the limit is {limit:g}%"
    if drop > limit and summary["victim_samples"] and summary["intervals"]["damage.bleu_drop"][0] <= 0:
        return Check(
            "inconclusive", f"{reason}, but the drop is within the victim's own variation; test more sentences"
        )
    return Check("failed" if drop > limit else "passed", reason)
