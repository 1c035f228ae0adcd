"""Spans that an edit must not change: placeholders, markup, URLs, numbers and the like."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Span
from textattack_nmt.text.messages.choices import find_syntax_spans, parse_message
from textattack_nmt.text.messages.markup import find_emphasis_delimiters
from textattack_nmt.text.protected_patterns import (
    ASCII_TRIGGER,
    DIGIT_TRIGGER,
    EMOJI_TRIGGER,
    MAX_PREFIX_LENGTHS,
    QT_TRIGGER,
    SPAN_RULES,
    TRIGGER,
)

PROTECTED_KINDS = ("placeholder", "markup", "entity", "url", "address", "handle", "code", "emoji", "tag", "number")

_TRIGGER, _ASCII_TRIGGER = re.compile(TRIGGER), re.compile(ASCII_TRIGGER)
_QT_ARGUMENT = re.compile(r"%(?:L|1(?![\d$]|[.,]\d))")


class ProtectedSpan(NamedTuple):
    """``text[start:end]`` is of ``kind``: one of ``PROTECTED_KINDS``, or ``"pattern"`` for a user's pattern."""

    start: int
    end: int
    kind: str


def find_protected_spans(
    text: str, kinds: Sequence[str] = PROTECTED_KINDS, patterns: Sequence[str] = ()
) -> list[ProtectedSpan]:
    """Return the sorted, disjoint spans of ``text`` that are of one of ``kinds`` or match one of ``patterns``.

    An ICU or Fluent choice gives one placeholder span for each piece of syntax between its branches, and a Markdown
    link or emphasis gives a markup span on each side of its text.
    Raise ``InputError`` if one of ``patterns`` is not a regular expression.
    """
    triggers = (_ASCII_TRIGGER if text.isascii() else _TRIGGER).findall(text)
    spans = _find_builtin_spans(text, frozenset(triggers), tuple(kinds)) if triggers else []
    if ("*" in text or "_" in text or "~" in text) and "markup" in kinds:
        delimiters = find_emphasis_delimiters(mask_spans(text, (span[:2] for span in spans), "\0"))
        spans = sorted([*spans, *(ProtectedSpan(*span, "markup") for span in delimiters)])
    if not patterns:
        return spans
    matches = (match for pattern in patterns for match in compile_user_pattern(pattern).finditer(text))
    return _remove_overlaps([*spans, *(ProtectedSpan(*match.span(), "pattern") for match in matches)])


def mask_spans(text: str, spans: Iterable[Span], character: str = " ") -> str:
    """Replace each character of ``spans``, which are sorted by their start, with ``character``."""
    pieces, position = [], 0
    for start, end in spans:
        if end > position:
            pieces += [text[position:start], character * (end - max(start, position))]
            position = end
    return "".join(pieces) + text[position:]


@lru_cache(maxsize=256)
def compile_user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"protected pattern {pattern!r} is not a regular expression: {error}") from None


def _find_builtin_spans(text: str, triggers: frozenset[str], kinds: tuple[str, ...]) -> list[ProtectedSpan]:
    if "%" in triggers and _QT_ARGUMENT.search(text):
        triggers |= {QT_TRIGGER}
    if "{" in triggers and "placeholder" in kinds and (message := parse_message(text)).choices:
        syntax_spans = sorted(find_syntax_spans(text, message))
        # Mask the syntax, or the branch in "one {file}" would match as a brace placeholder.
        spans = _scan_text(mask_spans(text, syntax_spans, "\0"), triggers, kinds)
        return _remove_overlaps([*(ProtectedSpan(*span, "placeholder") for span in syntax_spans), *spans])
    return _scan_text(text, triggers, kinds)


def _scan_text(text: str, triggers: frozenset[str], kinds: tuple[str, ...]) -> list[ProtectedSpan]:
    """Merge the next match of each rule. One pattern for each combination of rules would take longer to compile."""
    rules = _select_rules(triggers, kinds)
    trigger_pattern = _ASCII_TRIGGER if text.isascii() else _TRIGGER
    spans: list[ProtectedSpan] = []
    position, candidates = 0, [(-1, index, 0) for index in range(len(rules))]
    while candidates and (trigger := trigger_pattern.search(text, position)):
        while candidates and candidates[0][0] < position:
            _, index, _ = heappop(candidates)
            pattern, _, prefix_length = rules[index]
            if match := pattern.search(text, max(position, trigger.start() - prefix_length)):
                heappush(candidates, (match.start(), index, match.end()))
        if candidates:
            start, index, position = candidates[0]
            spans.append(ProtectedSpan(start, position, rules[index][1]))
    return spans


@lru_cache(maxsize=4096)
def _select_rules(triggers: frozenset[str], kinds: tuple[str, ...]) -> list[tuple[re.Pattern[str], str, int]]:
    """Return the pattern, the kind and the longest prefix of each rule that can match."""
    classes = {DIGIT_TRIGGER if item.isdigit() else item if item.isascii() else EMOJI_TRIGGER for item in triggers}
    rules = [rule for rule in SPAN_RULES if rule.kind in kinds and not classes.isdisjoint(rule.triggers)]
    return [(re.compile(rule.pattern), rule.kind, MAX_PREFIX_LENGTHS.get(rule.kind, sys.maxsize)) for rule in rules]


def _remove_overlaps(spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    """Trim each span to start after the earlier ones, so that the same characters stay covered."""
    disjoint_spans, covered_end = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span.start, -span.end)):
        if end > max(start, covered_end):
            disjoint_spans.append(ProtectedSpan(max(start, covered_end), end, kind))
            covered_end = end
    return disjoint_spans


def mask_message_syntax(text: str, spans: Iterable[ProtectedSpan]) -> str:
    """Replace ``spans`` with spaces, and every branch of a plural but its default, since languages differ in those.

    "%1" stays, since it may be a Turkish percentage.
    """
    masked_spans = [
        (start, end) for start, end, _ in spans if text[start] != "%" or not text[start + 1 : end].isdigit()
    ]
    for choice in parse_message(text).iterate_choices():
        if choice.kind != "select":
            masked_spans += [branch[:2] for selector, branch in choice.branches.items() if selector != choice.default]
    return mask_spans(text, sorted(masked_spans))
