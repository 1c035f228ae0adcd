"""The unit of work of every decoder."""

from typing import NamedTuple


class DecodingRequest(NamedTuple):
    """A model's input tokens, and the limit on its output."""

    ids: list[int]
    max_new_tokens: int


def compute_default_output_limit(source_token_count: int) -> int:
    """Return the output limit of a source. It never depends on the batch."""
    return 3 * source_token_count + 16
