"""MeCab with the IPA dictionary: Japanese words, their features and their readings."""

from functools import cache
from typing import Any

from textattack_nmt.core.errors import InputError

_HIRAGANA_BY_KATAKANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_READING_INDEX = 7


@cache
def load_tagger(options: str = "") -> Any:
    """Return a ``MeCab.Tagger``; raise ``InputError`` with the fix if MeCab or its dictionary is not installed."""
    try:
        import ipadic
        import MeCab
    except ImportError:
        raise InputError(
            "Japanese as a source or target language needs MeCab: use Python 3.14, with mecab-python3 and ipadic"
        ) from None
    return MeCab.Tagger(f"{ipadic.MECAB_ARGS} {options}")


def check_tagger(*languages: str | None) -> None:
    """Raise ``InputError`` if one of ``languages`` is Japanese and MeCab is not installed."""
    if "ja" in languages:
        load_tagger()


def split_japanese(text: str) -> list[str]:
    return load_tagger("-Owakati").parse(text).split()


def tag_japanese(text: str) -> list[tuple[str, list[str]]]:
    """Return each word of ``text`` with its dictionary features, which start with the part of speech."""
    rows = (line.partition("\t") for line in load_tagger().parse(text.replace("\0", " ")).split("\n"))
    return [(word, features.split(",")) for word, _, features in rows if features]


def is_japanese_word(text: str) -> bool:
    """Whether ``text`` is one dictionary entry. MeCab gives no reading for an unknown word."""
    words = tag_japanese(text)
    return len(words) == 1 and len(words[0][1]) > _READING_INDEX


def convert_to_hiragana(text: str) -> str:
    return text.translate(_HIRAGANA_BY_KATAKANA)


def get_japanese_reading(text: str) -> str:
    """Return ``text`` in hiragana, as it is typed. Unknown words stay as they are."""
    readings = (
        features[_READING_INDEX] if len(features) > _READING_INDEX else word for word, features in tag_japanese(text)
    )
    return convert_to_hiragana("".join(readings))
