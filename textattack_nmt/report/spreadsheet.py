"""The rows as CSV that a spreadsheet opens with text as text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from textattack_nmt.core.records import Row
from textattack_nmt.storage.files import open_atomic

TRAILING_COLUMNS = ("unit_id", "file", "unjudged_reason")
SCORE_COLUMNS = ("clean_bleu", "adversarial_bleu", "source_chrf")
RUN_COLUMNS = (
    *(
        "index",
        "status",
        "reason",
        "source",
        "adversarial_source",
        "reference",
        "translation",
        "adversarial_translation",
    ),
    *(*SCORE_COLUMNS, "queries", "new_errors", "errors", *TRAILING_COLUMNS),
)
CHECK_COLUMNS = ("index", "status", "reason", "source", "translation", "errors", *TRAILING_COLUMNS)
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
NOT_TEXT = re.compile(
    r"[\t\r]|\s*[=+\-@#＝＋－＠]|[\W\d]*\d[\W\d]*(?:e[+-]?\d+|[ap]m)?$|\s*(?:true|false)\s*$"
    r"|[\W\d]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\W\d]*$|\s*\d+\W*[a-z]{3,9}$",
    re.IGNORECASE,
)


def escape_cell(text: str | None) -> str:
    return "'" + text if text and NOT_TEXT.match(text[:200]) else text or ""


def _get_cell(row: Row, column: str) -> object:
    if column in SCORE_COLUMNS:
        return row.scores.get(column, "")
    value = getattr(row, column)
    if isinstance(value, int):
        return value
    return (
        " | ".join(f"{error.type}: {error.message}" for error in value)
        if isinstance(value, tuple)
        else escape_cell(value)
    )


@contextmanager
def open_spreadsheet(path: Path, columns: Sequence[str] = RUN_COLUMNS) -> Iterator[Callable[[Row], object]]:
    """Yield a function that writes one row. The byte order mark makes Excel read the file as UTF-8."""
    with open_atomic(path, encoding="utf-8-sig") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(columns)
        yield lambda row: writer.writerow([_get_cell(row, column) for column in columns])
