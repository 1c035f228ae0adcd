"""Batches the model calls of many per-sentence tasks.

A task is a generator. It yields ``(function, items)`` for each model call, and is sent the results for its items.
The scheduler merges the pending calls of all tasks to the same function into one batch.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

type BatchFunction = Callable[[list[Any]], Any]
type BatchedTask[T] = Generator[tuple[BatchFunction, Sequence[Any]], Any, T]

# Below the 30 seconds within which a job saves finished rows.
TARGET_SECONDS = 22.0


def call_batched(function: BatchFunction, items: Sequence[Any]) -> BatchedTask[Any]:
    """Return ``function(items)``, computed in one batch with the other tasks' calls to ``function``."""
    return (yield function, items) if items else []


def wrap_result[T](value: T) -> BatchedTask[T]:
    """Return a task that makes no call and returns ``value``."""
    yield from ()
    return value


@dataclass
class ConcurrencyLimit:
    """The number of active tasks. It adapts within its bounds, so that some finish every ``TARGET_SECONDS``."""

    value: float
    minimum: float
    maximum: float
    growth: float = 4.0
    last_update: float = field(default_factory=time.monotonic)

    def update_value(self) -> None:
        elapsed, self.last_update = time.monotonic() - self.last_update, time.monotonic()
        factor = min(self.growth, TARGET_SECONDS / max(elapsed, 1e-3))
        self.value = max(self.minimum, min(self.maximum, self.value * factor))


class Scheduler[T]:
    """``deferred`` is the function that gains most from a large batch. It runs only when no other call is pending."""

    def __init__(self, deferred: BatchFunction | None) -> None:
        self.deferred = deferred
        self.queues: dict[BatchFunction, list[tuple[BatchedTask[T], Sequence[Any]]]] = {}
        self.results: dict[BatchedTask[T], T] = {}

    def advance_task(self, task: BatchedTask[T], results: Any = None) -> None:
        try:
            function, items = task.send(results)
        except StopIteration as stop:
            self.results[task] = stop.value
        else:
            self.queues.setdefault(function, []).append((task, items))

    def run_next_batch(self) -> BatchFunction:
        """Make one merged call, and return its function."""
        # The longest queue runs first, so that the others fill up meanwhile.
        function = max(self.queues, key=lambda function: (function != self.deferred, len(self.queues[function])))
        queue = self.queues.pop(function)
        results, start = function([item for _, items in queue for item in items]), 0
        for task, items in queue:
            self.advance_task(task, results[start : start + len(items)])
            start += len(items)
        return function


def run_tasks[T](tasks: Sequence[BatchedTask[T]], deferred: BatchFunction | None = None) -> list[T]:
    """Run all ``tasks`` concurrently, and return their results in order."""
    scheduler = Scheduler[T](deferred)
    for task in tasks:
        scheduler.advance_task(task)
    while scheduler.queues:
        scheduler.run_next_batch()
    return [scheduler.results[task] for task in tasks]


def stream_tasks[T](
    weighted_tasks: Iterable[tuple[BatchedTask[T], float]], limit: ConcurrencyLimit, deferred: BatchFunction | None
) -> Iterator[list[T]]:
    """Yield results in batches as tasks finish, and admit new tasks while the active weight is below ``limit``."""
    scheduler, remaining = Scheduler[T](deferred), iter(weighted_tasks)
    weights: dict[BatchedTask[T], float] = {}
    while True:
        active_weight = sum(weights.values())
        while active_weight < limit.value and (item := next(remaining, None)):
            task, weights[task] = item
            active_weight += weights[task]
            scheduler.advance_task(task)
        if not weights:
            return
        # Finished tasks are replaced just before the deferred call, which keeps its batch full.
        has_run = False
        while scheduler.queues and not (has_run and scheduler.results and scheduler.queues.keys() == {deferred}):
            has_run |= scheduler.run_next_batch() == deferred
        for task in scheduler.results:
            del weights[task]
        yield list(scheduler.results.values())
        scheduler.results.clear()
        if has_run:
            limit.update_value()
