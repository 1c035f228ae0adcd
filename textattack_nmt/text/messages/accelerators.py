"""Accelerator keys: the ``&`` or ``_`` before the letter that selects a menu item."""

import re

from textattack_nmt.languages.profile import get_profile

MAX_LABEL_LENGTH = 80
MIN_WORD_LENGTH = 3
_ENTITY = re.compile(r"&(?:&|#?\w+;)")
_MARKED_WORD = re.compile(r"(?<![^\s(“\"'/-])([^\W\d_]*+)([&_])([^\W_]++)(?![\w=(]|\.\w)")


def find_markers(text: str, marker: str) -> list[int]:
    """Return the index of each ``marker`` that precedes a letter or digit, and starts no entity."""
    text = _ENTITY.sub(lambda match: " " * len(match[0]), text)
    return [match.start() for match in re.finditer(rf"{marker}[^\W_]", text)]


def find_accelerator(text: str, tag: str | None) -> int | None:
    """Return the index of the marker in a label such as "&Open" or "E_xit". "R&D" and "user_name" have none."""
    if len(text) > MAX_LABEL_LENGTH or ("&" not in text and "_" not in text) or "\n" in text:
        return None
    profile = get_profile(tag)
    for match in _MARKED_WORD.finditer(text):
        prefix, marker, suffix = match.groups()
        if find_markers(text, marker) != [match.start(2)] or (marker == "_" and text.count("_") > 1):
            continue
        if not prefix:
            if suffix[0].isupper() or text.endswith(")") or (not text[0].islower() and profile.is_word(suffix)):
                return match.start(2)
        elif suffix.islower() and not text[0].islower() and profile.is_word(prefix + suffix):
            is_identifier = all(len(part) >= MIN_WORD_LENGTH and profile.is_word(part) for part in (prefix, suffix))
            if marker == "&" or prefix[0].isupper() or not is_identifier:
                return match.start(2)
    return None
