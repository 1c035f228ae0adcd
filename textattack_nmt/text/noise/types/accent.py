"""A word typed without its accents."""

import re
import unicodedata
from collections.abc import Sequence

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import get_script
from textattack_nmt.text.segmentation import SegmentedText

# Diacritics of Latin, Greek and Cyrillic, and the Arabic hamza and madda. The breve of Cyrillic short i is not one.
_ACCENT = re.compile("(?<![иИ])[\\u0300-\\u036f]|[\\u0653-\\u0655]")
_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", **dict(zip("øØłŁđĐı", "oOlLdDi", strict=True))}
)
_UNACCENTED_LANGUAGES = ("en", "id", "ms", "sw", "tl", "fil", "so", "zu", "xh", "uz")


def remove_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text))).translate(_PLAIN_LETTERS)


class AccentNoise(NoiseType):
    preserves_meaning = True

    def supports_language(self) -> bool:
        is_latin = get_script(self.language) == "Latn" and self.language not in _UNACCENTED_LANGUAGES
        return is_latin or self.language in ("el", "ru", "be", "ar")

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        return [span for span, word in zip(sentence.spans, sentence.words, strict=True) if not word.isascii()]

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return remove_accents(old)

    def matches_edit(self, old: str, new: str) -> bool:
        return remove_accents(old) == remove_accents(new)
