"""Length-sorted batches under a token limit that adapts to the device's memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textattack_nmt.core.batching import bucket_by_length
from textattack_nmt.core.errors import ModelError


@dataclass
class BatchRunner:
    """Runs a function on batches of at most ``max_tokens`` padded tokens. An out-of-memory error lowers the limit."""

    max_tokens: int

    def run_batches[T, R](
        self, function: Callable[[list[T]], Sequence[R]], items: Sequence[T], lengths: Sequence[int]
    ) -> list[R]:
        """Return the results of ``function`` in the order of ``items``, which have ``lengths`` tokens."""
        results: dict[int, R] = {}
        while remaining := [index for index in range(len(items)) if index not in results]:
            for positions in bucket_by_length([lengths[index] for index in remaining], self.max_tokens):
                batch = [remaining[position] for position in positions]
                try:
                    results.update(zip(batch, function([items[index] for index in batch]), strict=True))
                except RuntimeError as error:
                    # torch and CTranslate2 share this message but not an exception class.
                    if "out of memory" not in str(error):
                        raise
                    if len(batch) == 1:
                        raise ModelError("the device ran out of memory on one sentence; try --device cpu") from error
                    self.max_tokens = len(batch) // 2 * max(1, lengths[batch[0]])
                    break
        return [results[index] for index in range(len(items))]
