"""An audit's ``report.html``. It needs no script."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import bidirectional

from textattack_nmt.core.records import Span
from textattack_nmt.report import audit_tables
from textattack_nmt.report.audit_tables import Record
from textattack_nmt.report.audit_text import describe_lookalikes, reveal_characters
from textattack_nmt.report.findings import get_input_spans
from textattack_nmt.report.page import write_report
from textattack_nmt.report.tables import Summary

# For each cause: the findings that are open at first, and those in the page.
OPEN_FINDING_COUNT, MAX_FINDING_COUNT = 2, 50
MAX_TEXT_LENGTH = 1500


class Segment(NamedTuple):
    text: str
    is_edited: bool
    is_marked: bool


class Line(NamedTuple):
    """One labelled text of a finding. ``side`` is a key of the summary's ``languages``."""

    label: str
    side: str
    segments: list[Segment]

    @property
    def direction(self) -> str:
        """Follow most letters. ``dir="auto"`` follows the first one, which an added name or tag may supply."""
        classes = Counter(bidirectional(character) for segment in self.segments for character in segment.text)
        return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"


def split_segments(
    text: str, edited_spans: Iterable[Span] = (), marked_spans: Iterable[Span | None] = ()
) -> list[Segment]:
    edited, marked = ({i for span in spans if span for i in range(*span)} for spans in (edited_spans, marked_spans))
    text = text if len(text) <= MAX_TEXT_LENGTH else text[:MAX_TEXT_LENGTH] + "…"
    runs = groupby(enumerate(text), lambda item: (item[0] in edited, item[0] in marked))
    return [Segment(reveal_characters("".join(character for _, character in run)), *flags) for flags, run in runs]


def create_lines(finding: Record) -> list[Line]:
    """Lay out an item of ``findings`` or of the baseline's ``changes``."""
    source_spans, target_spans = ([error[key] for error in finding["errors"]] for key in ("source_span", "target_span"))
    if "change" in finding:
        previous_spans, spans = ([], target_spans) if finding["change"] == "new" else (target_spans, [])
        return [
            Line("Input", "source", split_segments(finding["input"])),
            Line("Baseline", "target", split_segments(finding["previous_translation"], (), previous_spans)),
            Line("This system", "target", split_segments(finding["translation"], (), spans)),
        ]
    edited_spans, input_spans = get_input_spans(finding)
    lines = [
        Line("Input", "source", split_segments(finding["input"], edited_spans, input_spans)),
        Line("Translation", "target", split_segments(finding["translation"], (), target_spans)),
    ]
    if finding["edits"]:
        clean_spans = source_spans if finding["intended_source"] == finding["source"] else []
        lines.append(Line("Unedited input", "source", split_segments(finding["source"], (), clean_spans)))
        lines.append(Line("Its translation", "target", split_segments(finding["clean_translation"])))
    return lines


def select_error_types(tests: Sequence[Record], incomplete_types: Container[str]) -> tuple[list[str], list[str]]:
    """Return the types that ``tests`` found, and the others that they judged, apart from ``incomplete_types``."""
    judged = [
        name
        for name in {name: None for test in tests for name in test["types"]}
        if any(test["types"][name] for test in tests)
    ]
    found = [name for name in judged if any((test["types"][name] or {}).get("error_count") for test in tests)]
    return found, [name for name in judged if name not in found and name not in incomplete_types]


def write_audit_report(output_directory: Path, summary: Summary) -> None:
    tests, baseline = audit_tables.sort_tests(summary), summary["baseline"]
    found_types, absent_types = select_error_types(
        list(tests.values()), summary["unjudged_types"] | summary["limited_types"]
    )
    write_report(
        output_directory,
        title=f"Audit of {summary['victim']}: {audit_tables.format_scope(summary)}",
        verdicts=audit_tables.format_verdicts(summary),
        tables=[],
        settings=summary["settings"] | summary["versions"],
        template="audit.html",
        audit=summary,
        tests=tests,
        found_types=found_types,
        absent_types=absent_types,
        guard_effects=audit_tables.format_guard_effects(summary),
        notes=audit_tables.format_notes(summary),
        baseline_table=baseline and audit_tables.create_baseline_table(baseline),
        groups=audit_tables.group_findings(summary),
        open_count=OPEN_FINDING_COUNT,
        max_count=MAX_FINDING_COUNT,
        create_lines=create_lines,
        describe_lookalikes=describe_lookalikes,
        reveal_characters=reveal_characters,
    )
