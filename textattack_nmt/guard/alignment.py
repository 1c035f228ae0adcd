"""Finds the words of a translation that correspond to spans of its source, with a multilingual encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.learned.model_set import ENCODERS, EncoderSpec, is_model_available
from textattack_nmt.languages.scripts import lowercase_text
from textattack_nmt.models.text_encoding import TextEncoding
from textattack_nmt.text.segmentation import find_words

# In order of preference.
ENCODER_KEYS = ("labse", "minilm")
TEMPERATURE = 0.05
# The score of a target word that nothing in the source explains, which is slightly against enclosing it.
UNALIGNED_SCORE = -0.1


@dataclass(frozen=True)
class WordAlignment:
    """``weights[i, j]`` is the share of ``target_words[j]`` that the source token at ``source_spans[i]`` explains."""

    source_spans: np.ndarray
    target_words: list[Span]
    weights: np.ndarray

    def score_words(self, span: Span) -> np.ndarray:
        """Return a score for each target word, which is positive if the word translates part of the source ``span``."""
        is_inside = (self.source_spans[:, 0] < span[1]) & (self.source_spans[:, 1] > span[0])
        return self.weights[is_inside].sum(0) - self.weights[~is_inside].sum(0) + UNALIGNED_SCORE


@dataclass(frozen=True)
class WordAligner:
    target_language: str | None
    device: str | None = None

    @cached_property
    def encoder(self) -> EncoderSpec:
        specs = [ENCODERS[key] for key in ENCODER_KEYS]
        return next((spec for spec in specs[:-1] if is_model_available(spec.name)), specs[-1])

    def find_target_words(self, translation: str) -> list[Span]:
        return [(word.start, word.end) for word in find_words(translation, self.target_language)]

    def align_words(self, source: str, translation: str, target_words: Sequence[Span]) -> WordAlignment:
        from textattack_nmt.models.token_encoder import load_token_encoder

        encoder = load_token_encoder(self.encoder.name, self.encoder.alignment_layer, self.device)
        texts = [lowercase_text(text) if text.isupper() else text for text in (source, translation)]
        (source_spans, source_states), (target_spans, target_states) = map(
            _select_word_tokens, texts, encoder.encode_texts(texts)
        )
        weights = np.zeros((len(source_spans), len(target_words)))
        if len(source_spans) and len(target_spans):
            affinities = np.exp((source_states @ target_states.T - 1).astype(np.float64) / TEMPERATURE)
            # The geometric mean of both directions is high only for tokens that choose each other.
            links = affinities / np.sqrt(affinities.sum(0) * affinities.sum(1, keepdims=True))
            for index, (start, end) in enumerate(target_words):
                weights[:, index] = links[:, (target_spans[:, 0] < end) & (target_spans[:, 1] > start)].sum(1)
        return WordAlignment(source_spans, list(target_words), weights / np.maximum(1, weights.sum(0)))


def _select_word_tokens(text: str, encoding: TextEncoding) -> tuple[np.ndarray, np.ndarray]:
    indices = [index for index, span in enumerate(encoding.token_spans) if any(map(str.isalnum, text[slice(*span)]))]
    return np.array([encoding.token_spans[index] for index in indices]).reshape(-1, 2), encoding.token_states[indices]


def find_best_range(scores: np.ndarray) -> tuple[int, int]:
    """Return the non-empty range of ``scores`` with the largest sum. The end is exclusive."""
    totals = np.concatenate([[0.0], np.cumsum(scores)])
    end = int(np.argmax(totals[1:] - np.minimum.accumulate(totals[:-1]))) + 1
    return int(np.argmin(totals[:end])), end
