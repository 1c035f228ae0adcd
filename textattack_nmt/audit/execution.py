"""Runs the tests of an audit and the replays of its baseline, under one progress display."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import xxhash

from textattack_nmt.audit.sharing import SharedVictim
from textattack_nmt.audit.tests.base import AuditTest
from textattack_nmt.core.progress import create_progress
from textattack_nmt.core.records import Edits, Pair
from textattack_nmt.corpus.reading import Corpus
from textattack_nmt.storage.results import SUMMARY, Results, read_finished_rows
from textattack_nmt.storage.shards import get_worker_rank
from textattack_nmt.workflows.victim_checks import METERED_PROBE_SIZE


class SentenceList(Corpus):
    """Unlike in a ``Corpus``, a pair without a reference is scored against its clean translation, and not skipped.

    ``digest`` also covers the ``edits`` that are fixed in advance.
    """

    def __init__(self, pairs: Sequence[Pair], edits: Mapping[str, Edits]) -> None:
        super().__init__(pairs)
        self.pairs, self.digest = pairs, xxhash.xxh3_128_hexdigest(repr((self.digest, edits)).encode())

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs)


@dataclass(frozen=True)
class Step:
    """One results directory. ``max_query_count`` excludes the second translations of a victim that samples."""

    label: str
    test: AuditTest
    directory: Path
    row_count: int
    max_query_count: int
    run_job: Callable[[], Results]


def describe_requests(victim: SharedVictim, steps: Sequence[Step]) -> str:
    request_count = sum(step.max_query_count for step in steps) + METERED_PROBE_SIZE
    repeat_count = sum(step.row_count for step in steps if step.test.kind in ("clean", "generated", "search"))
    caveat = " The guard adds one for each further sentence of an input, and for each retry." * bool(
        victim.config.guard
    )
    return (
        f"At most {request_count:,} requests to {victim.get_name()}, and {repeat_count:,} more if it samples.{caveat}"
    )


@dataclass
class StepExecutor:
    """Advances ``bar`` as the victim translates, and by the rest of a step's budget when the step ends."""

    victim: SharedVictim
    bar: Any
    remaining_counts: Counter[Path]

    def run_steps(self, steps: Mapping[str, Step]) -> dict[str, Results]:
        """A worker runs its share of ``steps`` first, and then joins or reads the others."""
        rank, worker_count = get_worker_rank()
        names = dict.fromkeys([*list(steps)[rank::worker_count], *steps])
        results = {name: self._run_step(steps[name]) for name in names}
        return {name: results[name] for name in steps}

    def _run_step(self, step: Step) -> Results:
        self.bar.set_description_str(f"audit ({step.label})", refresh=False)
        self.victim.on_translate = partial(self._advance_bar, step.directory)
        results = step.run_job()
        self._advance_bar(step.directory, self.remaining_counts[step.directory])
        return results

    def _advance_bar(self, directory: Path, count: int) -> None:
        count = min(count, self.remaining_counts[directory])
        self.remaining_counts[directory] -= count
        self.bar.update(count)


@contextmanager
def open_executor(victim: SharedVictim, steps: Sequence[Step], *, progress: bool) -> Iterator[StepExecutor]:
    """Show the progress of all ``steps``. Rows that an earlier process finished count as done."""
    remaining_counts = Counter({step.directory: _count_remaining_queries(step) for step in steps})
    total, is_shown = sum(step.max_query_count for step in steps), progress and not get_worker_rank()[0]
    if is_shown and victim.is_metered:
        print(describe_requests(victim, steps), file=sys.stderr)
    with create_progress(total, initial=total - sum(remaining_counts.values()), label="audit", enabled=is_shown) as bar:
        yield StepExecutor(victim, bar, remaining_counts)


def _count_remaining_queries(step: Step) -> int:
    if (step.directory / SUMMARY).exists():
        return 0
    finished_count = sum(1 for _ in read_finished_rows(step.directory))
    return step.max_query_count * max(0, step.row_count - finished_count) // max(1, step.row_count)
