"""How ``cascade`` orders the edits that it has not translated yet."""

from collections import Counter, defaultdict
from dataclasses import replace
from math import sqrt
from typing import Protocol

import numpy as np

from textattack_nmt.core.records import Edit, Edits, Word
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.candidates import CandidateMap
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.matches import find_matches
from textattack_nmt.engine.scheduler import BatchedTask, wrap_result
from textattack_nmt.engine.searches.hotflip import estimate_loss_gains
from textattack_nmt.engine.selectors import compute_embedding_offsets
from textattack_nmt.engine.state import SearchState

# Each further candidate at one position is discounted by this factor, so that a shortlist covers several words.
POSITION_DISCOUNT = 0.6
# The word with the most damage so far gains this much weight, unless all damage is below MIN_DAMAGE_SCALE.
FEEDBACK_WEIGHT, MIN_DAMAGE_SCALE = 3.0, 0.1
# Rounded ratios of error rates under 4,442 character flips of 79 development sentences (docs/recipes.md).
NEGATION_PRIOR, NUMBER_PRIOR, TRANSLATED_NAME_PRIOR, COPIED_NAME_PRIOR, FIRST_WORD_PRIOR = 15.0, 5.0, 3.0, 1.5, 2.0


class EditRanker(Protocol):
    """Created for one sentence and its candidates."""

    required_capabilities: Capability

    def __init__(self, state: SearchState, candidates: CandidateMap) -> None: ...

    def estimate_gains(self, parent: Edits) -> BatchedTask[dict[Edit, float]]:
        """Estimate the damage of each edit that can be added to ``parent``. It may cost one query."""


class GradientRanker:
    """The first-order effect of each edit on ``SoftBleuLoss``, from one backward pass."""

    required_capabilities = Capability.GRADIENTS

    def __init__(self, state: SearchState, candidates: CandidateMap) -> None:
        self.state, self.candidates = state, candidates
        self.offsets: dict[int, np.ndarray] | None = None

    def estimate_gains(self, parent: Edits) -> BatchedTask[dict[Edit, float]]:
        from textattack_nmt.engine.searches.soft_bleu import SoftBleuLoss

        state, victim = self.state, self.state.context.differentiable_victim
        [translation] = yield from state.translate_edit_sets([parent])
        [tokens] = victim.tokenize_targets([translation.text])
        if len(tokens.ids) > victim.max_target_tokens:
            return {}
        if self.offsets is None:
            self.offsets = yield from compute_embedding_offsets(state.context, self.candidates)
        matches = find_matches(translation.text, (yield from state.get_references()), victim.languages.target)
        loss = SoftBleuLoss(matches, tokens.spans)
        request = TeacherForcingRequest(state.apply_edits(parent), translation.text, objective=loss)
        [output] = yield from state.query_victim(state.components.compute_gradients, [request])
        context = replace(state.context, teacher_forcing=output, edits=parent)
        return estimate_loss_gains(context, self.candidates, self.offsets)


class PositionRanker:
    """For a black box: a random order that favours the front of the sentence. Feedback from queries refines it."""

    required_capabilities = Capability.NONE

    def __init__(self, state: SearchState, candidates: CandidateMap) -> None:
        words, random = state.context.words, state.context.create_random("ranking")
        self.gains = {
            words[position].create_edit(word): (1 - 0.5 * position / len(words)) * random.uniform(0.7, 1)
            for position, replacements in candidates.items()
            for word in replacements
        }

    def estimate_gains(self, parent: Edits) -> BatchedTask[dict[Edit, float]]:
        edited_starts = {edit.start for edit in parent}
        return wrap_result({edit: gain for edit, gain in self.gains.items() if edit.start not in edited_starts})


def sort_with_position_discount(gains: dict[Edit, float]) -> list[Edit]:
    """Sort edits by descending gain, discounting each further edit of a word by ``POSITION_DISCOUNT``."""
    counts: Counter[int] = Counter()
    discounted = {}
    for edit in sorted(gains, key=lambda edit: -gains[edit]):
        discounted[edit] = gains[edit] * POSITION_DISCOUNT ** (counts[edit.start] if gains[edit] > 0 else 0)
        counts[edit.start] += 1
    return sorted(discounted, key=lambda edit: -discounted[edit])


def estimate_error_priors(context: SentenceContext, translation: str) -> dict[int, float]:
    """Return how likely an edit of each word is to cause an error, relative to an ordinary word, by its offset."""

    def estimate_prior(position: int, word: Word) -> float:
        if context.profile.is_negation(word.text):
            return NEGATION_PRIOR
        if context.profile.is_number(word.text):
            return NUMBER_PRIOR
        if context.profile.is_name(word.text, context.text, word.start):
            return COPIED_NAME_PRIOR if word.text in translation else TRANSLATED_NAME_PRIOR
        return 1.0 if position else FIRST_WORD_PRIOR

    return {word.start: estimate_prior(position, word) for position, word in enumerate(context.words)}


def add_feedback(gains: dict[Edit, float], damage: dict[Edit, float], priors: dict[int, float]) -> dict[Edit, float]:
    """Weight each word by its prior and by the ``damage`` of its tried edits. ``gains`` change that by at most 2.

    Errors concentrate on a few words, so each try without damage discounts a word's other edits.
    """
    observations: defaultdict[int, list[float]] = defaultdict(list)
    for edit, value in damage.items():
        observations[edit.start].append(max(value, 0.0))
    max_gain, max_damage = max([1e-9, *gains.values()]), max([MIN_DAMAGE_SCALE, *damage.values()])
    factors = {
        start: POSITION_DISCOUNT ** len(values) * (1 + FEEDBACK_WEIGHT * sqrt(max(values) / max_damage))
        for start, values in observations.items()
    }
    return {
        edit: priors.get(edit.start, 1.0) * factors.get(edit.start, 1.0) * (1 + max(gain, 0.0) / max_gain)
        for edit, gain in gains.items()
    }
