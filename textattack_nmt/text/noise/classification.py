"""The noise type of an edit."""

from difflib import SequenceMatcher
from functools import lru_cache

from textattack_nmt.core.records import Edit
from textattack_nmt.text.noise.registry import load_noise_types
from textattack_nmt.text.word_swaps import is_word_swap

WORD_SWAP = "word_swap"
OTHER = "other"
_MAX_ABBREVIATION_RATIO = 0.7
_MIN_MISSPELLING_SIMILARITY = 0.6


def classify_edit(edit: Edit, language: str | None) -> str:
    """Return the name of the built-in noise type that explains ``edit``, or else ``word_swap`` or ``other``.

    A typo that spells another word is classified as the typo; ``is_word_swap`` identifies it.
    """
    return classify_change(edit.old, edit.new, language)


@lru_cache(maxsize=65_536)
def classify_change(old: str, new: str, language: str | None) -> str:
    if old == new:
        return OTHER
    # The second pass explains a change of case combined with other noise, as in "I'm" to "im".
    for texts in dict.fromkeys([(old, new), (old.lower(), new.lower())]):
        for name, noise_type in load_noise_types(language).items():
            if noise_type.matches_edit(*texts):
                return name
    if is_word_swap(old, new, language):
        return WORD_SWAP
    old, new = old.lower(), new.lower()
    remaining_letters = iter(old)
    is_subsequence = old[:1] == new[:1] and all(letter in remaining_letters for letter in new)
    if is_subsequence and len(new) <= _MAX_ABBREVIATION_RATIO * len(old):
        return "abbreviation"
    is_similar = sorted(old) == sorted(new) or SequenceMatcher(None, old, new).ratio() >= _MIN_MISSPELLING_SIMILARITY
    return "misspelling" if is_similar else OTHER
