"""Splits TSV and CSV lines into cells, as people and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.lines import MAX_LINE_LENGTH
from textattack_nmt.corpus.spool import Spool

# The line or row number, and the cells.
NumberedRow = tuple[int, list[str]]
SEPARATORS = {"tsv": "\t,;|", "csv": ",;\t|"}

# The limit is process-wide, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH + 1))


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True), [])


def detect_separator(head: list[str], separators: str) -> str:
    """Return the first of ``separators`` that splits every line of ``head`` into the same number of cells."""
    lines = [line for line in head if line.strip()]
    for separator in separators:
        widths = {line.count("\t") + 1 if separator == "\t" else len(split_line(line, separator)) for line in lines}
        if len(widths) == 1 and widths != {1}:
            return separator
    return separators[0]


def read_rows(lines: Spool[str], start_index: int, separator: str, path: str) -> Iterator[NumberedRow]:
    """Yield the rows from ``lines[start_index]`` on."""
    if separator == "\t" and not _has_spreadsheet_quoting(islice(lines, start_index, None)):
        for line_number, line in enumerate(islice(lines, start_index, None), start_index + 1):
            yield line_number, line.split("\t")
        return
    first_line = next(islice(lines, start_index, None), "")
    is_padded = separator != "\t" and first_line.count(separator + " ") == first_line.count(separator) > 0
    terminated_lines = (line + "\n" for line in islice(lines, start_index, None))
    reader = csv.reader(terminated_lines, delimiter=separator, skipinitialspace=is_padded, strict=True)
    line_number = start_index + 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = start_index + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line_number}: a quote or line break is misplaced ({error})") from error


def _has_spreadsheet_quoting(lines: Iterable[str]) -> bool:
    """Return whether the quotes of a TSV are syntax: all follow a spreadsheet's rules, and some cannot be text."""
    record_lines: list[str] = []
    line_widths: set[int] = set()

    def feed_lines() -> Iterator[str]:
        for line in lines:
            record_lines.append(line + "\n")
            if line.strip():
                line_widths.add(line.count("\t"))
            yield record_lines[-1]

    has_escape = has_quoted_tab = has_quotes = False
    quotes_every_cell = quotes_exactly_commas = True
    try:
        for cells in csv.reader(feed_lines(), delimiter="\t", strict=True):
            record, offset = "".join(record_lines), 0
            record_lines.clear()
            for cell in cells:
                is_quoted = record.startswith('"', offset)
                offset += len(cell) + 1 + (2 + cell.count('"') if is_quoted else 0)
                if '"' in cell and not is_quoted:
                    return False
                has_quotes |= is_quoted
                has_escape |= '"' in cell or "\n" in cell
                has_quoted_tab |= "\t" in cell
                quotes_every_cell &= is_quoted or not cell
                quotes_exactly_commas &= is_quoted == ("," in cell)
    except csv.Error:
        return False
    if has_quoted_tab:
        return len(line_widths) > 1  # Otherwise a quotation that opens in one cell closes in a later one.
    return has_escape or (has_quotes and (quotes_every_cell or quotes_exactly_commas))
