"""Word segmentation. Punctuation, symbols and emoji are not words."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import regex

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_english_name
from textattack_nmt.core.records import Span, Word
from textattack_nmt.languages.japanese import check_tagger, split_japanese
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.languages.scripts import KANA
from textattack_nmt.languages.scripts import is_cjk as is_cjk

_CJK = rf"\p{{Han}}{KANA}"
_SOUTHEAST_ASIAN = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_CJK}{_SOUTHEAST_ASIAN}]]"
_STEM = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d]*"
_JOINED = r"{stem}(?:['’.,-](?:(?<![.,])|(?<=\d.)(?=\d)){stem})*"
_CJK_RUN = rf"[[{_CJK}]&&[\p{{L}}\p{{N}}]][[[{_CJK}]&&[\p{{L}}\p{{N}}]]\p{{M}}]*"
_SOUTHEAST_ASIAN_RUN = rf"(?=\p{{L}}){_SOUTHEAST_ASIAN}+"

WORD_OR_RUN = regex.compile(rf"{_JOINED.format(stem=_STEM)}|({_CJK_RUN})|({_SOUTHEAST_ASIAN_RUN})", regex.V1)
# The same words in precomposed Latin text, found five times as fast.
_LATIN_LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏ"
_LATIN_WORD = re.compile(f"({_JOINED.format(stem=f'[{_LATIN_LETTERS}]++')})")
_NON_LATIN = re.compile(rf"[^\x00-\x7f{_LATIN_LETTERS}\u2010-\u205e\u00a0¡£«°»¿€]")
_KANA_CHARACTER = regex.compile(rf"[{KANA}]")
GRAPHEME = regex.compile(r"\X")
_create_word = partial(tuple.__new__, Word)  # Word._make, without a Python call for each word.


class SegmentedText(NamedTuple):
    """``words`` and their ``spans`` in ``text`` as parallel lists, which are cheaper to build than ``Word`` records."""

    text: str
    words: list[str]
    spans: list[Span]


def check_segmentable(language: str | None) -> None:
    """Raise ``InputError`` if ``language`` has no word segmenter, or its segmenter is not installed."""
    if language and get_profile(language).segmenter == "none":
        raise InputError(f"{get_english_name(language)} text cannot be edited: there is no word segmenter for it")
    check_tagger(language)


def find_words(text: str, language: str | None = None) -> list[Word]:
    """Return the words of ``text`` in order. The script selects the segmenter, so mixed text works in any language."""
    if _is_latin(text):
        words, offsets = _split_latin(text)
        return list(map(_create_word, zip(offsets[::2], offsets[1::2], words, strict=False)))
    return _find_words_in_any_script(text, language)


def segment_text(text: str, language: str | None = None) -> SegmentedText:
    """Return the words of ``find_words`` as a ``SegmentedText``."""
    if _is_latin(text):
        words, offsets = _split_latin(text)
        return SegmentedText(text, words, list(zip(offsets[::2], offsets[1::2], strict=False)))
    records = _find_words_in_any_script(text, language)
    return SegmentedText(text, [word.text for word in records], [(word.start, word.end) for word in records])


def _is_latin(text: str) -> bool:
    return text.isascii() or not _NON_LATIN.search(text)


def _split_latin(text: str) -> tuple[list[str], list[int]]:
    """Return the words, and their alternating start and end offsets."""
    pieces = _LATIN_WORD.split(text)
    return pieces[1::2], list(accumulate(map(len, pieces)))


def _find_words_in_any_script(text: str, language: str | None) -> list[Word]:
    words = []
    for match in WORD_OR_RUN.finditer(text):
        if match.lastindex is None:
            words.append(_create_word((*match.span(), match[0])))
        elif match.lastindex == 2:
            words += _segment_run(match[0], match.start(), _split_with_icu)
        else:
            words += _segment_run(match[0], match.start(), _select_cjk_splitter(text, language))
    return words


def _select_cjk_splitter(text: str, language: str | None) -> Callable[[str], list[str]]:
    """ICU splits the Japanese inside text of another language, so that only ``language`` ja needs MeCab."""
    segmenter = get_profile(language).segmenter
    if segmenter == "mecab":
        return split_japanese
    return _split_with_icu if segmenter != "jieba" and _KANA_CHARACTER.search(text) else _split_chinese


def follows_space(text: str, word: Word) -> bool:
    return word.start > 0 and text[word.start - 1].isspace()


def is_word(text: str) -> bool:
    return WORD_OR_RUN.fullmatch(text) is not None


def split_graphemes(text: str) -> list[str]:
    """Split ``text`` into grapheme clusters, so that a combining mark stays with its letter."""
    return list(text) if text.isascii() else GRAPHEME.findall(text)


def _segment_run(run: str, offset: int, split: Callable[[str], list[str]]) -> Iterator[Word]:
    boundaries = {match.end() for match in GRAPHEME.finditer(run)}
    start = end = 0
    for piece in split(run):
        end += len(piece)
        if end in boundaries:
            yield Word(offset + start, offset + end, run[start:end])
            start = end


def _split_chinese(run: str) -> list[str]:
    import rjieba

    return rjieba.cut(run)


def _split_with_icu(run: str) -> list[str]:
    """ICU selects its Japanese, Thai, Lao, Khmer or Burmese dictionary by script."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))
