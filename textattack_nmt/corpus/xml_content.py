"""Streams an XML file, and turns the content of an element into text. No entity is expanded and no DTD is loaded."""

import re
import sys
from collections.abc import Collection, Iterator
from html import escape
from typing import Any

from lxml import etree

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.corpus.streams import MAX_DEPTH, check_depth, open_binary
from textattack_nmt.text.messages.markup import mark_untranslatable
from textattack_nmt.text.protected_spans import find_protected_spans, mask_spans

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# These hold the original document's own code, such as <b>, as text.
NATIVE_CODE_TAGS = {"bpt", "ept", "it", "ph", "ut"}
# These annotate the text for translators, and are no part of it.
ANNOTATION_TAGS = {"mrk", "sm", "em", "sub", "hi"}
# Without huge_tree, libxml2 refuses the original document that Trados embeds, from 10 MB on.
PARSER_OPTIONS = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "huge_tree": True,
}

# The text of each native code of a source, by tag name and id. A target may repeat the code without its content.
type NativeCodes = dict[tuple[str, str | None], str]


def iterate_elements(path: str, encoding: str, names: Collection[str]) -> Iterator[Any]:
    """Yield the root at its start, then each outermost element with one of ``names``, and release its content.

    Any ``encoding`` but UTF-8 overrides the file's.
    """
    with open_binary(path) as file:
        try:
            events = etree.iterparse(
                file, ("start", "end"), encoding=None if encoding == "utf-8" else encoding, **PARSER_OPTIONS
            )
            yield next(events)[1]
            depth, selected_element = 1, None
            for event, element in events:
                depth += 1 if event == "start" else -1
                check_depth(depth, path)
                if event == "start":
                    if selected_element is None and get_name(element) in names:
                        selected_element = element
                    continue
                if element is selected_element:
                    yield element
                    selected_element = None
                if selected_element is None and depth:
                    # Attributes stay, since units read those of the header.
                    element[:], element.text = [], None
                    if (previous := element.getprevious()) is not None and get_name(previous) != "header":
                        element.getparent().remove(previous)
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in str(error):  # libxml2 reads ahead of the events, up to its own limit.
                check_depth(MAX_DEPTH + 1, path)
            raise InputError(f"{path} is not well-formed XML: {summarize_error(error)}") from error
        except LookupError as error:
            raise InputError(f"unknown --encoding {encoding!r} for XML") from error


def get_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def get_attributes(element: Any) -> dict[str, str]:
    """Return the attributes by their names without a namespace."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def get_inherited(element: Any, attribute: str) -> str:
    return next((value for node in (element, *element.iterancestors()) if (value := node.get(attribute))), "")


def format_element(name: str, attributes: dict[str, str], content: str) -> str:
    start_tag = name + "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{start_tag}>{content}</{name}>" if content else f"<{start_tag}/>"


def serialize_content(element: Any, codes: NativeCodes | None = None, *, is_source: bool = False) -> str:
    """Return the text of ``element`` with its inline tags, without the indentation of a pretty-printer."""
    if element is None:
        return ""
    text = _serialize_children(element, {} if codes is None else codes, is_source)
    is_preserved = "\n" not in text or get_inherited(element, XML_SPACE) == "preserve"
    return text if is_preserved else re.sub(r"\n[ \t]+", " ", text.strip() if text.startswith("\n") else text)


def _serialize_children(element: Any, codes: NativeCodes, is_source: bool) -> str:
    children = (_serialize_inline(child, codes, is_source) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(children)


def _serialize_inline(element: Any, codes: NativeCodes, is_source: bool) -> str:
    if not (name := get_name(element)):
        return element.text if element.tag is etree.Entity else ""
    attributes = get_attributes(element)
    if name == "cp" and re.fullmatch("[0-9A-Fa-f]{1,6}", code := attributes.get("hex", "")):
        return chr(min(int(code, 16), sys.maxunicode))
    content = _serialize_children(element, codes, is_source)
    if name in ANNOTATION_TAGS:
        if attributes.get("mtype") == "x-sdl-deleted" or attributes.get("tctype") == "del":
            return ""
        is_protected = attributes.get("mtype") == "protected" or attributes.get("translate") == "no"
        return mark_untranslatable(content) if is_protected and is_source and content else content
    key = name, attributes.get("id")
    if name in NATIVE_CODE_TAGS and content:
        codes[key] = content if _is_protected(content) else format_element(name, attributes, "")
        return codes[key]
    return codes[key] if key[1] and key in codes else format_element(name, attributes, content)


def _is_protected(code: str) -> bool:
    """Whether ``code`` is recognised in text, as HTML is and RTF is not. memoQ writes "{}" for any formatting."""
    return code != "{}" and not mask_spans(code, (span[:2] for span in find_protected_spans(code))).strip()
