"""Candidate generators: the replacements for a word."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Protocol

from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.core.registry import EDIT_KINDS
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, wrap_result

# The replacements for each word position that has any.
type CandidateMap = dict[int, list[str]]


class CandidateGenerator(Protocol):
    """A generator of other words, as opposed to noise, also sets ``swaps_words = True``."""

    def generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> BatchedTask[list[list[str]]]:
        """Return a possibly empty list of replacements for each of the ascending word ``positions``."""


class WordCandidateGenerator(ABC):
    """The base class of generators that need no model."""

    @abstractmethod
    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        """Return the replacements for ``context.words[position]``."""

    def generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> BatchedTask[list[list[str]]]:
        return wrap_result([self.get_replacements(context, position) for position in positions])


def swaps_words(generator: CandidateGenerator) -> bool:
    return getattr(generator, "swaps_words", False)


def create_candidate_generator(config: CandidateConfig) -> CandidateGenerator:
    """Build the generator that ``config.edit`` names."""
    return resolve_name(EDIT_KINDS[config.edit])(config)
