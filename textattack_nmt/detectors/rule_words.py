"""Reads ``data/rule_words.toml``, whose header describes the fields."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from textattack_nmt.core.languages import STANDARD_VARIETIES, get_base_language, parse_language


@cache
def _read_file() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("textattack_nmt").joinpath("data/rule_words.toml").read_text("utf-8"))


@cache
def _get_values(tag: str | None, field: str) -> list[Any]:
    """Return the values of ``field`` in the tables that apply to ``tag``, the most specific last."""
    names = ["root"]
    if tag and (language := get_base_language(tag)):
        language = STANDARD_VARIETIES.get(language, language)
        names += [language, f"{language}-{parse_language(tag).prefer_macrolanguage().maximize().script}"]
    return [table[field] for name in names if field in (table := _read_file().get(name, {}))]


def _split_words(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


def get_setting(tag: str | None, field: str) -> Any:
    """Return the most specific value of ``field``, or None."""
    return next(reversed(_get_values(tag, field)), None)


@cache
def get_words(tag: str | None, field: str) -> frozenset[str]:
    return frozenset(word for words in _get_values(tag, field) for word in _split_words(words))


def get_keyed_words(tag: str | None, field: str) -> list[tuple[str, str]]:
    """Return each word of the table ``field``, after its key."""
    tables = _get_values(tag, field)
    return [(key, word) for table in tables for key, words in table.items() for word in _split_words(words)]
