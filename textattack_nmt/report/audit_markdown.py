"""``summary.md``: an audit as a pull request comment. User text appears only as code, where it is not interpreted."""

import re

from tabulate import tabulate

from textattack_nmt.report.audit_tables import create_baseline_table, create_test_table, format_scope, format_verdicts
from textattack_nmt.report.audit_text import format_examples, format_next_steps, reveal_characters
from textattack_nmt.report.tables import Summary, Table


def format_markdown(summary: Summary) -> str:
    headline, *verdicts = format_verdicts(summary)
    baseline_tables = [create_baseline_table(summary["baseline"], changed_only=True)] if summary["baseline"] else []
    victim = reveal_characters(summary["victim"])
    blocks = [
        "### Translation audit",
        f"**{escape_markdown(headline)}**",
        *map(escape_markdown, verdicts),
        f"{_create_fence(victim, 1)} {victim} {_create_fence(victim, 1)}: {format_scope(summary)}.",
        *map(format_markdown_table, [*baseline_tables, create_test_table(summary)]),
        _format_details("Smallest examples", "\n\n".join(format_examples(summary))),
        _format_details("Next steps", format_next_steps(summary).partition("\n")[2]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>@~]", r"\\\g<0>", reveal_characters(text))


def format_markdown_table(table: Table) -> str:
    body = tabulate(table.rows, table.header, "github", disable_numparse=True)
    return "\n\n".join([body, *table.note.splitlines()])


def _create_fence(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in ``text``."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])


def _format_details(title: str, text: str) -> str:
    fence = _create_fence(text, 3)
    return text and f"<details><summary>{title}</summary>\n\n{fence}text\n{text}\n{fence}\n\n</details>"
