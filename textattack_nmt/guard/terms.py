"""Finds glossary terms in a source."""

from collections.abc import Iterable

import regex

from textattack_nmt.core.records import Span
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS

_WORD_CHARACTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"


class TermFinder:
    """Matches whole words, and the longest term first. ``is_exact`` requires the case and form that are listed."""

    def __init__(self, terms: Iterable[str], *, is_exact: bool) -> None:
        self.terms = set(terms)
        ending = "" if is_exact else "(?:e?s)?"
        pattern = rf"(?<!{_WORD_CHARACTER})\L<terms>{ending}(?!{_WORD_CHARACTER})"
        self.pattern = regex.compile(pattern, regex.V1 | (0 if is_exact else regex.IGNORECASE), terms=self.terms)

    def find_terms(self, text: str) -> list[Span]:
        return [match.span() for match in self.pattern.finditer(text)] if self.terms else []
