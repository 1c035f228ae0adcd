"""The verdicts, tables and examples that every rendering of ``audit.json`` shares."""

from collections.abc import Mapping, Sequence
from typing import Any

from textattack_nmt.core.phrases import format_count, join_phrases
from textattack_nmt.core.summaries import TestSummary
from textattack_nmt.metrics.error_rates import count_error_types
from textattack_nmt.metrics.gate import MAX_CLEAN_ERROR_RATE
from textattack_nmt.report.run import format_coverage, format_gate_verdict
from textattack_nmt.report.tables import Summary, Table, format_value

ASSESSMENTS = {
    "broken": "Not translating",
    "inconclusive": "Too little was tested to judge",
    "weak": "Not ready to ship",
    "errors": "Review before shipping",
    "no_errors": "No errors found",
}
COMPARISONS = {
    "overall": "overall (by sentence)",
    "search": "search (stored inputs)",
}
LISTED_TYPE_COUNT, LISTED_NAME_COUNT = 3, 5

type Record = Mapping[str, Any]


def fails_on_clean_text(tests: Mapping[str, Record]) -> bool:
    """Whether so many clean translations have an error that few errors of the other tests can be new."""
    return bool(tests["clean"]["error_count"] > tests["clean"]["row_count"] * MAX_CLEAN_ERROR_RATE / 100)


def rank_causes(tests: Mapping[str, Record], leading_names: Sequence[str] = ()) -> list[str]:
    """Return the tests with errors: those in ``leading_names`` first, and each group by its number of errors."""
    names = [name for name, test in tests.items() if test["error_count"]]
    return sorted(names, key=lambda name: (name not in leading_names, -tests[name]["error_count"]))


def group_findings(summary: Summary) -> dict[str, list[Record]]:
    """Map each cause to its findings that are not accepted. The smallest of each error type come first."""
    failed_names = [failure["test"] for failure in summary["gate"]["failures"]] if summary["gate"] else []
    groups = {}
    for name in rank_causes(summary["tests"], failed_names or summary["assessment"]["weaknesses"]):
        findings = [finding for finding in summary["findings"] if finding["test"] == name and not finding["accepted"]]
        smallest = (
            next(finding for finding in findings if any(error["type"] == error_type for error in finding["errors"]))
            for error_type in count_error_types(summary["tests"][name])
        )
        groups[name] = list({finding["id"]: finding for finding in (*smallest, *findings)}.values())
    return groups


def format_verdicts(summary: Summary) -> list[str]:
    """Return the headline, which is the gate's verdict if there is one, and then the other conclusions."""
    assessment, gate = summary["assessment"], summary["gate"]
    label, status = ASSESSMENTS[assessment["status"]], assessment["status"]
    reason, differences = assessment["reason"], (summary["baseline"] or {}).get("differences")
    if status == "no_errors" and "judge" not in summary.get("detectors", {}):
        reason += " of the types that were checked"
    is_repeated = not gate or status in ("broken", "inconclusive") or (gate["failures"] and not summary["baseline"])
    return [
        format_gate_verdict(gate) if gate else f"{label}: {reason}.",
        *([] if is_repeated else [f"In absolute terms, {reason}."]),
        *([f"Clean chrF against the references: {summary['clean_chrf']:.1f}."] if "clean_chrf" in summary else []),
        *format_coverage(summary),
        *([f"Settings that differ from the baseline's: {'; '.join(differences)}."] if differences else []),
    ]


def format_guard_effect(test: TestSummary) -> str | None:
    """Return how many of the errors of ``test`` remain behind the guard, or None if it was not tried."""
    if not (guard := test.get("guard")):
        return None
    is_complete = guard["row_count"] == test["error_count"]
    return f"{guard['error_count']}" if is_complete else f"{guard['error_count']} of the first {guard['row_count']}"


def format_guard_effects(summary: Summary) -> dict[str, str]:
    return {name: effect for name, test in summary["tests"].items() if (effect := format_guard_effect(test))}


def format_scope(summary: Summary) -> str:
    tests, sentences = [test for test in summary["tests"].values() if test["row_count"]], summary["input"]
    scope = format_count(sentences["sentence_count"], "sentence")
    if not sentences["is_complete"]:
        scope += f" of the {sentences['row_count']:,} in the input (--effort takes more)"
    input_count = sum(test["row_count"] for test in tests)
    return f"{format_count(len(tests), 'test')} with {format_count(input_count, 'input')} made from {scope}"


def format_notes(summary: Summary) -> list[str]:
    tests = summary["tests"]
    notes = ["Brackets are 95% intervals. After clean, a test counts only errors that the clean translation lacks."]
    if fails_on_clean_text(tests) and summary["assessment"]["status"] == "weak":
        notes.append("Most clean translations already have an error, so a low rate in another test means little.")
    if summary["victim_samples"]:
        notes.append("The system's output varies, so rates exclude the errors that a second clean translation adds.")
    if skipped_count := summary["input"]["sentence_count"] - tests["clean"]["row_count"]:
        notes.append(f"Skipped: {format_count(skipped_count, 'sentence')} above the length limit.")
    if accepted_count := sum(test["accepted_count"] for test in tests.values()):
        notes.append(f"Not counted: {format_count(accepted_count, 'accepted finding')}.")
    names_by_reason: dict[str, list[str]] = {}
    for name, test in tests.items():
        if test["skip_reason"]:
            names_by_reason.setdefault(test["skip_reason"], []).append(name)
    for reason, names in names_by_reason.items():
        notes.append(f"Not tested: {join_phrases(names, LISTED_NAME_COUNT, 'other test')} ({reason}).")
    return notes


def sort_tests(summary: Summary) -> dict[str, TestSummary]:
    """Return the tests that ran: ``clean``, then the others by falling error rate, and the search last."""
    tests = [(name, test) for name, test in summary["tests"].items() if test["row_count"]]
    return dict(sorted(tests, key=lambda t: ({"clean": 0, "search": 2}.get(t[1]["kind"], 1), -t[1]["error_rate"])))


def format_rate(estimate: Record) -> str:
    return format_value(estimate["error_rate"], estimate["interval"], 0)


def _format_error_types(test: TestSummary) -> str:
    counts = [f"{count} {error_type}" for error_type, count in count_error_types(test).items()]
    text = ", ".join(counts[:LISTED_TYPE_COUNT]) + ", …" * (len(counts) > LISTED_TYPE_COUNT)
    leak_count = (rate := test["types"]["leaked_noise"]) and rate["error_count"]
    return f"{text} (not critical: {leak_count} copied a typo)".strip() if leak_count else text


def create_test_table(summary: Summary) -> Table:
    effects = format_guard_effects(summary)
    rows = [
        [
            name,
            f"{test['error_count']}/{test['row_count']}",
            format_rate(test),
            *[effects.get(name, "")] * bool(effects),
            _format_error_types(test),
        ]
        for name, test in sort_tests(summary).items()
    ]
    header = ["Test", "Errors", "Rate, %", *["With --guard"] * bool(effects), "Error types"]
    return Table("", header, rows, "\n".join(format_notes(summary)))


def create_baseline_table(baseline: Record, *, changed_only: bool = False) -> Table:
    comparisons = sorted(baseline["comparisons"].items(), key=lambda item: (item[1]["p"], -item[1]["worse_count"]))
    rows = [
        [
            COMPARISONS.get(name, name),
            *(
                "" if item[key] is None else str(item[key])
                for key in ("row_count", "previous_error_count", "error_count")
            ),
            str(item["worse_count"]),
            str(item["better_count"]),
            f"{item['p']:.2g}" + " regression" * item["is_regression"],
        ]
        for name, item in comparisons
        if item["worse_count"] or item["better_count"] or name == "overall" or not changed_only
    ]
    note = "Both systems translated the baseline's inputs. p is corrected for multiple comparisons."
    if "reference_chrf" not in baseline["comparisons"]:
        note += " No sentence has a reference, so a loss of fluency is not detected."
    if omitted_count := len(comparisons) - len(rows):
        note += f" No change in {format_count(omitted_count, 'other test')}."
    return Table(
        "", ["Against the baseline", "Inputs", "Errors before", "Errors now", "Worse", "Better", "p"], rows, note
    )
