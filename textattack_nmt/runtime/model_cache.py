"""The in-process cache of loaded models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from cachetools import LRUCache, cached
from cachetools.keys import hashkey


def get_modification_time(name: str) -> int:
    """Return the latest modification time under the directory ``name`` in nanoseconds, or 0 for a hub name."""
    return max((path.stat().st_mtime_ns for path in Path(name).rglob("*")), default=0)


def cache_models[F: Callable[..., Any]](max_size: int) -> Callable[[F], F]:
    """Decorate ``load(name, ...)`` to keep its ``max_size`` most recently used results.

    ``name`` is a hub name or a directory, and the other arguments are hashable. A model is reloaded after a file in
    its directory changes.
    """

    def create_key(name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return hashkey(name, get_modification_time(name), *args, **kwargs)

    def decorate_loader(load: F) -> F:
        return cast(F, cached(LRUCache(max_size), create_key)(load))

    return decorate_loader
