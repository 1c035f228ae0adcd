"""The ``plural`` and ``select`` arguments of ICU and Fluent messages, with the offsets of their branches."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from textattack_nmt.core.records import Span

# Deeper braces are not parsed as a message, which bounds the recursion and keeps the time linear.
MAX_DEPTH = 20

_ICU_START = re.compile(r"\{\s*+([\w.-]++)\s*+,\s*+(plural|selectordinal|select)\s*+,\s*+(?:offset:\s*+(\d{1,9}))?")
_ICU_SELECTOR = re.compile(r"\s*+(=?[\w.-]++)\s*+\{|\s*+\}")
# An apostrophe quotes a brace only if a second one follows it: French writes l'{name}, which ICU itself judges.
_ICU_TOKEN = re.compile(r"''|'[{}#]++'|[{}]")
_FLUENT_START = re.compile(r"\{\s*+(?:\$[\w-]++|-[\w.-]++|[A-Z][A-Z_]*+\([^{}()]*+\))\s*+->")
_FLUENT_VARIABLE = re.compile(r"\$[\w-]+")
_PLURAL_SELECTOR = re.compile(r"zero|one|two|few|many|other|=[\d.]+")
_COUNT_SIGN = re.compile(r"''|'[{}#]++'|\{[^{}]*+\}|<[^<>]*+>|&#|#")


class Message(NamedTuple):
    """``text[start:end]`` is a message or one of its branches, and holds ``choices``."""

    start: int
    end: int
    choices: tuple["Choice", ...] = ()

    def find_own_spans(self) -> list[Span]:
        """Return the spans of the text around ``choices``."""
        return _find_gaps(self, self.choices)

    def iterate_choices(self) -> Iterator["Choice"]:
        """Yield the choices at any depth."""
        for choice in self.choices:
            yield choice
            for branch in choice.branches.values():
                yield from branch.iterate_choices()


class Choice(NamedTuple):
    """The argument ``name`` selects one of ``branches``, or else ``branches[default]``.

    ``kind`` is ``plural``, ``selectordinal`` or ``select``, and ``syntax`` is ``icu`` or ``fluent``.
    In both syntaxes, the selector of an exact number starts with ``=``.
    """

    name: str
    kind: str
    syntax: str
    start: int
    end: int
    branches: dict[str, Message]
    default: str = "other"
    offset: int = 0


@lru_cache(1024)
def parse_message(text: str) -> Message:
    """Parse ``text``. It has no choices if it is plain text, or if the syntax of one is broken."""
    try:
        if "->" in text and _FLUENT_START.search(text):
            return _parse_fluent(text)
        if "{" in text and _ICU_START.search(text):
            return _parse_icu_message(text, 0, 0)
    except SyntaxError:
        pass
    return Message(0, len(text))


def find_syntax_spans(text: str, message: Message, *, has_count: bool = False) -> Iterator[Span]:
    """Yield the spans of argument names, selectors and braces, and of ``#`` in an ICU plural."""
    for start, end in message.find_own_spans() if has_count else ():
        yield from (match.span() for match in _COUNT_SIGN.finditer(text, start, end) if match[0] == "#")
    for choice in message.choices:
        yield from _find_gaps(choice, tuple(choice.branches.values()))
        is_counted = has_count or (choice.syntax == "icu" and choice.kind != "select")
        for branch in choice.branches.values():
            yield from find_syntax_spans(text, branch, has_count=is_counted)


def find_icu_error(text: str) -> str | None:
    """Return the error of ICU's own parser for ``text``, or None."""
    from icu4py.messageformat import MessageFormat

    try:
        MessageFormat(text, "en")
    except ValueError as error:
        return match[0] if (match := re.search(r"U_\w+", str(error))) else str(error)
    return None


def _find_gaps(parent: Message | Choice, children: tuple[Message, ...] | tuple[Choice, ...]) -> list[Span]:
    spans = [(parent.start, parent.start), *((child.start, child.end) for child in children), (parent.end, parent.end)]
    return [(first[1], second[0]) for first, second in pairwise(spans)]


def _parse_icu_message(text: str, start: int, depth: int) -> Message:
    """Parse up to the brace that closes the branch, or to the end of ``text`` at depth 0."""
    choices, position, open_count = [], start, 0
    while token := _ICU_TOKEN.search(text, position):
        position = token.end()
        if token[0] == "{" and (header := _ICU_START.match(text, token.start())):
            choices.append(_parse_icu_choice(text, header, depth + 1))
            position = choices[-1].end
        elif token[0] == "}" and depth and not open_count:
            return Message(start, token.start(), tuple(choices))
        else:
            open_count += (token[0] == "{") - (token[0] == "}")
    if depth or open_count:
        raise SyntaxError("the braces are unbalanced")
    return Message(start, len(text), tuple(choices))


def _parse_icu_choice(text: str, header: re.Match[str], depth: int) -> Choice:
    branches: dict[str, Message] = {}
    position = header.end()
    while depth <= MAX_DEPTH and (selector := _ICU_SELECTOR.match(text, position)) and selector[1] not in branches:
        if selector[1]:
            branches[selector[1]] = _parse_icu_message(text, selector.end(), depth)
            position = branches[selector[1]].end + 1
        elif branches:
            default = "other" if "other" in branches else next(reversed(branches))
            span = header.start(), selector.end()
            return Choice(header[1], header[2], "icu", *span, branches, default, int(header[3] or 0))
        else:
            break
    raise SyntaxError(f"expected a new selector at offset {position}")


def _parse_fluent(text: str) -> Message:
    from fluent.syntax import FluentParser
    from fluent.syntax.errors import ParseError
    from fluent.syntax.stream import FluentParserStream

    parser, stream, choices = FluentParser(), FluentParserStream(text), []
    try:
        while match := _FLUENT_START.search(text, stream.index):
            stream.index = match.start()
            choices.append(_convert_placeable(text, parser.get_placeable(stream), 1))
    except (ParseError, RecursionError) as error:
        raise SyntaxError(str(error)) from None
    return Message(0, len(text), tuple(choices))


def _convert_placeable(text: str, placeable: Any, depth: int) -> Choice:
    if depth > MAX_DEPTH:
        raise SyntaxError(f"nested deeper than {MAX_DEPTH} levels")
    expression, default = placeable.expression, ""
    branches: dict[str, Message] = {}
    for variant in expression.variants:
        selector = variant.key.name if hasattr(variant.key, "name") else f"={variant.key.value}"
        elements = (item for item in variant.value.elements if hasattr(getattr(item, "expression", None), "variants"))
        choices = tuple(_convert_placeable(text, element, depth + 1) for element in elements)
        start = variant.value.span.start
        content = text[start : variant.value.span.end]
        branch = Message(start + len(content) - len(content.lstrip()), start + len(content.rstrip()), choices)
        branches.setdefault(selector, branch)
        default = selector if variant.default else default
    source = text[expression.selector.span.start : expression.selector.span.end]
    variable = _FLUENT_VARIABLE.search(source)
    is_plural = variable and all(map(_PLURAL_SELECTOR.fullmatch, branches))
    kind = "select" if not is_plural else "selectordinal" if '"ordinal"' in source else "plural"
    span = placeable.span.start, placeable.span.end
    return Choice(variable[0] if variable else source, kind, "fluent", *span, branches, default)
