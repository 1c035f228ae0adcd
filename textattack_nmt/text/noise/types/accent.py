"""A word typed without its accents."""

import re
import unicodedata
from collections.abc import Sequence

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import SegmentedText

# Diacritics of Latin, Greek and Cyrillic, and the Arabic hamza and madda. The breve of Cyrillic short i is not one.
_ACCENT = re.compile("(?<![иИ])[\\u0300-\\u036f]|[\\u0653-\\u0655]")
_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", **dict(zip("øØłŁđĐı", "oOlLdDi", strict=True))}
)


def remove_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text))).translate(_PLAIN_LETTERS)


class AccentNoise(NoiseType):
    preserves_meaning = True
    required_property = "has_accents"

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        return [span for span, word in zip(sentence.spans, sentence.words, strict=True) if not word.isascii()]

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return remove_accents(old)

    def matches_edit(self, old: str, new: str) -> bool:
        return remove_accents(old) == remove_accents(new)
