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
_ASCII_TOKEN_TABLE = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256)).lower()
_COMPLEX_CHARACTER = re.compile(r"[^\x00-\u02ff\u0370-\u0482\u1e00-\u206f€]")


def is_cjk(text: str) -> bool:
    return not text.isascii() and _CJK_CHARACTER.search(text) is not None


def lowercase_text(text: str) -> str:
    """``str.lower``, except that the length never changes."""
    return text.replace("İ", "i").lower()


def find_tokens(text: str) -> list[str]:
    """Return the lower-case runs of letters in ``text``. In unspaced scripts each letter is a token."""
    if text.isascii():
        return text.encode().translate(_ASCII_TOKEN_TABLE).decode().split()
    text = lowercase_text(text)
    return (_TOKEN if _COMPLEX_CHARACTER.search(text) else _ALPHABETIC_TOKEN).findall(text)
