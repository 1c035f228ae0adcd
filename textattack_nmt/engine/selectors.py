"""Selectors: each orders the candidates of every position, best first."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from textattack_nmt.core.victim import Capability, DifferentiableVictim
from textattack_nmt.engine.candidates import CandidateMap
from textattack_nmt.engine.context import SELECTION_STREAM, SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, call_batched, wrap_result
from textattack_nmt.text.segmentation import follows_space


class Selector(Protocol):
    def rank_candidates(self, context: SentenceContext, candidates: CandidateMap) -> BatchedTask[CandidateMap]: ...


class RandomSelector:
    def rank_candidates(self, context: SentenceContext, candidates: CandidateMap) -> BatchedTask[CandidateMap]:
        def shuffle_words(position: int, words: list[str]) -> list[str]:
            return context.create_random(SELECTION_STREAM.format(position=position)).sample(words, len(words))

        return wrap_result({i: shuffle_words(i, words) if len(words) > 1 else words for i, words in candidates.items()})


class GradientSelector:
    """Cheng et al.'s choice (section 4): the highest cosine of the embedding offset with the loss gradient.

    A word of several subwords has their mean as its embedding and the sum of their gradients as its gradient.
    """

    required_capabilities = Capability.GRADIENTS

    def rank_candidates(self, context: SentenceContext, candidates: CandidateMap) -> BatchedTask[CandidateMap]:
        offsets = yield from compute_embedding_offsets(context, candidates)
        ranked = {}
        for position, words in candidates.items():
            cosines = compute_cosines(offsets[position], context.gradients[position])
            ranked[position] = [words[index] for index in (-cosines).argsort(kind="stable").tolist()]
        return ranked


@dataclass(frozen=True)
class _EmbedWords:
    """Unlike a ``partial``, two of these compare equal, so the scheduler batches their calls."""

    victim: DifferentiableVictim
    is_target: bool

    def __call__(self, words: list[tuple[str, bool]]) -> np.ndarray:
        return self.victim.embed_words(words, target=self.is_target)


def compute_embedding_offsets(context: SentenceContext, candidates: CandidateMap) -> BatchedTask[dict[int, np.ndarray]]:
    """Return (candidates, D) for each position: each candidate's embedding minus the original word's."""
    words = [
        (text, not context.words[position].start or follows_space(context.text, context.words[position]))
        for position, replacements in candidates.items()
        for text in (context.words[position].text, *replacements)
    ]
    embeddings = yield from call_batched(_EmbedWords(context.differentiable_victim, context.is_target), words)
    offsets, start = {}, 0
    for position, replacements in candidates.items():
        offsets[position] = embeddings[start + 1 : start + 1 + len(replacements)] - embeddings[start]
        start += 1 + len(replacements)
    return offsets


def compute_loss_changes(offsets: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Return the first-order change of the loss. Unlike a matrix product, einsum gives equal rows equal results."""
    return np.einsum("cd,d->c", offsets, gradient)


def compute_cosines(offsets: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    squared_norms = np.einsum("cd,cd->c", offsets, offsets) * (gradient @ gradient)
    return compute_loss_changes(offsets, gradient) / (np.sqrt(squared_norms) + 1e-30)
