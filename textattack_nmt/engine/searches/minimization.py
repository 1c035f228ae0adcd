"""Reduces a finding to the fewest edits that still cause it."""

from textattack_nmt.core.records import Edits
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.state import SearchState


def minimize_edits(state: SearchState, edits: Edits) -> BatchedTask[Edits]:
    """While ``edits`` succeed and queries remain, try each edit alone and each set with one edit removed."""
    while len(edits) > 1 and (yield from state.evaluate_edit_sets([edits]))[0].succeeded:
        subsets = dict.fromkeys(
            [*((edit,) for edit in edits), *(edits[:i] + edits[i + 1 :] for i in range(len(edits)))]
        )
        cached = [subset for subset in subsets if state.apply_edits(subset) in state.translations]
        uncached = [subset for subset in subsets if subset not in cached]
        affordable = cached + uncached[: max(0, state.remaining_queries)]
        results = dict(zip(affordable, (yield from state.evaluate_edit_sets(affordable)), strict=True))
        successes = [subset for subset, result in results.items() if result.succeeded]
        if not successes:
            break
        edits = min(successes, key=lambda subset: (len(subset), -results[subset].score))
    return edits
