"""The number words, scale words, months and weekdays of a language, mostly from Unicode CLDR."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import regex
from babel import Locale

from textattack_nmt.languages.scripts import find_tokens, lowercase_text

SCALE_STEM_LENGTH = 6
_RANGE = (*range(101), *range(200, 1000, 100))
# Bounds the backtracking over the ways to split a compound into number words.
_MAX_COMPOUND_LENGTH = 64


@dataclass(frozen=True, eq=False)
class NumberVocabulary:
    """Keys are lower case, and the tokens of a phrase are joined by spaces."""

    cardinals: dict[str, int]
    ordinals: dict[str, int]
    homographs: frozenset[str]
    verb_months: frozenset[str]
    implied_numbers: dict[str, list[float]]
    scales: dict[str, float]
    months: dict[str, int]
    weekdays: dict[str, int]
    # The words that state a number, which excludes an indefinite article.
    words: frozenset[str]

    @cached_property
    def first_tokens(self) -> frozenset[str]:
        tables = (self.cardinals, self.ordinals, self.implied_numbers, self.scales, self.months, self.weekdays)
        return frozenset(phrase.partition(" ")[0] for table in tables for phrase in table)

    @cached_property
    def scale_stems(self) -> dict[str, float]:
        """The scales by the beginning that their inflected forms share, such as "milion" in "milionami"."""
        return {word[:SCALE_STEM_LENGTH]: scale for word, scale in self.scales.items() if scale >= 1000}

    @cached_property
    def significant_tokens(self) -> frozenset[str]:
        """The first tokens of the phrases that can be an error: not "one", "half" or a bare "million"."""
        numbers = (phrase for phrase, value in (self.cardinals | self.ordinals).items() if value > 1)
        return frozenset(phrase.partition(" ")[0] for phrase in (*self.months, *self.weekdays, *numbers))

    @cached_property
    def _compound(self) -> regex.Pattern[str]:
        parts = [word for word in self.words if len(word) > 2 and word not in self.ordinals]
        return regex.compile(r"\L<parts>{2,}", parts=parts or ["0"])

    @lru_cache(16_384)  # noqa: B019
    def is_number_word(self, word: str) -> bool:
        """Whether ``word``, or a part between its hyphens, is one of ``words`` or a compound such as "zweitausend"."""
        return any(
            part in self.words or (len(part) <= _MAX_COMPOUND_LENGTH and self._compound.fullmatch(part))
            for part in lowercase_text(word).split("-")
        )


def create_number_vocabulary(
    language: str | None, locale: Locale | None, section: Mapping[str, Any]
) -> NumberVocabulary:
    """Combine the CLDR data of ``language`` with ``section``, the ``[numbers]`` table of its profile."""
    cardinals: dict[str, int] = {}
    ordinals: dict[str, int] = {}
    for value in _RANGE:
        for is_ordinal, spelling in _spell_number(value, language):
            if tokens := find_tokens(spelling):
                (ordinals if is_ordinal else cardinals).setdefault(" ".join(tokens), value)
    for phrase in [phrase for phrase, value in cardinals.items() if value == 100]:  # "one hundred"
        cardinals.setdefault(phrase.rpartition(" ")[2], 100)
    implied_numbers: dict[str, list[float]] = {}
    for number, text in section.get("implied", {}).items():
        for word in text.split():
            implied_numbers.setdefault(word, []).append(float(number))
    scales = dict(_read_scales(locale) if locale else ()) | section.get("scales", {})
    months, weekdays = (_read_names(locale, field) if locale else {} for field in ("months", "days"))
    for index, name in locale.months["format"]["abbreviated"].items() if locale else ():
        if len(tokens := find_tokens(name)) == 1 and len(tokens[0]) > 2 and tokens[0] not in months:
            implied_numbers.setdefault(tokens[0], []).append(index)
    numerals = [phrase for phrase, value in cardinals.items() if value != 1 or not section.get("one_is_article")]
    phrases = (*numerals, *ordinals, *scales, *section.get("words", "").split())
    homographs, verbs = (frozenset(section.get(key, "").split()) for key in ("homographs", "verb_months"))
    words = frozenset(phrase.replace(" ", "") for phrase in phrases)
    return NumberVocabulary(cardinals, ordinals, homographs, verbs, implied_numbers, scales, months, weekdays, words)


@lru_cache(4096)
def get_spellings(value: int, language: str | None) -> frozenset[str]:
    """Return every cardinal, ordinal and year form of ``value``, in lower case."""
    return frozenset(spelling for _, spelling in _spell_number(value, language))


@cache
def _load_engine(language: str | None) -> Any:
    from unicode_rbnf import RbnfEngine

    codes = (
        code for code in (language, str(language).partition("_")[0]) if code in RbnfEngine.get_supported_languages()
    )
    return next(map(RbnfEngine.for_language, codes), None)


def _spell_number(value: int, language: str | None) -> Iterator[tuple[bool, str]]:
    """Yield whether each spelling of ``value`` is an ordinal, and the spelling."""
    from unicode_rbnf.engine import RbnfError

    engine = _load_engine(language)
    for ruleset in engine.rulesets if engine else ():
        if ruleset.startswith("spellout") and "financial" not in ruleset:
            # Some rule sets do not cover every value.
            with suppress(RbnfError, RecursionError, ValueError):
                spelling = engine.format_number(value, ruleset_names=[ruleset]).text
                if not any(map(str.isdigit, spelling)):
                    yield "ordinal" in ruleset, lowercase_text(spelling).replace("\xad", "")


def _read_scales(locale: Locale) -> Iterator[tuple[str, float]]:
    """Read words such as "million" from the compact number patterns, where 10,000,000 is "00 million"."""
    for patterns_by_plural in locale.compact_decimal_formats.values():
        for patterns in patterns_by_plural.values():
            for magnitude, pattern in patterns.items():
                tokens, zero_count = find_tokens(pattern.pattern), pattern.pattern.partition(";")[0].count("0")
                # A single Latin letter is as often a unit.
                if len(tokens) == 1 and zero_count and not (len(tokens[0]) == 1 and tokens[0].isascii()):
                    yield tokens[0], int(magnitude) / 10 ** (zero_count - 1)


def _read_names(locale: Locale, field: str) -> dict[str, int]:
    """Map the full names in the calendar ``field`` to their indices. Names that are numbered are left out."""
    return {
        tokens[0]: index
        for widths in getattr(locale, field).values()
        for index, name in widths["wide"].items()
        if len(tokens := find_tokens(name)) == 1 and not any(map(str.isdigit, name))
    }
