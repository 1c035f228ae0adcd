"""Tells prose from the keywords, commands and field dumps that a translation rightly copies."""

import re

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.tokens import mask_protected_spans
from textattack_nmt.languages.profile import LanguageProfile

MIN_PROSE_FRACTION = 0.7
# A word with the punctuation of prose around it: no "=", "|", "[", "/", "_" or leading hyphen.
_PLAIN_WORD = re.compile(r"""[(¿¡"'“‘„«]*([^\W\d_]+)(?:['’-][^\W\d_]+)*[)"'”’“»]*[.,;:!?…]*[)"'”’“»]*""")
_CODE_PUNCTUATION = re.compile(r"[=|\[\]{}^_/\\]|^-+\w")
_PROGRAM_OUTPUT = re.compile(
    r"(?<!\d)%[-\d.*]*[a-z]|\w=|=\w|[|\[\t]|\w_\w|(?<!\S)--?[a-z]|\w--\w| <[a-z-]+>\W*$|"
    r"\S  +\S.*\n|^  |(?:\w'?, '?\w+){4}"
)
_LIST_ITEM = re.compile(r"\w[\"'”»]?,$")


def is_prose(text: str, profile: LanguageProfile, span: Span | None = None) -> bool:
    """Whether most words of ``span`` are in the dictionary, free of code and no list. Names do not count.

    A text with no sign of a program's output is prose, however much slang it has.
    """
    if not _PROGRAM_OUTPUT.search(text) or not profile.is_spaced or not profile.has_dictionary:
        return True
    chunks = mask_protected_spans(text)[slice(*span or (None,))].split()
    words = [match[1] for chunk in chunks if (match := _PLAIN_WORD.fullmatch(chunk))]
    lowercase_words = [word for word in words if word.islower()] or words
    code_count = sum(bool(_CODE_PUNCTUATION.search(chunk)) for chunk in chunks)
    known_count = sum(map(profile.is_word, lowercase_words))
    is_list = len(chunks) > 3 and sum(bool(_LIST_ITEM.search(chunk)) for chunk in chunks) >= len(chunks) / 2
    return not is_list and known_count > 0 and known_count >= MIN_PROSE_FRACTION * (len(lowercase_words) + code_count)
