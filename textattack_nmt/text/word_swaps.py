"""The distinction between a word swap, which changes the intended source, and noise, which does not."""

from functools import lru_cache

import regex

from textattack_nmt.languages.profile import get_profile
from textattack_nmt.languages.scripts import is_cjk
from textattack_nmt.text.noise.registry import load_noise_types
from textattack_nmt.text.noise.strings import split_difference
from textattack_nmt.text.noise.types.accent import remove_accents
from textattack_nmt.text.segmentation import find_words

_MAX_TYPO_LENGTH = 2
_NON_LETTER = regex.compile(r"[^\p{L}\p{M}\p{N}]")


@lru_cache(maxsize=65_536)
def is_word_swap(old: str, new: str, language: str | None) -> bool:
    """Whether replacing ``old`` with ``new`` turns a word into another real word of ``language``.

    False for non-words and for variants that keep the meaning, such as case, accents, punctuation, spacing and
    abbreviations. Where ``language`` has no dictionary, ``new`` counts as a word if no typo explains it.
    """
    old_letters, new_letters = _extract_letters(old), _extract_letters(new)
    if not old_letters or not new_letters or old_letters == new_letters:
        return False
    noise_types = load_noise_types(language).values()
    if any(item.preserves_meaning and item.matches_edit(old.lower(), new.lower()) for item in noise_types):
        return False
    profile = get_profile(language)
    if new.lower() in profile.misspellings.get(old.lower(), ()):
        return False
    if is_cjk(new):
        return profile.is_word(new)
    if not profile.has_dictionary:
        _, removed, added, _ = split_difference(old_letters, new_letters)
        is_repetition = not removed and len(set(added)) == 1
        is_permutation = sorted(removed) == sorted(added)
        return max(len(removed), len(added)) > _MAX_TYPO_LENGTH and not (is_repetition or is_permutation)
    old_words = _split_words(old.lower(), language)
    new_words = [word for word in _split_words(new, language) if word.lower() not in old_words]
    return bool(new_words) and all(word.isdigit() or profile.is_word(word) for word in new_words)


def _extract_letters(text: str) -> str:
    """Return ``text`` without case, accents, punctuation, whitespace and invisible characters."""
    return _NON_LETTER.sub("", remove_accents(text.upper().casefold()))


def _split_words(text: str, language: str | None) -> list[str]:
    return [part for word in find_words(text, language) for part in word.text.split("-")]
