"""HotFlip (Ebrahimi et al. 2018): a beam over edits, ranked by the first-order change of the loss."""

from dataclasses import dataclass
from math import inf

import numpy as np

from textattack_nmt.core.records import Edit, Edits
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.candidates import CandidateMap
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.samplers import compute_logs
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.selectors import compute_embedding_offsets, compute_loss_changes
from textattack_nmt.engine.state import SearchState


def estimate_loss_gains(
    context: SentenceContext, candidates: CandidateMap, offsets: dict[int, np.ndarray]
) -> dict[Edit, float]:
    """Return the first-order rise of the loss for each edit of a word that ``context.edits`` leaves unchanged."""
    edited_starts = {edit.start for edit in context.edits}
    return {
        context.words[i].create_edit(word): gain
        for i, words in candidates.items()
        if context.words[i].start not in edited_starts
        for word, gain in zip(words, compute_loss_changes(offsets[i], context.gradients[i]).tolist(), strict=True)
    }


def compute_word_weights(context: SentenceContext, gains: dict[Edit, float]) -> list[float]:
    """Return the logarithm of each word's best gain, for the report."""
    best_gains: dict[int, float] = {}
    for edit, gain in gains.items():
        best_gains[edit.start] = max(gain, best_gains.get(edit.start, 0.0))
    return compute_logs(np.array([best_gains.get(word.start, 0.0) for word in context.words]))


@dataclass(frozen=True)
class HotFlipSearch:
    """A ``beam_width`` of 1 is the greedy search. Gradients are recomputed after each edit while queries remain."""

    beam_width: int = 1
    required_capabilities = Capability.GRADIENTS

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        candidates = yield from state.generate_all_candidates(state.context)
        offsets = yield from compute_embedding_offsets(state.context, candidates)
        clean_gains = estimate_loss_gains((yield from state.compute_gradients()), candidates, offsets)
        state.log_weights = compute_word_weights(state.context, clean_gains)
        beam: dict[Edits, float] = {(): 0.0}
        for _ in range(state.edit_budget):
            recomputes = state.remaining_queries > len(beam)
            estimates: dict[frozenset[Edit], tuple[float, Edits]] = {}
            for edits, loss in beam.items():
                if recomputes:
                    context = yield from state.compute_gradients(edits)
                    assert context.teacher_forcing
                    loss, gains = context.teacher_forcing.loss, estimate_loss_gains(context, candidates, offsets)
                else:
                    edited_starts = {edit.start for edit in edits}
                    gains = {edit: gain for edit, gain in clean_gains.items() if edit.start not in edited_starts}
                for edit, gain in gains.items():
                    key = frozenset((*edits, edit))
                    estimates[key] = max(estimates.get(key, (-inf, ())), (loss + gain, (*edits, edit)))
            losses = {edits: loss for loss, edits in sorted(estimates.values(), reverse=True)}
            accepted = yield from state.filter_edit_sets(list(losses), self.beam_width)
            if not accepted:
                break
            beam = {edits: losses[edits] for edits in accepted}
        return next(iter(beam))
