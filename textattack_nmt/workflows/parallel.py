"""Spreads the shards of a pure-Python job over processes."""

from collections.abc import Callable, Iterable
from itertools import starmap
from typing import Any

from textattack_nmt.storage.shards import get_worker_rank


def _map_on_all_cores(function: Callable[..., int], tasks: Iterable[tuple[Any, ...]]) -> Iterable[int]:
    from joblib import Parallel, delayed

    return Parallel(-1, batch_size=1, return_as="generator")(starmap(delayed(function), tasks))


def select_task_map(is_large: bool) -> Callable[..., Iterable[int]]:
    """Return a process pool's ``starmap`` for a job that ``is_large``, unless a launcher already shards it."""
    return _map_on_all_cores if is_large and get_worker_rank()[1] == 1 else starmap
