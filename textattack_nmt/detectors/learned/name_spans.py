"""Finding the names of a text, and their spellings in another text."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii
from rapidfuzz import fuzz, process

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.tokens import CACHE_SIZE, mask_protected_spans
from textattack_nmt.languages.names import NAME_PART, find_tagged_names
from textattack_nmt.languages.profile import LanguageProfile, get_profile

_ERA_YEAR = regex.compile(r" ?[\d元一二三四五六七八九十百]{1,3} ?年")
_HAN_RUN = regex.compile(r"\p{Han}+")
_CONSONANT_CLASSES = str.maketrans("bvfwdgcqzjxlm", "pppptkkksssrn", "aeiouyh'` -")


class NameWord(NamedTuple):
    """``is_common`` is true for an English word that also exists in lower case. Adjacent words share a ``group``.

    ``place`` is the key of a known place. ``is_ambiguous`` is true if the word's capital does not mark it as a name.
    """

    span: Span
    text: str
    is_common: bool = False
    group: int = 0
    place: str | None = None
    is_ambiguous: bool = False


@lru_cache(CACHE_SIZE)
def find_name_words(text: str, language: str | None) -> list[NameWord]:
    """Return the words that are probably part of a name, by capitalization or by a dictionary."""
    text, profile = mask_protected_spans(text), get_profile(language)
    places = [NameWord(span, text[slice(*span)], place=key) for span, key in profile.places.find_places(text)]
    others = [
        word
        for word in (*_find_capitalized_words(text, profile), *_find_tagged_words(text, profile))
        if not any(word.span[0] < place.span[1] and place.span[0] < word.span[1] for place in places)
    ]
    words: list[NameWord] = []
    for word in sorted(places + others, key=lambda word: word.span):
        is_adjacent = bool(words) and text[words[-1].span[1] : word.span[0]] in (" ", "-")
        words.append(word._replace(group=words[-1].group if is_adjacent else len(words)))
    return words


def _find_capitalized_words(text: str, profile: LanguageProfile) -> Iterator[NameWord]:
    names, excludes_names = profile.names, profile.dictionary.excludes_names
    for match in NAME_PART.finditer(text) if not text.isupper() else ():
        word, lowercase = match[0], match[0].lower()
        if len(word) < 2 or word == lowercase or lowercase in names.ignored_words:
            continue
        if lowercase in profile.numbers.first_tokens:
            continue
        is_common = excludes_names and (profile.is_word(lowercase) or profile.is_negation(lowercase))
        is_ambiguous = names.is_ambiguous(word, text, match.start())
        if not is_ambiguous or not (is_common or names.may_be_common_word(word)):
            yield NameWord(match.span(), word, is_common, is_ambiguous=is_ambiguous and not excludes_names)


def _find_tagged_words(text: str, profile: LanguageProfile) -> Iterator[NameWord]:
    for name in sorted(find_tagged_names(text, profile.segmenter)) if profile.language in ("zh", "ja") else ():
        if len(name) > 1 and not name.isascii() and (start := text.find(name)) >= 0:
            if _ERA_YEAR.match(text, start + len(name)):  # "平成12年" is a number.
                continue
            yield NameWord((start, start + len(name)), name)


def compute_spelling_similarity(word: str, text: str) -> float:
    """Return, from 0 to 1, how closely a word of ``text`` spells ``word`` after both are transliterated."""
    spelling, (spellings, _) = _transliterate(word), _index_words(text)
    if len(spelling) > 3 and any(spelling in other for other in spellings):
        return 1.0
    match = process.extractOne(spelling, spellings, scorer=fuzz.ratio)
    return match[1] / 100 if match else 0.0


def compute_sound_similarity(word: str, text: str) -> float:
    """Like ``compute_spelling_similarity``, but compare classes of consonants, which transcription preserves."""
    consonants = _get_consonants(_transliterate(word))
    match = process.extractOne(consonants, _index_words(text)[1], scorer=fuzz.ratio)
    # Two consonants match by chance.
    return match[1] / 100 * min(1.0, len(consonants) / 4) if match else 0.0


def has_initials(acronym: str, text: str) -> bool:
    """Whether consecutive capitalized words of ``text`` have the letters of ``acronym`` as initials."""
    return acronym.isupper() and acronym in "".join(word[0] for word in NAME_PART.findall(text) if word[0].isupper())


@lru_cache(CACHE_SIZE)
def _index_words(text: str) -> tuple[list[str], list[str]]:
    """Return the transliterated words of ``text``, and their consonants. Any two or three Han characters are a word."""
    words = NAME_PART.findall(text)
    for run in _HAN_RUN.findall(text):
        words += [run[start : start + size] for size in (2, 3) for start in range(len(run) - size + 1)]
    spellings = list(map(_transliterate, words))
    return spellings, list(map(_get_consonants, spellings))


@lru_cache(16_384)
def _transliterate(word: str) -> str:
    return anyascii(word).lower()


def _get_consonants(spelling: str) -> str:
    return regex.sub(r"(.)\1+", r"\1", spelling.translate(_CONSONANT_CLASSES))
