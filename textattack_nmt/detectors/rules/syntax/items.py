"""Named placeholders, tags, entities, URLs and addresses, which a translation must repeat in any order."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import Formatter
from typing import NamedTuple

from textattack_nmt.core.records import LanguagePair, Span, TranslationExample
from textattack_nmt.detectors.messages import Description, describe_mismatch, quote_items
from textattack_nmt.detectors.tokens import CACHE_SIZE, get_protected_spans
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.messages.choices import find_syntax_spans, parse_message
from textattack_nmt.text.messages.markup import KNOWN_TAGS, UNTRANSLATABLE_END, UNTRANSLATABLE_START, Tag, parse_tag

# Letters and punctuation are text, even as entities. "&amp;" may become the word "and".
_PUNCTUATION = frozenset("\"'‘’“”„«»–—…\xa0\u202f&")
_QT_ARGUMENT = re.compile(r"%L?(\d+|n)")
_NAMED_PERCENT = re.compile(r"%(?:\{|[A-Z_][A-Z0-9_]+%$)")
# The style of a number or date differs between languages.
_LOCAL_STYLE = re.compile(r"(?:(?<=,number)|(?<=,date|,time)),.*(?=\})|:(?=[^}]*(?:%[A-Za-z]|yy|MM|dd|mm)).*(?=\})")
_FLUENT_CALL = re.compile(r"\{(?:[A-Z]+\((\$[\w-]+)|(-[\w-]+)\().*")
_EXAMPLE_URL = re.compile(r"\w+://(?:server|host|user)[/:@]")
_COUNT_NAME = re.compile(r"(?i)count|num|quantity|total|\bn\b|^%L?\d|^\{\d")
_NOUNS = {"markup": "tag", "metavariable": "tag", "url": "URL", "address": "address"}


class Item(NamedTuple):
    """``key`` is equal for items that are interchangeable.

    ``kind`` is that of the protected span, or ``printf``, ``qt``, ``markdown`` or ``metavariable``.
    """

    key: str | Tag
    text: str
    span: Span
    kind: str


@lru_cache(CACHE_SIZE)
def find_items(text: str) -> tuple[Item, ...]:
    """Return the protected spans of ``text``, without the syntax of its choices apart from ``#``."""
    if not (spans := get_protected_spans(text)):
        return ()
    syntax_starts = {start for start, _ in find_syntax_spans(text, parse_message(text))}
    items, field_index = [], 0
    for start, end, kind in spans:
        key = content = text[start:end]
        if (start in syntax_starts and content != "#") or content in (UNTRANSLATABLE_START, UNTRANSLATABLE_END):
            continue
        if kind == "entity" and ((key := html.unescape(content)) in _PUNCTUATION or key.isalpha()):
            continue
        if kind == "markup" and (content[0] not in "<[" or content == "["):
            kind = "markdown"
        elif kind == "placeholder" and (match := _QT_ARGUMENT.fullmatch(content)):
            key, kind = f"%{match[1]}", "qt"
        elif kind == "placeholder" and content[0] == "%" and not _NAMED_PERCENT.match(content):
            kind = "printf"
        elif kind == "placeholder":
            key = _LOCAL_STYLE.sub("", "".join(content.split()))
            key = _FLUENT_CALL.sub(lambda match: f"{{{match[1] or match[2]}}}", key)
            if key.startswith('{"'):
                continue
            if key[:2] in ("{}", "{:", "{!") and not key[2:3].isupper():  # str.format numbers these fields itself.
                key, field_index = f"{{{field_index}{key[1:]}", field_index + 1
        items.append(Item((kind == "markup" and parse_tag(content)) or key, content, (start, end), kind))
    end_names = {item.key.name for item in items if isinstance(item.key, Tag) and item.key.is_end}
    return tuple(item._replace(kind="metavariable") if _is_metavariable(item, end_names) else item for item in items)


def _is_metavariable(item: Item, end_names: set[str]) -> bool:
    """Whether ``item`` is like the <file> of a usage line, whose words are translated."""
    tag = item.key
    if not isinstance(tag, Tag) or tag.is_end or tag.is_empty or tag.name in end_names or tag.name.isdigit():
        return False
    return "=" not in item.text and (tag.name not in KNOWN_TAGS or bool(tag.attributes))


def check_items(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    source_items, target_items = find_items(example.source), find_items(example.translation)
    if not source_items and not target_items:
        return
    ignored_kinds = {"printf", "markdown", "metavariable"}
    if not _has_qt_arguments(source_items, languages):
        ignored_kinds.add("qt")
    source_tags = {item.key for item in source_items if item.kind == "metavariable"}
    compared_source, compared_target = (
        [item for item in items if item.kind not in ignored_kinds and item.text != "#" and item.key not in source_tags]
        for items in (source_items, target_items)
    )
    # The words of smb://server/file are translated.
    if schemes := tuple(item.text.partition("//")[0] for item in source_items if _EXAMPLE_URL.match(item.text)):
        compared_source, compared_target = (
            [item for item in items if not item.text.startswith(schemes)]
            for items in (compared_source, compared_target)
        )
    missing = _subtract_items(compared_source, compared_target, example.translation)
    added = _subtract_items(compared_target, compared_source, example.source)
    if choices := [
        *parse_message(example.source).iterate_choices(),
        *parse_message(example.translation).iterate_choices(),
    ]:
        # Branches repeat their items, and the check of choices compares them one by one.
        keys = {item.key for item in source_items} & {item.key for item in target_items}
        keys |= {f"{{{choice.name}{suffix}}}" for choice in choices for suffix in ("", ",number")}
        missing, added = ([item for item in items if item.key not in keys] for items in (missing, added))
    if (metadata := example.metadata) and metadata.other_source is not None:
        other_keys = {item.key for item in find_items(metadata.other_source)}
        added = [item for item in added if item.key not in other_keys]
        if metadata.is_count_optional and len(missing) == 1 and is_count_name(missing[0].text):
            missing = []
    if source_tags and not re.search(r"[<＜〈‹«]|\b[^\W\da-z]{2}", example.translation):
        missing += [item for item in source_items if item.kind == "metavariable"]
    if missing or added:
        noun = _NOUNS.get((missing or added)[0].kind, "placeholder")
        yield describe_mismatch(noun, example, *([item.span for item in items] for items in (missing, added)))
    elif (tag := _find_unbalanced_tag(target_items)) and not _find_unbalanced_tag(source_items):
        message = f"The tag {quote_items([tag.text])} is out of order, so the markup is unbalanced."
        yield Description(message, None, tag.span, (), (tag.text,))
    elif (
        any(item.text[0] == "{" for item in compared_source)
        and not choices
        and (error := _find_format_error(example.translation))
        and not _find_format_error(example.source)
    ):
        yield Description(f"The translation is no valid format string: {error}.", added=(error,))


def is_count_name(placeholder: str) -> bool:
    return bool(_COUNT_NAME.search(placeholder))


def _has_qt_arguments(source_items: Sequence[Item], languages: LanguagePair) -> bool:
    """Whether "%1" is an argument. Turkish writes percentages that way."""
    texts = [item.text for item in source_items if item.kind == "qt"]
    if any(text != "%n" and not text[1:].isdigit() for text in texts) or texts == ["%n"]:
        return True
    locale = get_profile(languages.source_tag).locale if texts else None
    return bool(texts) and not (locale and locale.percent_formats[None].pattern.startswith("%"))


def _subtract_items(items: list[Item], other_items: list[Item], other_text: str) -> list[Item]:
    """Return the ``items`` that have no counterpart in ``other_items``."""
    counts, unmatched = Counter(item.key for item in other_items), []
    for item in items:
        counts[item.key] -= 1
        if counts[item.key] < 0:
            unmatched.append(item)
    if not unmatched:
        return []
    text_counts = Counter(item.text for item in items)
    # An item can be intact and yet not be delimited, as a URL is before a suffix or in unspaced text.
    delimited_texts = {item.text for item in other_items}
    intact_texts = {
        text
        for text in {item.text for item in unmatched} - delimited_texts
        if count_occurrences(text, other_text) >= text_counts[text]
    }
    other_urls = [item.text for item in other_items if item.kind in ("url", "address")]
    return [
        item
        for item in unmatched
        if item.text not in intact_texts
        and not any(item.text.startswith(url) and not item.text[len(url) :][:1].isalnum() for url in other_urls)
    ]


def count_occurrences(item: str, text: str) -> int:
    """Count the occurrences of ``item`` that no ASCII letter or digit continues."""
    following_characters = (piece[:1] for piece in text.split(item)[1:])
    return sum(not (item[-1].isalnum() and char.isascii() and char.isalnum()) for char in following_characters)


def _find_unbalanced_tag(items: Sequence[Item]) -> Item | None:
    tags = [(item, item.key) for item in items if isinstance(item.key, Tag)]
    paired_names = {tag.name for _, tag in tags if tag.is_end}
    open_names: list[str] = []
    for item, tag in tags:
        if tag.is_end and (not open_names or open_names.pop() != tag.name):
            return item
        if not tag.is_end and not tag.is_empty and tag.name in paired_names:
            open_names.append(tag.name)
    return None


def _find_format_error(text: str) -> str | None:
    try:
        list(Formatter().parse(text))
    except ValueError as error:
        return str(error)
    return None
