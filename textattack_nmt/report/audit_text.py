"""An audit as plain text."""

import textwrap
from collections.abc import Iterator

import regex

from textattack_nmt.core.phrases import format_count
from textattack_nmt.report.audit_tables import (
    Record,
    create_baseline_table,
    create_test_table,
    format_scope,
    format_verdicts,
    group_findings,
)
from textattack_nmt.report.tables import Summary

CAUSE_COUNT, CHANGE_COUNT = 5, 3
MAX_TEXT_LENGTH, LINE_WIDTH = 220, 110
# Controls, line separators, non-characters, private-use and format characters,
# except the joiners that scripts and emoji need.
_HIDDEN_CHARACTER = regex.compile(
    r"[\p{C}\p{Zl}\p{Zp}--[\p{Cn}\u200c\u200d]]|(?<=[a-zA-Z])[\u200c\u200d]|\p{NChar}", regex.V1
)


def reveal_characters(text: str) -> str:
    """Write as code points the characters that are invisible, or that would break or reorder a line."""
    return _HIDDEN_CHARACTER.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)


def format_user_text(text: str) -> str:
    """Return ``text`` on one line, without its middle if it is long."""
    half = MAX_TEXT_LENGTH // 2
    if not text.strip():
        return "(empty)"
    return reveal_characters(text if len(text) <= MAX_TEXT_LENGTH else f"{text[:half]} […] {text[-half:]}")


def describe_lookalikes(finding: Record) -> str:
    """Name the letters that the ``lookalike`` noise put in, since they cannot be seen."""
    pairs = {
        f"U+{ord(new):04X} for “{old}”": None
        for edit in finding.get("edits", ())
        if finding["test"] in ("lookalike", "search") and len(edit["old"]) == len(edit["new"])
        for old, new in zip(edit["old"], edit["new"], strict=True)
        if old != new and old.isascii() != new.isascii()
    }
    return ", ".join(pairs)


def format_finding(finding: Record) -> str:
    """Format an item of ``findings`` or of the baseline's ``changes``."""
    fields = [("input", finding["input"]), ("with", describe_lookalikes(finding) or None)]
    fields += [("baseline", finding.get("previous_translation")), ("output", finding["translation"])]
    fields += [(error["type"], error["message"]) for error in finding["errors"]]
    fields.append(("string", finding.get("unit_id") and f"{finding['unit_id']} in {finding['file'] or 'the input'}"))
    fields.append(("id", finding["id"] + (f" (row {finding['row']})" if finding.get("row") else "")))
    return "\n".join(f"  {label + ':':<14} {format_user_text(text)}" for label, text in fields if text is not None)


def format_examples(summary: Summary) -> Iterator[str]:
    """Yield the smallest new error of the tests that regressed most, and the smallest finding of the main causes."""
    baseline = summary["baseline"] or {"changes": []}
    changes = [change for change in baseline["changes"] if change["change"] == "new"]
    changes.sort(key=lambda change: baseline["comparisons"][change["test"]]["p"])
    smallest_changes = {change["test"]: change for change in reversed(changes)}
    changes = [smallest_changes[test] for test in dict.fromkeys(change["test"] for change in changes)][:CHANGE_COUNT]
    for change in changes:
        yield f"New since the baseline, in {change['test']}:\n{format_finding(change)}"
    for name, findings in list(group_findings(summary).items())[: CAUSE_COUNT - len(changes)]:
        description, count = summary["tests"][name]["description"], format_count(len(findings), "finding")
        yield f"{name}: {description} ({count})\n{format_finding(findings[0])}"


def format_next_steps(summary: Summary) -> str:
    lines = ["Next steps"]
    for step in summary["next_steps"]:
        lines.append(wrap_text(reveal_characters(step["text"]), "- ", "  "))
        lines += [f"    {step['command']}"] if step["command"] else []
    return "\n".join(lines)


def format_audit(summary: Summary) -> str:
    verdicts = [*format_verdicts(summary), f"{summary['victim']}: {format_scope(summary)}."]
    blocks = [
        "\n".join(wrap_text(reveal_characters(verdict)) for verdict in verdicts),
        *([create_baseline_table(summary["baseline"], changed_only=True)] if summary["baseline"] else []),
        create_test_table(summary),
        *format_examples(summary),
        format_next_steps(summary),
    ]
    return "\n\n".join(map(str, blocks))


def wrap_text(text: str, first_indent: str = "", indent: str = "") -> str:
    """Wrap ``text``, but not inside backticks."""
    lines = textwrap.fill(
        regex.sub("`[^`]*`", lambda match: match[0].replace(" ", "\0"), text),
        LINE_WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return lines.replace("\0", " ")
