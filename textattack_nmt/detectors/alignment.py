"""How well each token of a source and of its translation is matched on the other side, by a multilingual encoder."""

from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import Span, TranslationExample
from textattack_nmt.detectors.tokens import lowercase_text
from textattack_nmt.models.text_encoding import TextEncoding

CACHE_TOKENS = 40_000


@dataclass(frozen=True)
class AlignedText:
    """One side of an alignment. Each array has one item for each token that is not punctuation."""

    text: str
    starts: np.ndarray
    ends: np.ndarray
    similarities: np.ndarray  # The cosine to the most similar token on the other side.
    counterparts: np.ndarray  # That token's index.
    is_mutual: np.ndarray  # Whether this token is also the most similar one to its counterpart.

    def select_tokens(self, span: Span) -> np.ndarray:
        """Return the indices of the tokens that overlap ``span``."""
        return np.flatnonzero((self.starts < span[1]) & (self.ends > span[0]))


@dataclass(frozen=True)
class Alignment:
    cosine: float
    source: AlignedText
    target: AlignedText


class Aligner:
    """Aligns with the encodings of ``encode_texts``, which is called only for texts that ``cache`` lacks."""

    def __init__(self, key: str, encode_texts: Callable[[list[str]], list[TextEncoding]]) -> None:
        self.key, self.encode_texts = key, encode_texts
        self.cache: MutableMapping[str, TextEncoding] = LRUCache(
            CACHE_TOKENS, getsizeof=lambda encoding: min(CACHE_TOKENS, len(encoding.token_spans) + 8)
        )
        self.alignments: LRUCache[tuple[str, str], Alignment | None] = LRUCache(1024)

    def align_examples(self, examples: Sequence[TranslationExample]) -> list[Alignment | None]:
        """Return None for an example that has no letter or digit on one side."""
        pairs = [(example.source, example.translation) for example in examples]
        alignments = get_or_compute(self.alignments, pairs, self._align_uncached)
        return [alignments[pair] for pair in pairs]

    def _align_uncached(self, pairs: list[tuple[str, str]]) -> list[Alignment | None]:
        # Encoders split upper-case words into meaningless pieces.
        inputs = {text: lowercase_text(text) if text.isupper() else text for pair in pairs for text in pair}
        encodings = get_or_compute(self.cache, inputs.values(), self.encode_texts)
        return [
            _align(source, encodings[inputs[source]], target, encodings[inputs[target]]) for source, target in pairs
        ]


def _align(source: str, source_encoding: TextEncoding, target: str, target_encoding: TextEncoding) -> Alignment | None:
    source_spans, source_states = _remove_punctuation(source, source_encoding)
    target_spans, target_states = _remove_punctuation(target, target_encoding)
    if not len(source_spans) or not len(target_spans):
        return None
    cosines = source_states @ target_states.T  # (source tokens, target tokens)

    def align_side(text: str, spans: np.ndarray, rows: np.ndarray) -> AlignedText:
        counterparts = rows.argmax(1)
        is_mutual = rows.argmax(0)[counterparts] == np.arange(len(rows))
        return AlignedText(text, spans[:, 0], spans[:, 1], rows.max(1), counterparts, is_mutual)

    cosine = float(source_encoding.embedding @ target_encoding.embedding)
    return Alignment(cosine, align_side(source, source_spans, cosines), align_side(target, target_spans, cosines.T))


def _remove_punctuation(text: str, encoding: TextEncoding) -> tuple[np.ndarray, np.ndarray]:
    indices = [index for index, span in enumerate(encoding.token_spans) if any(map(str.isalnum, text[slice(*span)]))]
    return np.array([encoding.token_spans[index] for index in indices]), encoding.token_states[indices]
