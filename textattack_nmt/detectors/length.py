"""Text length in units that are comparable between languages."""

import math
import re
from functools import lru_cache

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.tokens import CACHE_SIZE, split_tokens
from textattack_nmt.languages.profile import get_profile

# A pattern that starts with a character class, and not with a repetition, is searched for several times faster.
_SCRIPT_WEIGHTS = [
    (re.compile(f"{letter}{letter}*"), weight)
    for letter, weight in get_profile(None).get_section("length_weights").items()
]
_DENSE_LETTER = re.compile(r"[^\x00-\u058f]")
# Added to both lengths, since the ratio of short texts varies widely.
SMOOTHING_LENGTH = 15
_DIGIT = re.compile(r"\d")


@lru_cache(CACHE_SIZE)
def measure_length(text: str) -> float:
    letters = "".join(split_tokens(text))
    length = float(len(letters) + len(_DIGIT.findall(text)))
    if not letters.isascii() and _DENSE_LETTER.search(letters):
        length += sum((weight - 1) * len("".join(pattern.findall(letters))) for pattern, weight in _SCRIPT_WEIGHTS)
    return length


def compute_log_length_ratio(example: TranslationExample, languages: LanguagePair) -> float:
    """Return the logarithm of the translation's length over its expected length."""
    source_length = measure_length(example.source) / get_profile(languages.source_tag).length_ratio
    target_length = measure_length(example.translation) / get_profile(languages.target_tag).length_ratio
    return math.log((target_length + SMOOTHING_LENGTH) / (source_length + SMOOTHING_LENGTH))
