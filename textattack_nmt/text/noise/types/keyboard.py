"""A neighbouring key on the language's keyboard, in place of a letter or in addition to it."""

from functools import cache

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import get_script, split_difference
from textattack_nmt.text.noise.word_lists import read_bundled_table

# (row, column) offsets. Each row of keys is half a key to the right of the row above it.
_NEIGHBOUR_OFFSETS = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))


@cache
def get_key_neighbours(layout_key: str | None) -> dict[str, str]:
    """Map each letter to its neighbours on the layout of the language or script ``layout_key``, if it has one."""
    rows = next((row[2:] for row in read_bundled_table("keyboards.tsv") if layout_key in row[0].split()), [])
    keys = {(y, x): key for y, row in enumerate(rows) for x, key in enumerate(row) if key != "."}
    neighbours = {}
    for (y, x), key in keys.items():
        adjacent_keys = (keys.get((y + down, x + right), "") for down, right in _NEIGHBOUR_OFFSETS)
        # A combining mark in place of a letter, or the reverse, gives a sequence that input methods reject.
        neighbours[key] = "".join(other for other in adjacent_keys if other.isalpha() == key.isalpha())
    return neighbours | {
        key.upper(): "".join(other.upper() for other in others if other != "ß")
        for key, others in neighbours.items()
        if key.islower() and key not in "ßı"
    }


class KeyboardNoise(NoiseType):
    def __init__(self, language: str | None) -> None:
        super().__init__(language)
        self.layout = get_key_neighbours(language) or get_key_neighbours(get_script(language))
        self.neighbours = get_key_neighbours("Latn") | self.layout

    def supports_language(self) -> bool:
        return bool(self.layout)

    def perturb_text(self, old: str, random: HashRandom) -> str:
        index = random.randrange(len(old))
        neighbours = self.neighbours.get(old[index])
        if not neighbours or len(old) == 1:
            return old
        is_insertion = old[index].isalpha() and random.randrange(3) == 0
        return old[: index + is_insertion] + random.choice(neighbours) + old[index + 1 :]

    def matches_edit(self, old: str, new: str) -> bool:
        prefix, removed, added, suffix = split_difference(old, new)
        intended_keys = removed or prefix[-1:] + suffix[:1]
        is_one_key = len(added) == 1 and len(removed) <= 1
        return is_one_key and any(added in self.neighbours.get(key, "") for key in intended_keys)
