"""Training examples on disk, with random access."""

import json
import logging
import mmap
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair

logger = logging.getLogger(__name__)
TOKENIZATION_BATCH_SIZE = 4096

# Maps texts to their token counts divided by the model's limit.
type LengthFunction = Callable[[Sequence[str]], list[float]]


class ExampleStore:
    """A map-style dataset of JSON values in a temporary file. Memory holds an offset and a length for each."""

    def __init__(self, examples_with_lengths: Iterable[tuple[Any, float]]) -> None:
        self.offsets, self.lengths = array("q", [0]), array("f")
        with tempfile.TemporaryFile() as file:
            for example, length in examples_with_lengths:
                self.offsets.append(self.offsets[-1] + file.write(json.dumps(example, ensure_ascii=False).encode()))
                self.lengths.append(length)
            file.flush()
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if self.lengths else b""

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Any:
        return json.loads(self._data[self.offsets[index] : self.offsets[index + 1]])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


def iterate_text_pairs(pairs: Iterable[Pair]) -> Iterator[tuple[str, str]]:
    """Yield ``(source, reference)`` for each reference of each valid pair."""
    return ((pair.source, text) for pair in pairs if not pair.validation_error for text in pair.usable_references)


def store_pairs(
    pairs: Iterable[Pair], measure_sources: LengthFunction, measure_targets: LengthFunction
) -> ExampleStore:
    """Store the ``(source, reference)`` pairs within the token limits. The others are counted, never truncated."""
    invalid_count = overlong_count = 0

    def select_pairs() -> Iterator[tuple[tuple[str, str], float]]:
        nonlocal invalid_count, overlong_count
        for batch in batched(pairs, TOKENIZATION_BATCH_SIZE):
            invalid_count += sum(bool(pair.validation_error) for pair in batch)
            texts = list(iterate_text_pairs(batch))
            source_ratios = measure_sources([source for source, _ in texts])
            target_ratios = measure_targets([target for _, target in texts])
            for text_pair, *ratios in zip(texts, source_ratios, target_ratios, strict=True):
                if max(ratios) <= 1:
                    yield text_pair, sum(ratios)
                else:
                    overlong_count += 1

    store = ExampleStore(select_pairs())
    if not store and overlong_count:
        raise InputError("every pair has more tokens than the model's limit")
    if not store:
        raise InputError("training needs pairs with both a source and a reference")
    if invalid_count:
        logger.warning("%d rows with an empty or over-long side are left out", invalid_count)
    if overlong_count:
        logger.warning("%d pairs have more tokens than the model's limit, and are left out", overlong_count)
    return store
