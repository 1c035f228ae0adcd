"""Finding the names of a text, and their spellings in another text."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii
from rapidfuzz import fuzz, process

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.places import find_places
from textattack_nmt.detectors.quantities.vocabulary import load_number_vocabulary
from textattack_nmt.detectors.tokens import CACHE_SIZE, UNSPACED_SCRIPTS, mask_protected_spans
from textattack_nmt.text.dictionary import has_dictionary, is_dictionary_word, is_english_name
from textattack_nmt.text.segmentation import tagged_names

_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]+|[\p{{Katakana}}ー]+", regex.V1)
_HAN_RUN = regex.compile(r"\p{Han}+")
_SENTENCE_START = regex.compile(r"""(?r)(?:^|[.!?:;…"“„«»‘(\[¿¡•–—|]|\s['-])[\s\W]*""")
_TITLE = regex.compile(r"(?r)\b(?:Mr|Mrs|Ms|Dr|St|Prof|Sen|Gov|Rep|[A-Z])\. ")
# Languages that capitalize every noun.
_NOUN_CAPITALIZING = ("de", "lb")
MIN_COMPOUND_HEAD_LENGTH = 5
_NOT_NAMES = frozenset(
    "mr mrs ms dr sir prof rep gov rev capt lt sgt ok okay tv am pm god mme herr frau sie ihr ihre ihnen".split()
)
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
    text = mask_protected_spans(text)
    places = [NameWord(span, text[slice(*span)], place=key) for span, key in find_places(text, language)]
    others = [
        word
        for word in (*_find_capitalized_words(text, language), *_find_tagged_words(text, language))
        if not any(word.span[0] < place.span[1] and place.span[0] < word.span[1] for place in places)
    ]
    words: list[NameWord] = []
    for word in sorted(places + others, key=lambda word: word.span):
        is_adjacent = bool(words) and text[words[-1].span[1] : word.span[0]] in (" ", "-")
        words.append(word._replace(group=words[-1].group if is_adjacent else len(words)))
    return words


def _find_capitalized_words(text: str, language: str | None) -> Iterator[NameWord]:
    matches = list(_WORD.finditer(text))
    long_words = [match[0] for match in matches if len(match[0]) > 3]
    is_headline = len(long_words) > 3 and sum(word[0].isupper() for word in long_words) > 0.8 * len(long_words)
    vocabulary = load_number_vocabulary(language)
    for match in matches if not text.isupper() else ():
        word, lowercase = match[0], match[0].lower()
        if len(word) < 2 or word == lowercase or lowercase in _NOT_NAMES or lowercase in vocabulary.first_tokens:
            continue
        is_common = language == "en" and _is_english_word(lowercase)
        is_initial = bool(_SENTENCE_START.match(text, 0, match.start())) and not _TITLE.match(text, 0, match.start())
        is_ambiguous = word.istitle() and (is_initial or is_headline or language in _NOUN_CAPITALIZING)
        if not is_ambiguous or not (is_common if language == "en" else _may_be_common_word(word, language)):
            yield NameWord(match.span(), word, is_common, is_ambiguous=is_ambiguous and language != "en")


def _find_tagged_words(text: str, language: str | None) -> Iterator[NameWord]:
    for name in sorted(tagged_names(text, language)) if language in ("zh", "ja") else ():
        if len(name) > 1 and not name.isascii() and (start := text.find(name)) >= 0:
            yield NameWord((start, start + len(name)), name)


def _may_be_common_word(word: str, language: str | None) -> bool:
    """False if ``word`` is a name in English, or if the dictionary of ``language`` lacks it and its last part."""
    if len(word) > 3 and is_english_name(word):
        return False
    if not has_dictionary(language) or is_dictionary_word(word, language):
        return True
    starts = range(3, len(word) - MIN_COMPOUND_HEAD_LENGTH + 1) if language in _NOUN_CAPITALIZING else ()
    return any(is_dictionary_word(word[start:].title(), language) for start in starts)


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
    return acronym.isupper() and acronym in "".join(word[0] for word in _WORD.findall(text) if word[0].isupper())


@lru_cache(CACHE_SIZE)
def _index_words(text: str) -> tuple[list[str], list[str]]:
    """Return the transliterated words of ``text``, and their consonants. Any two or three Han characters are a word."""
    words = _WORD.findall(text)
    for run in _HAN_RUN.findall(text):
        words += [run[start : start + size] for size in (2, 3) for start in range(len(run) - size + 1)]
    spellings = list(map(_transliterate, words))
    return spellings, list(map(_get_consonants, spellings))


@lru_cache(16_384)
def _transliterate(word: str) -> str:
    return anyascii(word).lower()


def _get_consonants(spelling: str) -> str:
    return regex.sub(r"(.)\1+", r"\1", spelling.translate(_CONSONANT_CLASSES))


@lru_cache(16_384)
def _is_english_word(word: str) -> bool:
    # lemminflect is slow to import, and imports spaCy if that is installed.
    import lemminflect

    from textattack_nmt.text.english import CLOSED_CLASS
    from textattack_nmt.text.lexicon import NEGATIONS, SENTENCE_OPENERS

    function_words = (CLOSED_CLASS, NEGATIONS["en"], SENTENCE_OPENERS["en"])
    return any(word in words for words in function_words) or bool(lemminflect.getAllLemmas(word))
