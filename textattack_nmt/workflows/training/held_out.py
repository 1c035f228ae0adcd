"""Selects the sentences that fine-tuning never trains on."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

import xxhash

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.corpus.reading import Corpus

BATCH_SIZE = 1024
# Each held-out set has at most this share of the sentences.
MAX_HOLDOUT_SHARE = 0.1


@dataclass(frozen=True)
class HeldOutPairs:
    development: list[Pair]
    test: list[Pair]


def hash_text(text: str) -> float:
    """Return a number in [0, 1) that depends on ``text`` only, so that duplicates fall into the same split."""
    return xxhash.xxh3_64_intdigest(text.encode()) / 2**64


def select_held_out_pairs(corpus: Corpus, victim: BaseVictim, count: int) -> HeldOutPairs:
    """Pairs with a reference come first, since one without any would turn off scoring against references."""
    count = max(1, min(count, int(MAX_HOLDOUT_SHARE * len(corpus))))
    # More than twice ``count``, since some are duplicates or invalid.
    valid_pairs = (pair for pair in corpus if not Pair(pair.source).validation_error)
    pairs = heapq.nsmallest(
        BATCH_SIZE + 20 * count, valid_pairs, key=lambda pair: (not pair.usable_references, hash_text(pair.source))
    )
    pairs_by_source: dict[str, Pair] = {}
    for pair in iterate_valid_pairs(pairs, victim):
        pairs_by_source.setdefault(pair.source, pair)
    distinct = list(pairs_by_source.values())
    if len(distinct) < 3:
        raise InputError(
            f"fine-tuning needs at least 3 different sentences within the model's limit; got {len(distinct)}"
        )
    referenced_count = sum(bool(pair.references) for pair in distinct)
    count = min(count, (referenced_count if referenced_count >= 3 else len(distinct)) // 3)
    return HeldOutPairs(distinct[:count], distinct[count : 2 * count])


def iterate_valid_pairs(pairs: Iterable[Pair], victim: BaseVictim) -> Iterator[Pair]:
    for batch in batched((Pair(pair.source, pair.usable_references) for pair in pairs), BATCH_SIZE):
        reasons = victim.get_skip_reasons(batch, teacher_forcing=True)
        yield from (pair for pair, reason in zip(batch, reasons, strict=True) if not reason)
