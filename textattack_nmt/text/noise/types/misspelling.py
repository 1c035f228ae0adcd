"""A common misspelling of a word, or a confusable spelling inside it."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from textattack_nmt.core.records import Span
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.strings import copy_case
from textattack_nmt.text.noise.word_lists import WordListNoise
from textattack_nmt.text.segmentation import SegmentedText

# In a shorter word, a rule often produces another word.
_MIN_RULE_WORD_LENGTH = 5


@cache
def _load_rules(language: str | None) -> list[tuple[re.Pattern[str], Sequence[str]]]:
    rules = get_profile(language).get_section("spelling_rules")
    return [(re.compile(pattern), replacements) for pattern, replacements in rules.items()]


@lru_cache(maxsize=65_536)
def _apply_rules(word: str, language: str | None) -> list[str]:
    return [
        word[: match.start()] + replacement + word[match.end() :]
        for pattern, replacements in (_load_rules(language) if len(word) >= _MIN_RULE_WORD_LENGTH else ())
        if (match := pattern.search(word))
        for replacement in replacements
    ]


class MisspellingNoise(WordListNoise):
    section_name = "misspellings"

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        """Return the listed words of ``sentence`` or, if it has none, the words that are long enough for a rule."""
        listed_sites = super().find_sites(sentence)
        return listed_sites or [span for span in sentence.spans if span[1] - span[0] >= _MIN_RULE_WORD_LENGTH]

    def perturb_text(self, old: str, random: HashRandom) -> str:
        if (new := super().perturb_text(old, random)) != old:
            return new
        variants = _apply_rules(old.lower(), self.language)
        return copy_case(old, random.choice(variants)) if variants else old

    def matches_edit(self, old: str, new: str) -> bool:
        return super().matches_edit(old, new) or new in _apply_rules(old, self.language)
