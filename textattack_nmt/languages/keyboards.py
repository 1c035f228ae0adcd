"""The neighbours of each key on a keyboard layout."""

from collections.abc import Callable, Sequence

# (row, column) offsets. Each row of keys is half a key to the right of the row above it.
_NEIGHBOUR_OFFSETS = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))


def compute_key_neighbours(rows: Sequence[str], uppercase_text: Callable[[str], str]) -> dict[str, str]:
    """Map each letter of the keyboard ``rows``, in both cases, to its neighbours. A dot is a key without a letter."""
    keys = {(y, x): key for y, row in enumerate(rows) for x, key in enumerate(row) if key != "."}
    neighbours = {}
    for (y, x), key in keys.items():
        adjacent_keys = (keys.get((y + down, x + right), "") for down, right in _NEIGHBOUR_OFFSETS)
        # A combining mark in place of a letter, or the reverse, gives a sequence that input methods reject.
        neighbours[key] = "".join(other for other in adjacent_keys if other.isalpha() == key.isalpha())
    return neighbours | {
        uppercase_text(key): uppercase_text(others.replace("ß", ""))
        for key, others in neighbours.items()
        if key.islower() and key != "ß"
    }
