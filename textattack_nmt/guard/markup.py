"""Pairs the tags of a text into well-nested elements: XML, HTML, BBCode and Markdown."""

import re
from collections import Counter
from typing import NamedTuple

from textattack_nmt.core.records import Span
from textattack_nmt.text.protected_spans import find_protected_spans

# These separate pieces of text that are translated on their own.
BLOCK_NAMES = frozenset(
    """address article aside blockquote br button caption dd div dl dt figcaption footer h1 h2 h3 h4 h5 h6 header hr li
    nav ol option p section table tbody td tfoot th thead title tr ul""".split()
)
BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_TAG = re.compile(r"[<\[](/?)([\w:.-]+).*?(/?)[>\]]", re.DOTALL)


class Element(NamedTuple):
    opening: Span
    closing: Span


def get_tag_name(tag: str) -> str | None:
    return match[2].lower() if (match := _TAG.fullmatch(tag)) else None


def is_block_tag(tag: str) -> bool:
    return get_tag_name(tag) in BLOCK_NAMES


def find_elements(text: str) -> tuple[list[Element], list[Span]]:
    """Return the elements of ``text`` in the order of their opening tags, and the tags that have no partner."""
    elements: list[Element] = []
    unpaired: list[Span] = []
    stack: list[tuple[str, Span]] = []
    open_counts: Counter[str] = Counter()
    for start, end, kind in find_protected_spans(text):
        if kind != "markup":
            continue
        name, may_open, may_close = _classify_tag(text[start:end])
        if may_close and open_counts[name]:
            while (item := stack.pop())[0] != name:
                open_counts[item[0]] -= 1
                unpaired.append(item[1])
            open_counts[name] -= 1
            elements.append(Element(item[1], (start, end)))
        elif may_open:
            stack.append((name, (start, end)))
            open_counts[name] += 1
        else:
            unpaired.append((start, end))
    return sorted(elements), sorted(unpaired + [span for _, span in stack])


def _classify_tag(tag: str) -> tuple[str, bool, bool]:
    """Return the name that a partner must have, and whether ``tag`` may open and may close an element."""
    if match := _TAG.fullmatch(tag):
        return tag[0] + match[2].lower(), not (match[1] or match[3]), bool(match[1])
    if tag.endswith("[") or tag.startswith("]"):
        return "link", tag.endswith("["), tag.startswith("]")
    is_emphasis = not tag.strip("*_~")
    return tag, is_emphasis, is_emphasis
