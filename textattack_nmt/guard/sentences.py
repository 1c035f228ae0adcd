"""Splits a text into sentences, and joins their translations with the original whitespace."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import regex

from textattack_nmt.core.records import Span
from textattack_nmt.guard.base import Rewrite, join_segments, split_at_spans
from textattack_nmt.guard.markup import find_elements
from textattack_nmt.languages.profile import LanguageProfile

# In characters. A longer sentence is split at a clause, whatever the victim's limit is.
MAX_SENTENCE_LENGTH = 1000
MIN_CLAUSE_SHARE = 0.2
_LINE = regex.compile(r"[^\s](?:[^\n\r\t\u2028\u2029]*[^\s])?")
# In order of preference. Each match is the gap between two parts.
_CLAUSE_GAPS = tuple(
    map(regex.compile, (r"(?<=[;:]|\s[–—-])\s+|(?<=[；：])\s*", r"(?<=[,،])\s+|(?<=[，、])\s*", r"\s+", r"(?=\X)"))
)


@dataclass(frozen=True)
class SentenceStep:
    """Never splits inside an element. ``compute_length_ratios`` is above 1 for a text past the victim's limit."""

    source: LanguageProfile
    target: LanguageProfile
    compute_length_ratios: Callable[[Sequence[str]], list[float]]

    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        return list(map(self._rewrite_source, sources))

    def _rewrite_source(self, text: str) -> Rewrite:
        spans = [
            part
            for line in _LINE.finditer(text)
            for start, end in self.source.find_sentences(line[0])
            for part in self._split_long_span(text, line.start() + start, line.start() + end)
        ]
        spans = _merge_inside_elements(text, spans) if len(spans) > 1 else spans
        spans = [(start, end) for start, end in spans if any(map(str.isalnum, text[start:end]))]
        sentences, separators = split_at_spans(text, spans)
        # A script without spaces has none between its sentences, which the target may need.
        separators[1:-1] = [separator or self.target.sentence_separator for separator in separators[1:-1]]
        return Rewrite(sentences, partial(join_segments, separators))

    def _split_long_span(self, text: str, start: int, end: int) -> Iterator[Span]:
        sentence = text[start:end]
        is_long = len(sentence) > MAX_SENTENCE_LENGTH or self.compute_length_ratios([sentence])[0] > 1
        if is_long and (gap := find_clause_gap(sentence, len(_CLAUSE_GAPS))):
            yield from self._split_long_span(text, start, start + gap[0])
            yield from self._split_long_span(text, start + gap[1], end)
        else:
            yield start, end


def find_clause_gap(sentence: str, level_count: int = 2) -> Span | None:
    """Return the gap nearest the middle of ``sentence``: after punctuation, or at higher levels between any words."""
    margin = max(1, MIN_CLAUSE_SHARE * len(sentence))
    for pattern in _CLAUSE_GAPS[:level_count]:
        gaps = [gap.span() for gap in pattern.finditer(sentence) if margin <= gap.start() <= len(sentence) - margin]
        if gaps:
            return min(gaps, key=lambda gap: abs(2 * gap[0] - len(sentence)))
    return None


def _merge_inside_elements(text: str, spans: list[Span]) -> list[Span]:
    outermost: list[Span] = []
    for element in find_elements(text)[0]:
        if not outermost or element.opening[0] >= outermost[-1][1]:
            outermost.append((element.opening[0], element.closing[1]))
    merged = spans[:1]
    for start, end in spans[1:]:
        index = bisect_right(outermost, (merged[-1][1], 0)) - 1
        if index >= 0 and start < outermost[index][1]:
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged
