"""Finds the header of a table, and yields its data rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import Columns, HeaderScore, find_id_index
from textattack_nmt.corpus.delimited import SEPARATORS, NumberedRow, detect_separator, read_rows, split_line
from textattack_nmt.corpus.formats import HEAD_LINE_COUNT
from textattack_nmt.corpus.spool import Spool

# More rows than this that are as wide as a header candidate below them are data, not notes.
MAX_NOTE_COUNT = 2


def find_header(head: Sequence[Sequence[str]], columns: Columns) -> tuple[int, HeaderScore]:
    """Return the index and score of the header in ``head``. Titles and notes above it may name columns too."""
    best_index, best_score = 0, HeaderScore.NONE
    for index, cells in enumerate(head):
        score = columns.score_header(cells)
        # A data row can look like a header, so a later row needs clear evidence to displace an earlier one.
        is_clear = score == HeaderScore.BOTH_ROLES or (index > 0 and not _has_text(head[index - 1]))
        if columns.is_numbered:
            is_first_row = not any(_has_text(row[1:] if len(cells) > 1 else row) for row in head[:index])
            is_eligible = is_first_row or (is_clear and score >= HeaderScore.BOTH_COLUMNS)
        else:
            follows_data = sum(_count_texts(row) == _count_texts(cells) > 1 for row in head[:index]) > MAX_NOTE_COUNT
            is_eligible = is_clear or (not follows_data and (not best_score or score >= best_score + 2))
        if is_eligible and score > best_score:
            best_index, best_score = index, score
    return best_index, best_score


def _count_texts(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _has_text(cells: Iterable[str]) -> bool:
    return any(map(str.strip, cells))


class RowTable:
    """Iterating yields the cells of each data row. ``indices`` locates the source and then the references.

    ``location`` is the start of error messages, up to the row number.
    """

    def __init__(self, rows: Iterable[NumberedRow], location: str, columns: Columns, *, has_header: bool) -> None:
        self._location = location
        self._rows: Iterator[NumberedRow] = (row for row in rows if _has_text(row[1]))
        row_number, cells = next(self._rows, (0, []))
        if not cells:
            raise InputError(f"{location} 1: the table has no rows")
        if has_header:
            self.names = cells
        elif columns.is_numbered:
            self.names, self._rows = [""] * len(cells), chain([(row_number, cells)], self._rows)
        else:
            raise InputError(
                f"{location} {row_number}: no column named {columns.source or 'source'!r} "
                f"(the row starts {next(filter(str.strip, cells))[:40]!r}); "
                "set --source-column and --reference-column to names, or to numbers if there is no header"
            )
        self.indices = columns.find_indices(self.names, f"{location} {row_number}")

    def __iter__(self) -> Iterator[list[str]]:
        column_count, last_index = len(self.names), max(self.indices)
        for row_number, cells in self._rows:
            if _has_text(cells[column_count:]) or len(cells) <= last_index:
                raise InputError(
                    f"{self._location} {row_number}: {len(cells)} cells where the table has {column_count}"
                )
            if cells != self.names:  # Concatenated files repeat their header.
                yield cells

    def read_pairs(self, path: str) -> Iterator[Pair]:
        (source_index, *reference_indices), id_index = self.indices, find_id_index(self.names, self.indices)
        for cells in self:
            unit_id = cells[id_index].strip() if id_index is not None and id_index < len(cells) else ""
            references = tuple(cells[index] for index in reference_indices)
            yield Pair(cells[source_index], references, unit_id or None, path if unit_id else None)


class Table(RowTable):
    """A ``tsv`` or ``csv`` file. ``header`` is ``yes``, ``no``, or None to detect one."""

    def __init__(self, lines: Spool[str], path: str, file_format: str, columns: Columns, header: str | None) -> None:
        head, separators = list(islice(lines, HEAD_LINE_COUNT)), SEPARATORS[file_format]
        start_index, best_score, best_separator = 0, HeaderScore.NONE, detect_separator(head, separators)
        for separator in separators if header != "no" else "":
            index, score = find_header([split_line(line, separator) for line in head], columns)
            # Under the wrong separator, a list inside a sentence can look like a header.
            if score > best_score and (not best_score or index <= start_index or score >= HeaderScore.BOTH_COLUMNS):
                start_index, best_score, best_separator = index, score, separator
        rows = read_rows(lines, start_index, best_separator, path)
        super().__init__(rows, f"{path}, line", columns, has_header=bool(best_score) or header == "yes")


def create_grid_table(rows: Iterable[Sequence[str]], location: str, columns: Columns, header: str | None) -> RowTable:
    """Build a table from ``rows`` that are already split into cells, and whose empty last cells may be absent."""
    row_iterator = iter(rows)
    head = list(islice(row_iterator, HEAD_LINE_COUNT))
    start_index, score = (0, HeaderScore.NONE) if header == "no" else find_header(head, columns)
    width = max(map(len, head), default=0)
    padded_rows = ([*row[:width], *[""] * (width - len(row))] for row in chain(head[start_index:], row_iterator))
    return RowTable(
        enumerate(padded_rows, start_index + 1), location, columns, has_header=bool(score) or header == "yes"
    )
