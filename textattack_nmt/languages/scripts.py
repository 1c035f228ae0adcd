"""Text operations that depend on the script of each character, and not on the language."""

import re

import regex

KANA = r"\p{Hiragana}\p{Katakana}ーｰﾞﾟ"
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

_CJK_CHARACTER = regex.compile(rf"[\p{{Han}}{KANA}]")
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]"
_TOKEN = regex.compile(rf"{_LETTER}+|[[{UNSPACED_SCRIPTS}]&&\p{{L}}]\p{{M}}*", regex.V1)
# Finds the same tokens several times faster in text without combining marks or unspaced scripts.
_ALPHABETIC_TOKEN = re.compile(r"[^\W\d_²³¹¼-¾]+")
_COMPLEX_CHARACTER = re.compile(r"[^\x00-\u02ff\u0370-\u0482\u1e00-\u206f€]")


def is_cjk(text: str) -> bool:
    return not text.isascii() and _CJK_CHARACTER.search(text) is not None


def lowercase_text(text: str) -> str:
    """``str.lower``, except that the length never changes."""
    return text.replace("İ", "i").lower()


def select_token_pattern(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    """Return a pattern for the tokens of ``text``: runs of letters, and single letters in unspaced scripts."""
    return _ALPHABETIC_TOKEN if text.isascii() or not _COMPLEX_CHARACTER.search(text) else _TOKEN
