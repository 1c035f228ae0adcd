"""xlsx workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import Columns, HeaderScore
from textattack_nmt.corpus.formats import HEAD_LINE_COUNT
from textattack_nmt.corpus.streams import open_seekable
from textattack_nmt.corpus.tables import create_grid_table, find_header


def read_workbook(path: str, config: DataConfig, columns: Columns) -> Iterator[Pair]:
    """Yield the pairs of ``config.sheet``, or of the only visible sheet that has a header."""
    try:
        with open_seekable(path) as file:
            with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, which are not read.
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(workbook):
                sheet = _select_sheet(workbook.worksheets, path, config.sheet, columns)
                location = f"{path}, sheet {sheet.title!r}, row"
                yield from create_grid_table(_read_rows(sheet), location, columns, config.header).read_pairs(path)
    except InputError:
        raise
    except (BadZipFile, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a valid xlsx workbook: {summarize_error(error)}") from error


def _select_sheet(sheets: list[Any], path: str, title: str | None, columns: Columns) -> Any:
    if title is not None:
        candidates = [sheet for sheet in sheets if sheet.title.casefold() == title.casefold()]
    else:
        scores = {}
        for sheet in sheets:
            head = list(islice(_read_rows(sheet), HEAD_LINE_COUNT))
            if sheet.sheet_state == "visible" and any(map(any, head)):
                scores[sheet] = min(find_header(head, columns)[1], HeaderScore.BOTH_COLUMNS)
        if not scores:
            raise InputError(f"{path} has no rows")
        candidates = [sheet for sheet, score in scores.items() if score == max(scores.values())]
    if len(candidates) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in candidates or sheets)
        raise InputError(f"{path} has the sheets {titles}; select one with --sheet")
    return candidates[0]


def _read_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would drop rows.
    for row in sheet.iter_rows(values_only=True):
        yield [_format_cell(value) for value in row]


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else unescape(str(value))
