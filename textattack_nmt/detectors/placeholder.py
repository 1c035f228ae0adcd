"""``placeholder``: a placeholder, tag, entity, URL or address is lost, changed, added or unbalanced."""

import html
import re
from collections import Counter
from typing import NamedTuple

from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, create_detection
from textattack_nmt.detectors.messages import describe_mismatch, quote_items
from textattack_nmt.detectors.tokens import get_protected_spans
from textattack_nmt.text.icu_messages import find_icu_syntax

_TAG_NAME = re.compile(r"<(/?)([\w:.-]+)[^>]*?(/?)>")
_ARGUMENT_INDEX = re.compile(r"^%\d+\$")
# The values of these attributes are text, which is meant to be translated.
_TEXT_ATTRIBUTE = re.compile(r"""\b(alt|title|placeholder|aria-label)=("[^"]*"|'[^']*')""")
# Punctuation differs between languages, and so do the entities that encode it.
_PUNCTUATION = frozenset("\"'‘’“”„«»–—…\xa0")


class Item(NamedTuple):
    """``key`` is equal for items that are interchangeable."""

    key: str
    text: str
    span: Span
    kind: str


class PlaceholderDetector(RuleDetector):
    error_type = "placeholder"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        source_items, target_items = _find_items(example.source), _find_items(example.translation)
        if not source_items and not target_items:
            return None
        missing = _subtract_items(source_items, target_items, example.translation)
        added = _subtract_items(target_items, source_items, example.source)
        if missing or added:
            noun = {"markup": "tag", "url": "URL"}.get(kind := (missing or added)[0].kind, kind)
            noun = noun if noun in ("tag", "URL") else "placeholder"
            description = describe_mismatch(noun, example, *([i.span for i in items] for items in (missing, added)))
            return create_detection(self.error_type, 1 - 0.1 / len(missing + added), description)
        if (tag := _find_unbalanced_tag(target_items)) and not _find_unbalanced_tag(source_items):
            message = f"The tag {quote_items([tag.text])} is out of order, so the markup is unbalanced."
            return self.create_detection(0.9, message, None, tag.span)
        return None


def _find_items(text: str) -> list[Item]:
    items, icu_spans = [], find_icu_syntax(text) if "{" in text else ()
    for span in get_protected_spans(text):
        item = text[span.start : span.end]
        if (span.start, span.end) in icu_spans:
            # Plural categories differ between languages, so only the argument's name and type must be kept.
            if not item.startswith("{"):
                continue
            key = "".join(item.split()).rpartition(",")[0]
        elif span.kind == "entity":
            key = html.unescape(item)
            if key in _PUNCTUATION:
                continue
        elif span.kind == "markup":
            key = "".join(_TEXT_ATTRIBUTE.sub(r"\1", item).split()).replace("'", '"')
        else:
            key = _ARGUMENT_INDEX.sub("%", item)
        items.append(Item(key, item, (span.start, span.end), span.kind))
    return items


def _subtract_items(items: list[Item], other_items: list[Item], other_text: str) -> list[Item]:
    """Return the ``items`` that have no counterpart in ``other_items``."""
    counts = Counter(item.key for item in other_items)
    unmatched = []
    for item in items:
        counts[item.key] -= 1
        # An item can be intact and yet not be delimited, as a URL is before a suffix or in unspaced text.
        occurrences = re.findall(
            re.escape(item.text) + ("(?![A-Za-z0-9])" if item.text[-1].isalnum() else ""), other_text
        )
        is_intact = len(occurrences) >= sum(other.text == item.text for other in items)
        extends_item = item.kind in ("url", "address") and any(
            item.text.startswith(other.text) and not item.text[len(other.text) :][:1].isalnum() for other in other_items
        )
        # "&amp;" may be written as the word "and".
        if counts[item.key] < 0 and not is_intact and not extends_item and item.key != "&":
            unmatched.append(item)
    return unmatched


def _find_unbalanced_tag(items: list[Item]) -> Item | None:
    tags = [(item, match) for item in items if item.kind == "markup" and (match := _TAG_NAME.fullmatch(item.text))]
    paired_names = {match[2] for _, match in tags if match[1]}
    open_names: list[str] = []
    for item, match in tags:
        is_closing, name, is_empty = match.groups()
        if is_closing and (not open_names or open_names.pop() != name):
            return item
        if not is_closing and not is_empty and name in paired_names:
            open_names.append(name)
    return None
