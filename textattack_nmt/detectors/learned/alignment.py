"""Aligns a source and its translation by a multilingual encoder: first their sentences, then the tokens of those."""

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import LanguagePair, Span, TranslationExample
from textattack_nmt.detectors.tokens import CACHE_SIZE, lowercase_text
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.models.text_encoding import TextEncoding

CACHE_TOKENS = 40_000
# The summed similarity of mutually aligned tokens from which a further sentence joins a segment.
JOIN_COST = 1.5


@dataclass(frozen=True)
class AlignedText:
    """The tokens of ``text`` in one side of a segment, without punctuation. Each array has one item for each token."""

    text: str
    sentences: list[Span]
    starts: np.ndarray
    ends: np.ndarray
    states: np.ndarray
    similarities: np.ndarray  # The cosine to the most similar token on the other side.
    counterparts: np.ndarray  # That token's index.
    is_mutual: np.ndarray  # Whether this token is also the most similar one to its counterpart.

    @property
    def span(self) -> Span:
        return self.sentences[0][0], self.sentences[-1][1]

    @cached_property
    def excerpt(self) -> str:
        return self.text[slice(*self.span)]

    def select_tokens(self, span: Span) -> np.ndarray:
        """Return the indices of the tokens that overlap ``span``."""
        return np.flatnonzero((self.starts < span[1]) & (self.ends > span[0]))


@dataclass(frozen=True)
class Segment:
    """Consecutive sentences of the source, and those that translate them. A dropped sentence joins its neighbour."""

    cosine: float
    source: AlignedText
    target: AlignedText


# Empty if one side has no letter or digit.
type Alignment = list[Segment]


class _Sentence(NamedTuple):
    span: Span
    embedding: np.ndarray
    token_spans: np.ndarray
    states: np.ndarray


class Aligner:
    """Aligns with the encodings of ``encode_texts``, which is called only for sentences that ``cache`` lacks."""

    def __init__(self, key: str, encode_texts: Callable[[list[str]], list[TextEncoding]]) -> None:
        self.key, self._encode_uncached = key, encode_texts
        self.cache: MutableMapping[str, TextEncoding] = LRUCache(
            CACHE_TOKENS, getsizeof=lambda encoding: min(CACHE_TOKENS, len(encoding.token_spans) + 8)
        )
        self.alignments: LRUCache[tuple[str, str, LanguagePair], Alignment] = LRUCache(CACHE_TOKENS, _count_tokens)

    def encode_texts(self, texts: Iterable[str]) -> dict[str, TextEncoding]:
        # Encoders split upper-case words into meaningless pieces.
        inputs = {text: lowercase_text(text) if text.isupper() else text for text in texts}
        encodings = get_or_compute(self.cache, inputs.values(), self._encode_uncached)
        return {text: encodings[key] for text, key in inputs.items()}

    def align_examples(self, examples: Sequence[TranslationExample], languages: LanguagePair) -> list[Alignment]:
        keys = [(example.source, example.translation, languages) for example in examples]
        alignments = get_or_compute(self.alignments, keys, self._align_uncached)
        return [alignments[key] for key in keys]

    def _align_uncached(self, keys: list[tuple[str, str, LanguagePair]]) -> list[Alignment]:
        sides = [((source, pair.source_tag), (target, pair.target_tag)) for source, target, pair in keys]
        spans = {side: find_sentences(*side) for pair in sides for side in pair}
        encodings = self.encode_texts(text[slice(*span)] for (text, _), items in spans.items() for span in items)
        sentences = {side: _read_sentences(side[0], items, encodings) for side, items in spans.items()}
        return [_align_texts(source[0], sentences[source], target[0], sentences[target]) for source, target in sides]


@lru_cache(CACHE_SIZE)
def find_sentences(text: str, tag: str | None) -> list[Span]:
    return get_profile(tag).find_sentences(text)


def _count_tokens(alignment: Alignment) -> int:
    return min(CACHE_TOKENS, 8 + sum(len(segment.source.starts) + len(segment.target.starts) for segment in alignment))


def _read_sentences(text: str, spans: list[Span], encodings: dict[str, TextEncoding]) -> list[_Sentence]:
    """Return the sentences at ``spans`` that have a letter or digit, and their tokens that have one."""
    sentences = []
    for start, end in spans:
        sentence = text[start:end]
        encoding = encodings[sentence]
        indices = [i for i, span in enumerate(encoding.token_spans) if any(map(str.isalnum, sentence[slice(*span)]))]
        if indices:
            token_spans = np.array(encoding.token_spans)[indices]
            token_spans[:, 0] += [sentence[offset].isspace() for offset in token_spans[:, 0]]
            states = encoding.token_states[indices]
            sentences.append(_Sentence((start, end), encoding.embedding, token_spans + start, states))
    return sentences


def _align_texts(source: str, sources: list[_Sentence], target: str, targets: list[_Sentence]) -> Alignment:
    if not sources or not targets:
        return []
    has_one_segment = len(sources) == 1 or len(targets) == 1
    starts = [(0, 0)] if has_one_segment else _find_segment_starts(_count_links(sources, targets))
    return [
        _align_tokens(source, sources[start[0] : end[0]], target, targets[start[1] : end[1]])
        for start, end in pairwise([*starts, (len(sources), len(targets))])
    ]


def _count_links(sources: list[_Sentence], targets: list[_Sentence]) -> np.ndarray:
    """Return (source sentences, target sentences): the summed similarity of their mutually aligned tokens."""
    source_states, target_states = (np.concatenate([item.states for item in side]) for side in (sources, targets))
    rows, columns = (np.repeat(range(len(side)), [len(item.states) for item in side]) for side in (sources, targets))
    similarities, counterparts, is_mutual = _match_tokens(source_states @ target_states.T)
    links = np.zeros((len(sources), len(targets)))
    np.add.at(links, (rows, columns[counterparts]), similarities * is_mutual)
    return links


def _find_segment_starts(links: np.ndarray) -> list[tuple[int, int]]:
    """Find the monotonic path through ``links`` with the largest sum. Each diagonal step starts a segment."""
    totals = np.full((len(links) + 1, links.shape[1] + 1), -np.inf)
    totals[0, 0] = 0
    for index, row in enumerate(links):
        entries = row + np.maximum(totals[index, :-1], totals[index, 1:] - JOIN_COST)
        gains = np.cumsum(row - JOIN_COST)
        totals[index + 1, 1:] = gains + np.maximum.accumulate(entries - gains)
    starts, (i, j) = [], links.shape
    while i or j:
        step = np.argmax([totals[i - 1, j - 1] + JOIN_COST, totals[i - 1, j], totals[i, j - 1]])
        i, j = i - int(step != 2), j - int(step != 1)
        if step == 0:
            starts.append((i, j))
    return starts[::-1]


def _match_tokens(cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counterparts = cosines.argmax(1)
    return cosines.max(1), counterparts, cosines.argmax(0)[counterparts] == np.arange(len(cosines))


def _align_tokens(source: str, sources: list[_Sentence], target: str, targets: list[_Sentence]) -> Segment:
    source_states, target_states = (np.concatenate([item.states for item in side]) for side in (sources, targets))
    cosines = source_states @ target_states.T

    def align_side(text: str, sentences: list[_Sentence], states: np.ndarray, rows: np.ndarray) -> AlignedText:
        starts, ends = np.concatenate([sentence.token_spans for sentence in sentences]).T
        return AlignedText(text, [item.span for item in sentences], starts, ends, states, *_match_tokens(rows))

    first, second = (sum(item.embedding * len(item.states) for item in side) for side in (sources, targets))
    return Segment(
        float(np.dot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)),
        align_side(source, sources, source_states, cosines),
        align_side(target, targets, target_states, cosines.T),
    )
