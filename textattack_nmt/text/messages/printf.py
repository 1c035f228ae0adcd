"""printf directives in the dialects of C, Python, Java, Android, Apple, Ruby and Go, by argument and type."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textattack_nmt.core.records import Edit, Span, apply_edits

# The gettext flags whose strings are passed to a printf function, so that every percent sign is a directive.
PRINTF_FORMATS = frozenset("c objc python java-printf go php perl awk ruby javascript lua tcl".split())

_WIDTH = r"(?:\d{1,4}|\*(?:\d{1,2}\$)?)"
_LENGTH = r"hh?|ll?|[Lqzjt](?=[diuoxXfFeEgG])|I64"
_INDEX = r"\d{1,2}\$|\[\d{1,2}\]"
_NAME = r"\([\w. -]{1,64}\)|<(?!PRI)\w{1,64}>"
_FORMAT = rf"[-+#0,']{{0,3}}{_WIDTH}?(?:\.{_WIDTH}?)?(?:{_LENGTH})?"
_MACRO = r"<PRI[diouxX]\w{1,10}>"
_CONVERSION = rf"(?:[diuoxXfFeEgGcspr@]|{_MACRO})"
_RARE_CONVERSION = r"(?:t[A-Za-z]|[aAbBCDhHmnqStTUvwY])"
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]"
# Directives in text that may be prose: no space flag and no digit before, since "50% der" and "50%ige" are percentages.
PRINTF_PATTERN = (
    rf"%(?:{_INDEX}|{_NAME}){_FORMAT}(?:{_CONVERSION}|{_RARE_CONVERSION})"
    r"|%%|%(?:\d{1,2}\$)?#@\w{1,64}@|%[A-Z_][A-Z0-9_]{1,64}%"
    rf"|(?<!\d)%(?![,'][^diuf.\d]|\.[^\d*f]){_FORMAT}{_CONVERSION}(?!{_LETTER})"
    rf"|(?<!\d)(?<!\d\s)%(?:[-+#]?(?:\d{{1,2}}(?=[vqw]))?{_RARE_CONVERSION}(?!{_LETTER})|[sd@]|\.\df|(?:ll?|z)[du])"
)
_DIRECTIVE = re.compile(
    rf"%(?:(?P<index>{_INDEX})|(?P<name>{_NAME}))?(?P<flags>[-+#0,' ]{{0,5}})(?P<width>{_WIDTH})?"
    rf"(?:\.(?P<precision>{_WIDTH}?))?(?P<length>{_LENGTH})?(?P<conversion>{_MACRO}|@\w{{1,64}}@|t[A-Za-z]|[A-Za-z@%])?"
)
_TYPES = {
    conversion: group[0]
    for group in ("di", "uoxX", "fFeEgGaA")
    for conversion in group
}  # fmt: skip
# These consume no argument: a percent sign, errno's message, and Java's line break or Qt's count.
_CONSTANT_CONVERSIONS = "%mn"
# Only strftime has the first kind of directive, at least next to another.
_DATE_ONLY, _DATE_ANY = "%[-_0^EO]?[YyHMBbAaIZRjkm]", "%[-_0^EO]?[A-Za-z]"
_DATE_SEPARATOR = r"[^%A-Za-z]{0,3}(?:T|[a-z]{2} )?"
_DATE_FORMAT = re.compile(
    rf"{_DATE_ONLY}{_DATE_SEPARATOR}{_DATE_ANY}|{_DATE_ANY}{_DATE_SEPARATOR}{_DATE_ONLY}|^{_DATE_ONLY}$|^%[rT]$"
)


class Directive(NamedTuple):
    """``argument`` is a position from 1, a name, or None if the directive consumes none.

    Directives of one ``type`` accept the same values. It is None for a percent sign that starts no directive.
    """

    span: Span
    argument: int | str | None
    type: str | None
    is_numbered: bool = False
    has_precision: bool = False


def parse_directives(text: str, starts: Iterable[int] | None = None) -> Iterator[Directive]:
    """Yield the directives at the offsets ``starts``, or at every percent sign. A ``*`` width is one of its own."""
    position = 0
    for match in _DIRECTIVE.finditer(text) if starts is None else (_DIRECTIVE.match(text, start) for start in starts):
        assert match
        conversion, span = match["conversion"], match.span()
        if not conversion or conversion in _CONSTANT_CONVERSIONS:
            yield Directive(span, None, conversion)
            continue
        for size in (match["width"], match["precision"]):
            if size and size.startswith("*"):
                position += size == "*"
                yield Directive(span, int(size[1:-1] or position), "d", size != "*")
        if match["name"] or match["index"]:
            argument = match["name"][1:-1] if match["name"] else int(match["index"].strip("$[]"))
        else:
            argument = position = position + 1
        is_go_index = (match["index"] or "").startswith("[")  # Later directives continue from it.
        position = int(argument) if is_go_index else position
        length, is_float = match["length"] or "", _TYPES.get(conversion) == "f"
        if conversion.startswith("<"):
            length, conversion = conversion[5:-1], conversion[4]
        value_type = ("" if is_float and length == "l" else length) + _TYPES.get(conversion, conversion)
        is_numbered = bool(match["index"]) and not is_go_index
        yield Directive(span, argument, value_type, is_numbered, is_float and match["precision"] is not None)


def is_date_format(text: str) -> bool:
    """Whether ``text`` has strftime directives, which each language selects and orders in its own way."""
    return "%s" not in text and bool(_DATE_FORMAT.search(text))


def number_arguments(text: str) -> str:
    """Rewrite ``%s %d`` as ``%1$s %2$d``, so that a translation can reorder them."""
    starts = (match.start() for match in re.finditer(PRINTF_PATTERN, text))
    directives = [item for item in parse_directives(text, starts) if isinstance(item.argument, int)]
    if any(item.is_numbered or re.search(r"[*\[]", text[slice(*item.span)]) for item in directives):
        return text
    return apply_edits(text, (Edit(item.span[0], item.span[0] + 1, "%", f"%{item.argument}$") for item in directives))
