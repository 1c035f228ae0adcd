"""The words that negate a clause, and those that a translator may use in their place."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import regex

from textattack_nmt.core.records import Span
from textattack_nmt.languages.scripts import lowercase_text


class Cues(NamedTuple):
    explicit: list[Span]
    implicit: list[Span]
    optional: list[Span]


class NegationMatcher:
    """Matches the patterns of a profile's ``[negation]`` table."""

    def __init__(self, section: Mapping[str, str], is_spaced: bool) -> None:
        def compile_patterns(*keys: str) -> regex.Pattern[str]:
            expression = "|".join(pattern for key in keys for pattern in section.get(key, "").split()) or "(?!)"
            expression = regex.sub(r"(?<!\\[wd])\*", r"\\w*", expression).replace("_", " ")
            return regex.compile(rf"\b(?:{expression})(?:\b|(?<=\W))" if is_spaced else expression)

        self.is_spaced, self.fragments = is_spaced, frozenset(section.get("fragments", "").split())
        self.explicit, self.negative = compile_patterns("explicit"), compile_patterns("negative")
        self.implicit = compile_patterns("negative", "implicit")
        self.idioms, self.optional = compile_patterns("idioms"), compile_patterns("optional")

    @lru_cache(16_384)  # noqa: B019
    def is_negation(self, word: str) -> bool:
        word = lowercase_text(word)
        if word in self.fragments or self._match_cues(word).explicit:
            return True
        return bool(self.negative.search(word)) and not self.idioms.search(word)

    @lru_cache(2048)  # noqa: B019
    def find_cues(self, text: str) -> Cues:
        if self.is_spaced:
            return self._match_cues(text)
        # Tokenized text has spaces inside its cues.
        offsets = [index for index, character in enumerate(text) if character != " "]
        cues = self._match_cues(text.replace(" ", ""))
        return Cues(*([(offsets[start], offsets[end - 1] + 1) for start, end in spans] for spans in cues))

    def _match_cues(self, text: str) -> Cues:
        text = lowercase_text(text).replace("’", "'")
        explicit, implicit, idioms, optional = (
            [match.span() for match in pattern.finditer(text)]
            for pattern in (self.explicit, self.implicit, self.idioms, self.optional)
        )
        explicit = [span for span in explicit if not any(start <= span[0] < end for start, end in idioms)]
        return Cues(explicit, [span for span in implicit if span not in explicit] + idioms, optional)
