"""Selects the sentences of an audit."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace

import xxhash

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair


@dataclass(frozen=True)
class SentenceSample:
    """Distinct, non-empty ``pairs`` in input order, the input row number of each source, and the number of rows."""

    pairs: list[Pair]
    row_numbers: dict[str, int]
    input_row_count: int
    is_complete: bool


def hash_source(source: str, key: str = "") -> int:
    """Return the sort key of a sample. It ignores the seed, so that two audits of one input can be paired."""
    return xxhash.xxh3_64_intdigest(f"{key}\0{source}".encode())


def sample_sentences(corpus: Iterable[Pair], max_count: int) -> SentenceSample:
    """Keep the ``max_count`` sources with the lowest hashes."""
    heap: list[tuple[int, int, Pair]] = []
    sources, row_number, is_complete = set(), 0, True
    for row_number, pair in enumerate(corpus, 1):
        if pair.source.strip() and pair.source not in sources:
            sources.add(pair.source)
            heapq.heappush(heap, (-hash_source(pair.source), row_number, pair))
            if len(heap) > max_count:
                sources.remove(heapq.heappop(heap)[2].source)
                is_complete = False
    if not heap:
        raise InputError("every row of the input is empty")
    rows = sorted((number, pair) for _, number, pair in heap)
    # An empty reference would make a job skip its row.
    pairs = [replace(pair, references=pair.usable_references) for _, pair in rows]
    return SentenceSample(pairs, {pair.source: number for number, pair in rows}, row_number, is_complete)
