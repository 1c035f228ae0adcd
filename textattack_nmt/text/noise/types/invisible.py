"""An invisible character inside a word, as text copied from web pages and PDF files has."""

import regex

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import split_graphemes

# Soft hyphen, zero-width space, left-to-right mark, word joiner and byte order mark.
_INSERTED_CHARACTERS = "\u00ad\u200b\u200e\u2060\ufeff"
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


class InvisibleNoise(NoiseType):
    preserves_meaning = True

    def perturb_text(self, old: str, random: HashRandom) -> str:
        letters = split_graphemes(old)
        letters.insert(1 + random.randrange(max(len(letters) - 1, 1)), random.choice(_INSERTED_CHARACTERS))
        return "".join(letters)

    def matches_edit(self, old: str, new: str) -> bool:
        return _INVISIBLE.sub("", old) == _INVISIBLE.sub("", new)
