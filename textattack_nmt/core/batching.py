"""Grouping items into batches."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from itertools import islice


def split_like[T](items: Iterable[T], groups: Iterable[Sequence[object]]) -> list[list[T]]:
    """Split ``items`` into lists with the lengths of ``groups``."""
    iterator = iter(items)
    return [list(islice(iterator, len(group))) for group in groups]


def bucket_by_length(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Yield batches of indices of similar length, longest first, each at most ``max_tokens`` tokens after padding."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        batch_size = max(1, max_tokens // max(1, lengths[order[start]]))
        yield order[start : start + batch_size]
        start += batch_size


def get_or_compute[K, V](
    cache: MutableMapping[K, V], keys: Iterable[K], compute: Callable[[list[K]], Iterable[V]]
) -> dict[K, V]:
    """Return a value for each of ``keys``. ``compute`` is called once, with the distinct keys that ``cache`` lacks."""
    distinct_keys = dict.fromkeys(keys)
    values = {key: cache[key] for key in distinct_keys if key in cache}
    if uncached_keys := [key for key in distinct_keys if key not in values]:
        computed = dict(zip(uncached_keys, compute(uncached_keys), strict=True))
        cache.update(computed)
        values |= computed
    return values
