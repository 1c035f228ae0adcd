"""Stores a long job as numbered shards, so that it resumes after a kill and any number of workers can share it.

``torchrun`` and ``accelerate launch`` give each worker its rank. A worker processes its own shards and then any that
are left, so a dead worker delays the job without stopping it. A damaged shard is recomputed.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout

from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.progress import create_progress
from textattack_nmt.storage.files import encode_json_line, open_atomic, remove_temporary_files
from textattack_nmt.storage.output_directory import lock_directory

SHARD_DIRECTORY = "parts"

type StreamFunction[T] = Callable[[Iterator[tuple[int, T]]], Iterable[Sequence[dict[str, Any]]]]
type ShardFunction[T] = Callable[[int, list[T]], Sequence[Any]]


class SizedIterable[T](Protocol):
    """A collection that can be iterated any number of times."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[T]: ...


def get_worker_rank() -> tuple[int, int]:
    """Return this process's rank and the number of processes."""
    return int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))


def create_shard_layout(size: int) -> dict[str, Any]:
    """Return the manifest key that fixes a job's shard boundaries."""
    return {"shards": {"size": size}}


def read_shard(path: Path) -> list[Any]:
    """Return the intact records of the shard at ``path``, which may be missing or torn."""
    records = []
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                records.append(json.loads(line))
    return records


@dataclass(kw_only=True)
class ShardedJob[T]:
    """The shards of one job.

    Attributes:
        output_directory: An initialised output directory.
        items: The job's input.
        layout: The manifest's ``shards``.
        final_file: The name of the file whose existence marks the job as finished.
        count_items: Returns the number of items that a shard's records cover.
    """

    output_directory: Path
    items: SizedIterable[T]
    layout: dict[str, Any]
    final_file: str
    count_items: Callable[[list[Any]], int] = len
    progress: bool = True
    label: str = ""
    finished_counts: dict[int, int] = field(default_factory=dict)  # by the shard's first index

    @property
    def is_finished(self) -> bool:
        return (self.output_directory / self.final_file).exists()

    def process_stream(self, function: StreamFunction[T]) -> None:
        """Append each record, which has an ``index``, to its shard as soon as ``function`` yields it.

        ``function`` pulls ``(index, item)`` as it has room for them, across shard boundaries.
        """
        rank, worker_count = get_worker_rank()
        with self._track_progress() as bar:
            for step in dict.fromkeys((worker_count, 1)):
                self._stream_shards(function, self._iterate_unfinished(rank % step, step), bar, timeout=0)
            for shard in self._iterate_unfinished(0, 1):  # These are locked by other workers.
                self._stream_shards(function, [shard], bar, timeout=-1)

    def process_shards(self, function: ShardFunction[T], map_tasks: Callable[..., Iterable[int]] = starmap) -> None:
        """Write ``function(start, items)`` as each shard. ``map_tasks`` may run the calls in other processes."""
        rank, worker_count = get_worker_rank()
        write_shard = partial(_write_shard, self.output_directory / self.final_file, function, self.count_items)
        with self._track_progress() as bar:
            for step in dict.fromkeys((worker_count, 1)):
                pending: dict[int, list[T]] = {}
                tasks = (
                    (self._get_path(start), start, pending.setdefault(start, items))
                    for start, items in self._iterate_unfinished(rank % step, step)
                )
                for start in map_tasks(write_shard, tasks):
                    self._set_finished_count(start, len(pending.pop(start)), bar)

    def finalize_job(self, write_outputs: Callable[[Iterator[list[Any]]], None]) -> None:
        """Pass each shard's records, in order, to ``write_outputs``, which writes ``final_file`` last."""
        with lock_directory(self.output_directory):
            if not self.is_finished:
                write_outputs(self._read_shards())
            shutil.rmtree(self.output_directory / SHARD_DIRECTORY, ignore_errors=True)
            remove_temporary_files(self.output_directory)

    def _iterate_bounds(self) -> Iterator[tuple[int, int]]:
        size = self.layout["size"]
        return ((start, min(size, len(self.items) - start)) for start in range(0, len(self.items), size))

    def _get_path(self, start: int) -> Path:
        return self.output_directory / SHARD_DIRECTORY / f"{start:010}.jsonl"

    def _set_finished_count(self, start: int, count: int, bar: Any) -> None:
        bar.update(count - self.finished_counts[start])
        self.finished_counts[start] = count

    @contextmanager
    def _track_progress(self) -> Iterator[Any]:
        for start, _ in self._iterate_bounds():
            self.finished_counts[start] = self.count_items(read_shard(self._get_path(start)))
        initial, enabled = sum(self.finished_counts.values()), self.progress and not get_worker_rank()[0]
        try:
            with create_progress(len(self.items), initial=initial, label=self.label, enabled=enabled) as bar:
                yield bar
        except FileNotFoundError:
            if not self.is_finished:  # Otherwise another worker has just finished the job and deleted the shards.
                raise
        except ModelError as error:
            if count := sum(self.finished_counts.values()):
                directory = self.output_directory / SHARD_DIRECTORY
                raise ModelError(
                    f"{error}; {count} finished rows are kept in {directory}; run the same command to resume"
                ) from error
            raise

    def _iterate_unfinished(self, first: int, step: int) -> Iterator[tuple[int, list[T]]]:
        """Yield the first index and the items of every ``step``-th shard from ``first`` that lacks records."""
        if sum(self.finished_counts.values()) == len(self.items):
            return
        items = iter(self.items)
        for number, (start, size) in enumerate(self._iterate_bounds()):
            shard_items = list(islice(items, size))
            if number % step == first and self.finished_counts[start] != size and not self.is_finished:
                yield start, shard_items

    def _stream_shards(
        self, function: StreamFunction[T], shards: Iterable[tuple[int, list[T]]], bar: Any, timeout: float
    ) -> None:
        locks: dict[int, tuple[FileLock, int]] = {}  # The lock and size of each open shard.
        starts: dict[int, int] = {}  # The shard of each item in progress.

        def claim_items() -> Iterator[tuple[int, T]]:
            for start, items in shards:
                path = self._get_path(start)
                path.parent.mkdir(exist_ok=True)
                lock = FileLock(path.with_suffix(".lock"))
                try:
                    lock.acquire(timeout)
                except Timeout:
                    continue
                locks[start] = lock, len(items)
                stored = {} if self.is_finished else _repair_shard(path, range(start, start + len(items)))
                self._set_finished_count(start, len(items) if self.is_finished else len(stored), bar)
                if self.finished_counts[start] == len(items):
                    locks.pop(start)[0].release()
                    continue
                for index, item in enumerate(items, start):
                    if index not in stored:
                        starts[index] = start
                        yield index, item

        try:
            for records in function(claim_items()):
                lines: dict[int, list[str]] = {}
                for record in records:
                    lines.setdefault(starts.pop(record["index"]), []).append(encode_json_line(record))
                for start, shard_lines in lines.items():
                    with self._get_path(start).open("a", encoding="utf-8", newline="") as file:
                        file.writelines(shard_lines)
                    self._set_finished_count(start, self.finished_counts[start] + len(shard_lines), bar)
                    if self.finished_counts[start] == locks[start][1]:
                        locks.pop(start)[0].release()
        finally:
            for lock, _ in locks.values():
                lock.release()

    def _read_shards(self) -> Iterator[list[Any]]:
        with create_progress(len(self.items), label="writing results", enabled=self.progress) as bar:
            for start, size in self._iterate_bounds():
                records = read_shard(self._get_path(start))
                if self.count_items(records) != size:
                    raise InputError(f"{self._get_path(start)} lacks rows; run the same command to recompute them")
                yield sorted(records, key=itemgetter("index")) if isinstance(records[0], dict) else records
                bar.update(size)


def _repair_shard(path: Path, indices: range) -> dict[int, Any]:
    """Rewrite the shard at ``path`` without torn lines, so that it can be appended to, and return its records."""
    records = {r["index"]: r for r in read_shard(path) if isinstance(r, dict) and r.get("index") in indices}
    if path.exists():
        with open_atomic(path) as file:
            file.writelines(map(encode_json_line, records.values()))
    return records


def _write_shard[T](
    final_path: Path,
    function: ShardFunction[T],
    count_items: Callable[[list[Any]], int],
    path: Path,
    start: int,
    items: list[T],
) -> int:
    """Write the shard at ``path`` unless another worker has, and return ``start``."""
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not final_path.exists() and count_items(read_shard(path)) != len(items):
            records = function(start, items)
            with open_atomic(path) as file:
                file.writelines(map(encode_json_line, records))
    return start
