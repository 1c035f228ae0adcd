"""Spans that an edit must not change: placeholders, markup, URLs, numbers and the like."""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from textattack_nmt.core.errors import InputError
from textattack_nmt.text.icu_messages import find_icu_syntax
from textattack_nmt.text.protected_patterns import (
    ASCII_TRIGGER,
    DIGIT_TRIGGER,
    EMOJI_TRIGGER,
    MAX_PREFIX_LENGTHS,
    SPAN_RULES,
    TRIGGER,
)

PROTECTED_KINDS = ("placeholder", "markup", "entity", "url", "address", "handle", "code", "emoji", "tag", "number")

_TRIGGER, _ASCII_TRIGGER = re.compile(TRIGGER), re.compile(ASCII_TRIGGER)


class ProtectedSpan(NamedTuple):
    """``text[start:end]`` is of ``kind``: one of ``PROTECTED_KINDS``, or ``"pattern"`` for a user's pattern."""

    start: int
    end: int
    kind: str


def find_protected_spans(
    text: str, kinds: Sequence[str] = PROTECTED_KINDS, patterns: Sequence[str] = ()
) -> list[ProtectedSpan]:
    """Return the sorted, disjoint spans of ``text`` that are of one of ``kinds`` or match one of ``patterns``.

    An ICU ``plural`` or ``select`` argument gives one placeholder span for each piece of syntax between its messages.
    Raise ``InputError`` if one of ``patterns`` is not a regular expression.
    """
    triggers = (_ASCII_TRIGGER if text.isascii() else _TRIGGER).findall(text)
    spans = _find_builtin_spans(text, frozenset(triggers), tuple(kinds)) if triggers else []
    if not patterns:
        return spans
    matches = (match for pattern in patterns for match in compile_user_pattern(pattern).finditer(text))
    return _remove_overlaps([*spans, *(ProtectedSpan(*match.span(), "pattern") for match in matches)])


@lru_cache(maxsize=256)
def compile_user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"protected pattern {pattern!r} is not a regular expression: {error}") from None


def _find_builtin_spans(text: str, triggers: frozenset[str], kinds: tuple[str, ...]) -> list[ProtectedSpan]:
    if "{" in text and "placeholder" in kinds and (icu_spans := find_icu_syntax(text)):
        # Mask the syntax, or the message in "one {file}" would match as a brace placeholder.
        characters = list(text)
        for start, end in icu_spans:
            characters[start:end] = "\0" * (end - start)
        syntax = [ProtectedSpan(start, end, "placeholder") for start, end in icu_spans]
        return _remove_overlaps(syntax + _scan_text("".join(characters), triggers, kinds))
    return _scan_text(text, triggers, kinds)


def _scan_text(text: str, triggers: frozenset[str], kinds: tuple[str, ...]) -> list[ProtectedSpan]:
    pattern, group_kinds, prefix_length = _compile_rules(triggers, kinds)
    trigger_pattern = _ASCII_TRIGGER if text.isascii() else _TRIGGER
    spans: list[ProtectedSpan] = []
    position = 0
    while group_kinds and (trigger := trigger_pattern.search(text, position)):
        match = pattern.search(text, max(position, trigger.start() - prefix_length))
        if not match:
            break
        position = match.end()
        spans.append(ProtectedSpan(match.start(), position, group_kinds[(match.lastindex or 1) - 1]))
    return spans


@lru_cache(maxsize=4096)
def _compile_rules(triggers: frozenset[str], kinds: tuple[str, ...]) -> tuple[re.Pattern[str], list[str], int]:
    """Return one pattern for the rules that can match, the kind of each group, and the longest prefix of a span."""
    classes = {DIGIT_TRIGGER if item.isdigit() else item if item.isascii() else EMOJI_TRIGGER for item in triggers}
    rules = [rule for rule in SPAN_RULES if rule.kind in kinds and not classes.isdisjoint(rule.triggers)]
    prefix_length = max((MAX_PREFIX_LENGTHS.get(rule.kind, sys.maxsize) for rule in rules), default=0)
    return re.compile("|".join(f"({rule.pattern})" for rule in rules)), [rule.kind for rule in rules], prefix_length


def _remove_overlaps(spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    """Trim each span to start after the earlier ones, so that the same characters stay covered."""
    disjoint_spans, covered_end = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span.start, -span.end)):
        if end > max(start, covered_end):
            disjoint_spans.append(ProtectedSpan(max(start, covered_end), end, kind))
            covered_end = end
    return disjoint_spans
