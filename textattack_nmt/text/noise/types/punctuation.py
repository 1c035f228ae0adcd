"""Missing punctuation, and occasionally a repeated final mark."""

import re
import unicodedata
from collections.abc import Sequence

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import SegmentedText

# An ASCII mark that no space, quote or bracket follows is part of a token, as in "a.m".
_MARK = "[.,;:!?…،؛؟۔।։።，。、；：！？¿¡។။]"
_MARKS = re.compile(rf"{_MARK}{_MARK}*+(?:(?<![.,;:!?])|(?![^\s\"'”’»)\]<]))")


def remove_punctuation(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character)[0] != "P")


class PunctuationNoise(NoiseType):
    preserves_meaning = True

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        return [match.span() for match in _MARKS.finditer(sentence.text)]

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return old * (2 + random.randrange(2)) if old in ".!?！？。" and random.randrange(6) == 0 else ""

    def matches_edit(self, old: str, new: str) -> bool:
        return remove_punctuation(old).split() == remove_punctuation(new).split()
