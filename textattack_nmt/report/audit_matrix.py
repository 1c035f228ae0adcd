"""The report of an audit of several target languages: one verdict, and a matrix of tests by language."""

from pathlib import Path

from textattack_nmt.core.summaries import AuditSummary, MultilingualSummary, TestSummary
from textattack_nmt.report.audit_markdown import escape_markdown, format_markdown_table
from textattack_nmt.report.audit_tables import ASSESSMENTS, format_verdicts, group_findings
from textattack_nmt.report.audit_text import format_finding, reveal_characters, wrap_text
from textattack_nmt.report.page import write_report
from textattack_nmt.report.run import format_coverage, format_gate_verdict
from textattack_nmt.report.tables import Table

LANGUAGE_DIRECTORY = "languages"


def format_matrix_verdicts(summary: MultilingualSummary) -> list[str]:
    """Return the headline, what was not judged, and each language's own headline."""
    gate, assessment, audits = summary["gate"], summary["assessment"], summary["audits"]
    tags_by_line: dict[str, list[str]] = {}
    for tag, audit in audits.items():
        for line in format_coverage(audit):
            tags_by_line.setdefault(line, []).append(tag)
    return [
        format_gate_verdict(gate) if gate else f"{ASSESSMENTS[assessment['status']]}: {assessment['reason']}.",
        *(line if len(tags) == len(audits) else f"{', '.join(tags)}: {line}" for line, tags in tags_by_line.items()),
        *(f"{tag}: {format_verdicts(audit)[0]}" for tag, audit in audits.items()),
    ]


def _get_failed_tests(audit: AuditSummary) -> list[str]:
    gate = audit["gate"]
    return [failure["test"] for failure in gate["failures"]] if gate else audit["assessment"]["weaknesses"]


def _format_cell(audit: AuditSummary, name: str) -> str:
    test: TestSummary | None = audit["tests"].get(name)
    if not (test and test["row_count"]):
        return "not tested"
    return f"{test['error_count']}/{test['row_count']}" + " !" * (name in _get_failed_tests(audit))


def create_matrix(summary: MultilingualSummary) -> Table:
    audits = summary["audits"].values()
    names = dict.fromkeys(name for audit in audits for name, test in audit["tests"].items() if test["row_count"])
    rows = [[name, *(_format_cell(audit, name) for audit in audits)] for name in names]
    if any("clean_chrf" in audit for audit in audits):
        rows.insert(0, ["clean chrF", *(f"{a['clean_chrf']:.1f}" if "clean_chrf" in a else "n/a" for a in audits)])
    note = f"Inputs with a critical error, of those tested. ! marks {'a failure' if summary['gate'] else 'a weakness'}."
    return Table("", ["Test", *summary["audits"]], rows, note)


def format_matrix(summary: MultilingualSummary) -> str:
    examples = [
        f"{tag}, {name}:\n{format_finding(findings[0])}"
        for tag, audit in summary["audits"].items()
        for name, findings in list(group_findings(audit).items())[:1]
    ]
    verdicts = "\n".join(wrap_text(reveal_characters(line)) for line in format_matrix_verdicts(summary))
    return "\n\n".join([verdicts, str(create_matrix(summary)), *examples])


def format_matrix_markdown(summary: MultilingualSummary) -> str:
    headline, *verdicts = map(escape_markdown, format_matrix_verdicts(summary))
    blocks = ["### Translation audit", f"**{headline}**", *verdicts, format_markdown_table(create_matrix(summary))]
    return "\n\n".join(blocks) + "\n"


def write_matrix_report(output_directory: Path, summary: MultilingualSummary) -> None:
    write_report(
        output_directory,
        title=f"Audit of {len(summary['audits'])} target languages",
        verdicts=format_matrix_verdicts(summary),
        tables=[],
        settings=summary["versions"],
        template="matrix.html",
        audit=summary,
        matrix=create_matrix(summary),
        language_directory=LANGUAGE_DIRECTORY,
    )
