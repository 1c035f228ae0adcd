"""Android's string resources."""

import re
from collections.abc import Iterator
from typing import Any

from textattack_nmt.corpus.streams import join_surrogates
from textattack_nmt.corpus.xml_content import format_element, get_attributes, get_name

_REFERENCE = re.compile(r"[@?](?:[\w.]+:)?\w+/[\w.]+|@null")
_TOKEN = re.compile(r'\\u[0-9A-Fa-f]{4}|\\.|"|[ \t\r\n]+', re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "t": "\t"}


def read_android_resource(element: Any) -> Iterator[tuple[str, str]]:
    """Yield the key and text of a ``string``, or of each item of a ``plurals`` or ``string-array``."""
    if element.get("translatable") == "false":
        return
    name = element.get("name", "") + (f"[{product}]" if (product := element.get("product")) else "")
    items = [(f"{name}[{item.get('quantity', index)}]", item) for index, item in enumerate(element.iterfind("item"))]
    for key, item in [(name, element)] if get_name(element) == "string" else items:
        if not _REFERENCE.fullmatch(content := _serialize_content(item).strip(" \t\r\n")):
            yield key, _unescape_text(content)


def _serialize_content(element: Any) -> str:
    pieces = [element.text or ""]
    for child in element:
        name, content = get_name(child), _serialize_content(child)
        if name and name != "g":  # xliff:g only describes its content to translators.
            start_tag, _, end_tag = format_element(name, get_attributes(child), content and "\0").partition("\0")
            content = re.sub(r'["\\]', r"\\\g<0>", start_tag) + content + end_tag
        pieces += [content, child.tail or ""]
    return "".join(pieces)


def _unescape_text(content: str) -> str:
    """Apply the escapes. Whitespace collapses except between double quotes, which are no part of the text."""
    is_quoted = False

    def replace_token(match: re.Match[str]) -> str:
        nonlocal is_quoted
        if (token := match[0]) == '"':
            is_quoted = not is_quoted
            return ""
        if token[0] != "\\":
            return token if is_quoted else " "
        return chr(int(token[2:], 16)) if len(token) > 2 else _ESCAPED_CHARACTERS.get(token[1], token[1])

    return join_surrogates(_TOKEN.sub(replace_token, content))
