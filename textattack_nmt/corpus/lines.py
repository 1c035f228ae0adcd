"""Text files, line by line. Only LF and CRLF end a line: a lone CR or U+2028 would shift every later row."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import IO

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.formats import HEAD_LINE_COUNT, detect_structured_format, get_binary_format
from textattack_nmt.corpus.sgm import Segment, read_sgm
from textattack_nmt.corpus.streams import STDIN, describe_encoding_error, open_text

MAX_LINE_LENGTH = 1_000_000


def read_lines(path: str, encoding: str, *, accept_cr: bool = False) -> Iterator[str]:
    """Yield the lines of ``path`` without their endings or a byte order mark.

    With ``accept_cr``, CR ends the lines of a file that has no LF, such as a table from Excel for Mac.
    """
    with open_text(path, encoding) as file:
        yield from validate_lines(read_raw_lines(file), path, encoding, accept_cr=accept_cr)


def read_raw_lines(file: IO[str]) -> Iterator[str]:
    """Yield lines with their endings. One that exceeds the limit comes in parts, so that it never fills the memory."""
    return iter(lambda: file.readline(MAX_LINE_LENGTH + len("\ufeff\r\n")), "")


def validate_lines(raw_lines: Iterable[str], path: str, encoding: str, *, accept_cr: bool = False) -> Iterator[str]:
    for line_number, raw_line in enumerate(raw_lines, 1):
        line = raw_line.removesuffix("\n").rstrip("\r").removeprefix("\ufeff")
        has_cr_endings = line_number == 1 and "\r" in line and not raw_line.endswith("\n")
        if has_cr_endings and (not accept_cr or len(line) > MAX_LINE_LENGTH):
            raise InputError(f"{path} ends its lines with CR alone; save it with LF or CRLF")
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{path}, line {line_number}: longer than the limit of {MAX_LINE_LENGTH:,} characters")
        if "\0" in line:
            raise InputError(f"{describe_encoding_error(path, encoding)}; line {line_number} has a NUL character")
        yield from line.split("\r") if has_cr_endings else [line]


def read_segments(path: str, encoding: str, *, is_plain_text: bool = False) -> Iterator[Segment]:
    """Yield the lines of a text file or the segments of an SGM file; refuse other formats unless ``is_plain_text``."""
    lines = read_lines(path, encoding)
    format_name = None
    if not is_plain_text and not (format_name := get_binary_format(path)):
        head = list(islice(lines, HEAD_LINE_COUNT))
        lines, format_name = chain(head, lines), detect_structured_format(path, head)
    if format_name == "SGM":
        return read_sgm(lines, path, MAX_LINE_LENGTH)
    if format_name:
        raise InputError(
            f"{path} is {format_name}, not one sentence a line; read it with --data, "
            "or pass --format text if it is plain text"
        )
    return ((None, line) for line in lines)


def read_aligned(paths: Sequence[str], encoding: str, *, is_plain_text: bool = False) -> Iterator[tuple[str, ...]]:
    """Yield the rows of line-aligned text or SGM files. Blank lines past the end of the shortest are ignored."""
    if list(paths).count(STDIN) > 1:
        raise InputError("only one file can come from stdin")
    rows = zip_longest(*(read_segments(path, encoding, is_plain_text=is_plain_text) for path in paths))
    for aligned_count, row in enumerate(rows):
        if None in row:
            _check_surplus_lines(paths, aligned_count, chain([row], rows))
            return
        segment_ids, texts = zip(*row, strict=True)
        if any(segment_ids) and len(distinct_ids := list(dict.fromkeys(filter(None, segment_ids)))) > 1:
            raise InputError(f"the SGM files differ in order: row {aligned_count + 1} is {' and '.join(distinct_ids)}")
        yield texts


def _check_surplus_lines(paths: Sequence[str], aligned_count: int, rows: Iterator[tuple[Segment | None, ...]]) -> None:
    line_counts, has_surplus_text = [aligned_count] * len(paths), False
    for row in rows:
        line_counts = [count + (segment is not None) for count, segment in zip(line_counts, row, strict=True)]
        has_surplus_text = has_surplus_text or any(segment and segment[1].strip() for segment in row)
    if has_surplus_text:
        sizes = ", ".join(f"{path} has {count}" for path, count in zip(paths, line_counts, strict=True))
        raise InputError(f"the files differ in their number of lines: {sizes}")
