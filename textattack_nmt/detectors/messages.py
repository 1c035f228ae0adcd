"""Renders the message of an error from its items."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textattack_nmt.core.records import Span, TranslationExample

MAX_EXCERPT_LENGTH = 60


class Description(NamedTuple):
    """The fields of a ``Detection`` that only an error has."""

    message: str
    source_span: Span | None = None
    target_span: Span | None = None
    missing: tuple[str, ...] = ()
    added: tuple[str, ...] = ()


def quote_items(items: Iterable[str]) -> str:
    """Format the distinct ``items`` as ``“a”, “b” and “c”``."""
    *leading, last = (f"“{item}”" for item in dict.fromkeys(items))
    return f"{', '.join(leading)} and {last}" if leading else last


def quote_excerpt(text: str) -> str:
    """Quote ``text`` on one line, shortened to ``MAX_EXCERPT_LENGTH`` characters."""
    text = " ".join(text.split())
    return quote_items([text if len(text) <= MAX_EXCERPT_LENGTH else text[: MAX_EXCERPT_LENGTH - 1] + "…"])


def describe_mismatch(
    noun: str, example: TranslationExample, source_spans: Sequence[Span], target_spans: Sequence[Span]
) -> Description:
    """Describe the items at ``source_spans``, which are missing, and those at ``target_spans``, which are added."""
    missing = tuple(example.source[slice(*span)] for span in source_spans)
    added = tuple(example.translation[slice(*span)] for span in target_spans)
    if not missing:
        message = f"The translation adds the {_format_items(noun, added)}, which the source does not have."
    elif not added:
        message = f"The translation does not have the source's {_format_items(noun, missing)}."
    else:
        message = f"The source has the {_format_items(noun, missing)}, but the translation has {quote_items(added)}."
    return Description(message, next(iter(source_spans), None), next(iter(target_spans), None), missing, added)


def _format_items(noun: str, items: Sequence[str]) -> str:
    return f"{noun}{'s' if len(set(items)) > 1 else ''} {quote_items(items)}"
