"""Apple's ``.strings``, ``.stringsdict`` and ``.xcstrings`` files."""

import plistlib
import re
from collections.abc import Iterator
from typing import Any
from xml.parsers.expat import ExpatError

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.corpus.catalogs import Catalog, flatten_texts
from textattack_nmt.corpus.streams import join_surrogates

_BLANK = r"(?:\s++|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"|[\w$.:-]++'
_ENTRY = re.compile(rf"({_STRING}){_BLANK}(?:={_BLANK}({_STRING}){_BLANK})?;", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[Uu]([0-9A-Fa-f]{4})|(.))", re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t"}
DRAFT_STATES = ("new", "needs_review")


def parse_strings(text: str, path: str) -> dict[str, str]:
    texts, position, blank = {}, 0, re.compile(_BLANK)
    while (match := blank.match(text, position)) and (position := match.end()) < len(text):
        if not (entry := _ENTRY.match(text, position)):
            line_number = text.count("\n", 0, position) + 1
            raise InputError(f'{path}, line {line_number}: expected an entry of the form "key" = "text";')
        texts[_unescape_string(entry[1])], position = _unescape_string(entry[2] or entry[1]), entry.end()
    return texts


def _unescape_string(token: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else _ESCAPED_CHARACTERS.get(match[2], match[2])

    return join_surrogates(_ESCAPE.sub(unescape, token[1:-1] if token[0] == '"' else token))


def parse_stringsdict(text: str, path: str) -> dict[str, str]:
    try:
        document = plistlib.loads(re.sub(r"^<\?xml[^>]*>", "", text).encode(), fmt=plistlib.FMT_XML)
    except (ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not a valid property list: {summarize_error(error)}") from error
    texts = flatten_texts(document, path).items()
    return {
        key.removesuffix(".NSStringLocalizedFormatKey"): value for key, value in texts if not key.endswith("TypeKey")
    }


def parse_string_catalog(document: Any, path: str) -> list[Catalog]:
    """Return the catalog of each language. A key is its own source text unless the file gives another."""
    try:
        source = Catalog(path, {}, str(document["sourceLanguage"]))
        catalogs = {source.language: source}
        for key, entry in document["strings"].items():
            if entry.get("shouldTranslate") is False:
                continue
            localizations = {source.language: {"stringUnit": {"value": key}}} | entry.get("localizations", {})
            for language, localization in localizations.items():
                catalog = catalogs.setdefault(language, Catalog(path, {}, language))
                for name, text, state in _flatten_localization(localization, key, "%arg"):
                    catalog.texts[name] = text
                    if state in DRAFT_STATES:
                        catalog.draft_keys.add(name)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a valid string catalog: {type(error).__name__} {error}") from error
    return list(catalogs.values())


def _flatten_localization(node: Any, key: str, directive: str) -> Iterator[tuple[str, str, str | None]]:
    """Yield each key, text and state. In a substitution, ``%arg`` stands for ``directive``."""
    if unit := node.get("stringUnit"):
        yield key, unit["value"].replace("%arg", directive), unit.get("state")
    for variants in node.get("variations", {}).values():
        for name, variant in variants.items():
            yield from _flatten_localization(variant, f"{key}[{name}]", directive)
    for name, substitution in node.get("substitutions", {}).items():
        yield from _flatten_localization(substitution, f"{key}.{name}", f"%{substitution.get('formatSpecifier', '@')}")
