"""Sentence boundaries, from sentencex and a profile's abbreviations."""

import re
from collections.abc import Container

from textattack_nmt.core.records import Span

_SURROGATE = re.compile("[\ud800-\udfff]")


def find_sentence_spans(text: str, language: str, abbreviations: Container[str]) -> list[Span]:
    """Return the spans of the sentences of ``text``, which cover all of it except the whitespace around them."""
    from sentencex import get_sentence_boundaries

    ends = [item["end_index"] for item in get_sentence_boundaries(language, _SURROGATE.sub("\ufffd", text))]
    spans: list[Span] = []
    last_word = ""
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if not (piece := text[start:end].strip()):
            continue
        start = text.index(piece, start)
        if spans and _continues_sentence(last_word, text[spans[-1][1] : start], piece, abbreviations):
            spans[-1] = (spans[-1][0], start + len(piece))
        else:
            spans.append((start, start + len(piece)))
        last_word = piece.rsplit(maxsplit=1)[-1].lstrip("\"'“„«‘([")
    return spans


def _continues_sentence(last_word: str, separator: str, next_text: str, abbreviations: Container[str]) -> bool:
    if not separator:  # Inside markup or code, as in "<b>Done.</b>".
        return last_word[-1:].isascii()
    if "\n" in separator or not last_word.endswith("."):
        return False
    return last_word[:-1] in abbreviations or (last_word[:-1].isdigit() and next_text[0].islower())  # "3. kez"
