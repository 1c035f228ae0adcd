"""Counts and lists in English messages."""

from collections.abc import Sequence


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def join_phrases(phrases: Sequence[str], limit: int | None = None, noun: str = "", conjunction: str = "and") -> str:
    """Join ``phrases`` as ``a, b and c``. Those beyond ``limit`` are counted as ``noun``."""
    omitted_count = len(phrases[limit:]) if limit else 0
    *leading, last = [*phrases[:limit], *[format_count(omitted_count, noun)] * bool(omitted_count)]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last
