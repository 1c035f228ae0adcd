"""Morpheus's search (Tan et al. 2020): word by word, keep the candidate whose translation the goal prefers."""

from dataclasses import dataclass

from textattack_nmt.core.records import Edits
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.component import Environment, get_required_capabilities, load_resources
from textattack_nmt.engine.context import POSITION_STREAM
from textattack_nmt.engine.samplers import PositionSampler, draw_positions
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.searches import stops_at_success
from textattack_nmt.engine.searches.sampling import compute_position_weights
from textattack_nmt.engine.state import SearchState


@dataclass(frozen=True)
class GreedySearch:
    """Visits the words in the order that ``sampler`` draws. ``until`` is the option of that name."""

    sampler: PositionSampler
    until: str | None = None
    is_iterative = True

    @property
    def required_capabilities(self) -> Capability:
        return Capability.TRANSLATION | get_required_capabilities(self.sampler)

    def load_resources(self, environment: Environment) -> None:
        load_resources(environment, self.sampler)

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        context = yield from compute_position_weights(state, self.sampler, get_required_capabilities(self.sampler))
        candidates = yield from state.generate_all_candidates(context)
        best_edits: Edits = ()
        [best] = yield from state.evaluate_edit_sets([()])
        stops = stops_at_success(self.until, state)
        for position in draw_positions(state.log_weights, list(candidates), context.create_random(POSITION_STREAM)):
            if len(best_edits) == state.edit_budget or best.is_maximal or (stops and best.succeeded):
                break
            edit_sets = [(*best_edits, context.words[position].create_edit(word)) for word in candidates[position]]
            edit_sets = yield from state.filter_edit_sets(edit_sets, state.remaining_queries)
            for edits, result in zip(edit_sets, (yield from state.evaluate_edit_sets(edit_sets)), strict=True):
                if result.score > best.score:
                    best_edits, best = edits, result
        return best_edits
