"""The paper's search (sections 4 and 8): sample positions once, and select a word for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textattack_nmt.core.records import Edits
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.component import Environment, get_required_capabilities, load_resources
from textattack_nmt.engine.context import POSITION_STREAM, SentenceContext
from textattack_nmt.engine.samplers import PositionSampler, draw_positions
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.selectors import RandomSelector, Selector
from textattack_nmt.engine.state import SearchState


def compute_position_weights(
    state: SearchState, sampler: PositionSampler, capabilities: Capability
) -> BatchedTask[SentenceContext]:
    """Store ``sampler``'s weights in ``state``, and return the source context with what ``capabilities`` provide."""
    context = state.context
    if capabilities:
        if Capability.GRADIENTS in capabilities:
            context = yield from state.compute_gradients()
        if Capability.TRANSLATION in capabilities:
            [translation] = yield from state.translate_edit_sets([()])
            context = replace(context, translation=translation.text, references=(yield from state.get_references()))
    state.log_weights = sampler.compute_log_weights(context)
    return context


class SamplingSearch:
    """Draws positions with ``sampler``, and takes ``selector``'s best candidate at each."""

    def __init__(self, sampler: PositionSampler, selector: Selector) -> None:
        self.sampler, self.selector = sampler, selector
        self.required_capabilities = get_required_capabilities(sampler, selector)

    def load_resources(self, environment: Environment) -> None:
        load_resources(environment, self.sampler, self.selector)

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        context = yield from compute_position_weights(state, self.sampler, self.required_capabilities)
        positions = state.get_editable_positions()
        return (yield from self.sample_edits(state, context, state.log_weights, positions, state.edit_budget))

    def sample_edits(
        self,
        state: SearchState,
        context: SentenceContext,
        log_weights: Sequence[float],
        positions: Sequence[int],
        edit_count: int,
    ) -> BatchedTask[Edits]:
        """Edit ``edit_count`` of ``positions``. One without an allowed candidate is replaced by the next one drawn."""
        remaining = draw_positions(log_weights, positions, context.create_random(POSITION_STREAM))
        edits: Edits = ()
        while remaining and (missing_count := edit_count - len(edits)):
            drawn, remaining = remaining[:missing_count], remaining[missing_count:]
            candidates = yield from state.generate_candidates(context, sorted(drawn))
            ranked = yield from self.selector.rank_candidates(context, candidates)
            for position in filter(ranked.__contains__, drawn):
                word = context.words[position]
                if context.is_target or not state.components.constraints:
                    edits = (*edits, word.create_edit(ranked[position][0]))
                    continue
                edit_sets = [(*edits, word.create_edit(replacement)) for replacement in ranked[position]]
                [edits] = (yield from state.filter_edit_sets(edit_sets, 1)) or [edits]
        return edits


@dataclass(frozen=True)
class BestOfNSearch:
    """Selection for a black box: translate ``draw_count`` random edit sets, and keep the one that the goal prefers."""

    sampler: PositionSampler
    draw_count: int

    @property
    def required_capabilities(self) -> Capability:
        return Capability.TRANSLATION | get_required_capabilities(self.sampler)

    def load_resources(self, environment: Environment) -> None:
        load_resources(environment, self.sampler)

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        search = SamplingSearch(self.sampler, RandomSelector())
        context = yield from compute_position_weights(state, self.sampler, search.required_capabilities)
        positions, edit_sets = state.get_editable_positions(), []
        for draw in range(min(self.draw_count, state.remaining_queries)):
            reseeded = replace(context, random_key=f"{draw}\0{context.random_key}")
            edits = yield from search.sample_edits(state, reseeded, state.log_weights, positions, state.edit_budget)
            edit_sets.append(edits)
        scores = [result.score for result in (yield from state.evaluate_edit_sets(edit_sets))]
        return edit_sets[scores.index(max(scores))]
