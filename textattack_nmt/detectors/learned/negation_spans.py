"""Finding the negations of a text, by a profile's ``[negation]`` table, and the text without one of them."""

from functools import cache, lru_cache
from typing import NamedTuple

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.tokens import CACHE_SIZE, lowercase_text
from textattack_nmt.languages.negation import NegationMatcher
from textattack_nmt.languages.profile import LanguageProfile

# A shorter rest of a word is a word by chance, as "it" in "unit" is.
MIN_STEM_LENGTH = 3


class Negation(NamedTuple):
    """The word at ``span`` is negative, and ``stem`` is what remains of it without the negation."""

    kind: str  # "word" as in "not", "affix" as in "unsafe", or "verb" as in "failed to"
    span: Span
    stem: str = ""

    def remove_from(self, text: str, offset: int = 0) -> str:
        """Return ``text``, which starts at ``offset`` of the whole text, without this negation."""
        before, after = text[: self.span[0] - offset], text[self.span[1] - offset :]
        return (before + self.stem + after if self.stem else before.rstrip(" ") + after).strip()


@lru_cache(CACHE_SIZE)
def find_negations(text: str, profile: LanguageProfile) -> list[Negation]:
    cues = profile.find_negation_cues(text)
    negations = [Negation("word", span, _remove_affix(text[slice(*span)], profile, 2)) for span in cues.explicit]
    lexical = [Negation("verb", span) for span in _create_verb_matcher(profile).find_cues(text).explicit] + [
        Negation("affix", span, stem)
        for span in cues.implicit
        if (stem := _remove_affix(text[slice(*span)], profile, MIN_STEM_LENGTH))
    ]
    for item in lexical:
        if not any(start < item.span[1] and item.span[0] < end for _, (start, end), _ in negations):
            negations.append(item)
    return negations


@cache
def _create_verb_matcher(profile: LanguageProfile) -> NegationMatcher:
    section = profile.get_section("negation")
    return NegationMatcher(
        {"explicit": section.get("verbs", ""), "idioms": section.get("idioms", "")}, profile.is_spaced
    )


@lru_cache(16_384)
def _remove_affix(word: str, profile: LanguageProfile, min_length: int) -> str:
    """Return the dictionary word that remains of ``word`` without a negative affix, or an empty string."""
    lowercase = lowercase_text(word).replace("’", "'")
    stems = [word[len(affix) :] for affix in profile.get_words("negation", "prefixes") if lowercase.startswith(affix)]
    stems += [word[: -len(affix)] for affix in profile.get_words("negation", "suffixes") if lowercase.endswith(affix)]
    stem = max(
        (stem for stem in sorted(stems) if len(stem) >= min_length and profile.is_word(stem)), key=len, default=""
    )
    return stem.capitalize() if word.istitle() else stem
