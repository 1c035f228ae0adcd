"""Quoting in messages. A message quotes every item that is wrong, so a stored detection identifies its errors."""

import re
from collections.abc import Iterable

_QUOTED_ITEM = re.compile("“([^“”]*)”")
MAX_EXCERPT_LENGTH = 60


def quote_items(items: Iterable[str]) -> str:
    """Format the distinct ``items`` as ``“a”, “b” and “c”``."""
    *leading, last = (f"“{item.replace('“', '"').replace('”', '"')}”" for item in dict.fromkeys(items))
    return f"{', '.join(leading)} and {last}" if leading else last


def quote_excerpt(text: str) -> str:
    """Quote ``text`` on one line, shortened to ``MAX_EXCERPT_LENGTH`` characters."""
    text = " ".join(text.split())
    return quote_items([text if len(text) <= MAX_EXCERPT_LENGTH else text[: MAX_EXCERPT_LENGTH - 1] + "…"])


def parse_quoted_items(message: str) -> list[str]:
    return _QUOTED_ITEM.findall(message)


def describe_mismatch(noun: str, missing: list[str], added: list[str]) -> str:
    """Describe the source items that are ``missing`` from a translation, and the items that it has ``added``."""
    if not missing:
        return f"The translation adds the {_format_items(noun, added)}, which the source does not have."
    if not added:
        return f"The translation does not have the source's {_format_items(noun, missing)}."
    return f"The source has the {_format_items(noun, missing)}, but the translation has {quote_items(added)}."


def _format_items(noun: str, items: list[str]) -> str:
    return f"{noun}{'s' if len(set(items)) > 1 else ''} {quote_items(items)}"
