"""A letter replaced by one that looks the same, from Unicode's list of confusables."""

import unicodedata
from functools import cache

import regex

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType

_COMMON_LETTER = regex.compile(r"[A-Za-zΑ-Ωα-ωЀ-џء-يکیہھぁ-ヺー一-鿿]")


@cache
def get_lookalikes(letter: str) -> list[str]:
    """Return the letters in everyday use that are confusable with ``letter`` and have the same case."""
    from confusable_homoglyphs.confusables import confusables_data

    direct = {entry["c"].strip("\u200e") for entry in _get_entries(confusables_data, letter)}
    # Unicode maps each character to one prototype, so Greek and Cyrillic "o" are related through the Latin one.
    indirect = {entry["c"].strip("\u200e") for other in direct for entry in _get_entries(confusables_data, other)}
    return sorted(
        other
        for other in (direct | indirect) - {letter}
        if _COMMON_LETTER.fullmatch(other)
        and (other.islower(), other.isupper()) == (letter.islower(), letter.isupper())
        and not (other.isascii() and letter.isascii())
        and (other.lower() != other.upper() or (other < "\u3000") == (letter < "\u3000"))
    )


def _get_entries(table: dict[str, list[dict[str, str]]], letter: str) -> list[dict[str, str]]:
    # The table encloses right-to-left letters in left-to-right marks.
    return table.get(letter) or table.get(f"\u200e{letter}\u200e", [])


class LookalikeNoise(NoiseType):
    preserves_meaning = True
    required_property = "has_lookalikes"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        indices = [index for index, letter in enumerate(old) if letter.isalpha() and get_lookalikes(letter)]
        if not indices:
            return old
        index = random.choice(indices)
        return old[:index] + random.choice(get_lookalikes(old[index])) + old[index + 1 :]

    def matches_edit(self, old: str, new: str) -> bool:
        if old.isascii() and new.isascii():
            return False
        old, new = unicodedata.normalize("NFKC", old), unicodedata.normalize("NFKC", new)
        pairs = zip(old, new, strict=False)
        return len(old) == len(new) and all(left == right or right in get_lookalikes(left) for left, right in pairs)
