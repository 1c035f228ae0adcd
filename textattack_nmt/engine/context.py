"""One side of one pair, as samplers, candidate generators, constraints and selectors receive it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import cast

import numpy as np

from textattack_nmt.core.records import Edits, Span, Word, map_offset
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput
from textattack_nmt.core.victim import BaseVictim, DifferentiableVictim
from textattack_nmt.languages.profile import LanguageProfile, get_profile, get_side_profile

# Stream names enter the seeds, so changing one changes every stored result.
POSITION_STREAM = "positions"
SELECTION_STREAM = "('pick', {position})"


def compute_overlaps(spans: Sequence[Span], other_spans: Sequence[Span]) -> np.ndarray:
    """Return (spans, other_spans): the number of characters that each two have in common."""
    rows, columns = np.array(spans).reshape(-1, 1, 2), np.array(other_spans).reshape(1, -1, 2)
    return (np.minimum(rows[..., 1], columns[..., 1]) - np.maximum(rows[..., 0], columns[..., 0])).clip(min=0)


def align_words_to_tokens(word_spans: Sequence[Span], token_spans: Sequence[Span]) -> np.ndarray:
    """Return (words, tokens): the fraction of each token that belongs to each word. A token can span several."""
    overlaps = compute_overlaps(word_spans, token_spans)
    return (overlaps / overlaps.sum(0).clip(min=1)).astype(np.float32)


@dataclass(frozen=True)
class SentenceContext:
    """``teacher_forcing`` is set for components that require gradients, and ``translation`` for translations."""

    text: str
    words: list[Word]
    random_key: str  # the seed, the step and the pair's text
    language: str | None = None
    victim: BaseVictim | None = None
    is_target: bool = False
    requests_all_positions: bool = False  # true if the search asks for the candidates of every word at once
    teacher_forcing: TeacherForcingOutput | None = None
    edits: Edits = ()  # applied to the text of the teacher-forced pass
    translation: str | None = None
    references: tuple[str, ...] = ()
    attacked_source_tokens: np.ndarray | None = None  # (S,) weights, on the target side

    def create_random(self, stream: str) -> Random:
        """Return a generator seeded by ``stream`` and this sentence alone."""
        return Random(f"{stream}\0{self.is_target}\0{self.random_key}".encode(errors="surrogatepass"))

    @cached_property
    def profile(self) -> LanguageProfile:
        """The profile of ``language``, with the script and region of the victim's tag."""
        return get_side_profile(self.victim.languages, self.language) if self.victim else get_profile(self.language)

    @property
    def differentiable_victim(self) -> DifferentiableVictim:
        """The victim, for components whose ``required_capabilities`` include gradients."""
        return cast("DifferentiableVictim", self.victim)

    @cached_property
    def word_token_alignment(self) -> np.ndarray:
        """(words, tokens), from ``align_words_to_tokens``."""
        output = self.teacher_forcing
        assert output
        spans = [(map_offset(word.start, self.edits), map_offset(word.end, self.edits)) for word in self.words]
        return align_words_to_tokens(spans, (output.target if self.is_target else output.source).spans)

    @cached_property
    def gradients(self) -> np.ndarray:
        """(words, D): the sum of the loss gradients of each word's subword embeddings."""
        output = self.teacher_forcing
        assert output
        gradient = output.target_gradient if self.is_target else output.source_gradient
        assert gradient is not None
        return self.word_token_alignment @ gradient
