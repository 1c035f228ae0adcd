"""Reads a results directory."""

import json
import os
from collections.abc import Callable, Iterator
from operator import itemgetter
from pathlib import Path

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Row
from textattack_nmt.core.summaries import Record, ResultSummary
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.output_directory import check_format_version
from textattack_nmt.storage.serialization import deserialize_row
from textattack_nmt.storage.shards import SHARD_DIRECTORY, read_shard

SUMMARY = "summary.json"
ROWS = "results.jsonl"


class Results:
    """A finished results directory of this or any earlier release.

    ``summary`` is ``summary.json``, and iterating reads the rows from disk in input order. ``owner`` is kept alive
    with the object, for a temporary directory.
    """

    def __init__(self, directory: str | os.PathLike[str], *, owner: object = None) -> None:
        self.directory = Path(directory)
        self._owner = owner
        if not all((self.directory / name).exists() for name in (SUMMARY, ROWS)):
            hint = "; read_finished_rows reads an unfinished job" if (self.directory / SHARD_DIRECTORY).exists() else ""
            raise InputError(f"{self.directory} holds no finished results{hint}")
        self.summary: ResultSummary = read_json(self.directory / SUMMARY)
        check_format_version(self.summary, self.directory / SUMMARY)

    def __len__(self) -> int:
        return int(self.summary["rows"]["total"])

    def __iter__(self) -> Iterator[Row]:
        return self._read_lines(lambda line: deserialize_row(json.loads(line)))

    def read_records(self) -> Iterator[Record]:
        """Yield the rows as they are stored."""
        return self._read_lines(json.loads)

    def _read_lines[T](self, parse_line: Callable[[bytes], T]) -> Iterator[T]:
        path, line_number = self.directory / ROWS, 0
        with path.open("rb") as file:
            for line_number, line in enumerate(file, 1):
                try:
                    item = parse_line(line)
                except (ValueError, TypeError, KeyError, AttributeError) as error:
                    raise InputError(f"{path}, line {line_number}: not a result row") from error
                yield item
        if line_number != len(self):
            raise InputError(f"{path} has {line_number} rows, and its summary counts {len(self)}")


def read_finished_rows(output_directory: str | os.PathLike[str]) -> Iterator[Row]:
    """Yield the rows that the job in ``output_directory`` has finished so far, in input order."""
    directory = Path(output_directory)
    if (directory / SUMMARY).exists():
        yield from Results(directory)
        return
    for path in sorted((directory / SHARD_DIRECTORY).glob("[0-9]*.jsonl")):
        yield from map(deserialize_row, sorted(read_shard(path), key=itemgetter("index")))
