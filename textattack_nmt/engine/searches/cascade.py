"""A beam search in which a ranker proposes edits and real translations decide.

For each edit, the ranker orders every (position, candidate), a shortlist is translated, and the best edit sets form
the next beam. Close swaps are tried before loose ones. If the edit budget is spent without success, the search
removes one edit and tries again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf

from textattack_nmt.core.records import Edit, Edits
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.goals import GoalResult
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.searches import stops_at_success
from textattack_nmt.engine.searches.hotflip import compute_word_weights
from textattack_nmt.engine.searches.ranking import (
    EditRanker,
    add_feedback,
    estimate_error_priors,
    sort_with_position_discount,
)
from textattack_nmt.engine.state import SearchState

DEFAULT_QUERY_BUDGET = 320
SHORTLIST_SIZE = 12
# Shortlist entries for the edits that did most damage beside other edits. Damage tends to add up.
REUSED_EDIT_COUNT = 4


@dataclass
class CascadeProgress:
    """One sentence's search so far."""

    ranker: EditRanker
    allowed_edits: set[Edit]  # at first only the close ones
    query_limit: int
    stops_at_success: bool
    results: dict[Edits, GoalResult]
    priors: dict[int, float] = field(default_factory=dict)  # by word offset
    evaluated: set[frozenset[Edit]] = field(default_factory=set)
    gains: dict[Edits, dict[Edit, float]] = field(default_factory=dict)  # by parent
    damage: dict[Edit, float] = field(default_factory=dict)  # relative to its parent, when it was last tried

    @property
    def succeeded(self) -> bool:
        return any(result.succeeded for result in self.results.values())

    def rank_edit_sets(self) -> list[Edits]:
        results = self.results
        return sorted(results, key=lambda edits: (not results[edits].succeeded, -results[edits].score, len(edits)))

    def record_result(self, parent: Edits, edits: Edits, result: GoalResult) -> None:
        parent_score = self.results[parent].score
        self.evaluated.add(frozenset(edits))
        self.results[edits] = result
        self.damage[edits[-1]] = (result.score - parent_score) / (1 - parent_score if parent_score < 1 else 1)


@dataclass(frozen=True, kw_only=True)
class CascadeSearch:
    """``until`` is the option of that name.

    With ``uses_feedback``, the damage seen at a word reorders its other candidates, and ``uses_error_priors`` then
    also favours negation, number words and names.
    """

    ranker_type: type[EditRanker]
    beam_width: int = 2
    until: str | None = None
    uses_feedback: bool = False
    uses_error_priors: bool = False
    is_iterative = True

    @property
    def required_capabilities(self) -> Capability:
        return Capability.TRANSLATION | self.ranker_type.required_capabilities

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        [clean] = yield from state.evaluate_edit_sets([()])
        if clean.is_maximal:
            return ()
        candidates = yield from state.generate_all_candidates(state.context)
        all_edits = {state.context.words[i].create_edit(word) for i, words in candidates.items() for word in words}
        close_edits = all_edits - state.loose_edits
        limit = int(state.query_budget) if state.query_budget < inf else DEFAULT_QUERY_BUDGET
        ranker, stops = self.ranker_type(state, candidates), stops_at_success(self.until, state)
        progress = CascadeProgress(ranker, close_edits, limit, stops, {(): clean})
        if self.uses_error_priors:
            progress.priors = estimate_error_priors(state.context, state.translations[state.pair.source].text)
        for parent, remaining_rounds in self._iterate_parents(progress, state.edit_budget, all_edits):
            if state.query_count + 2 > limit or any(result.is_maximal for result in progress.results.values()):
                break
            yield from self._extend_parent(state, progress, parent, (limit - state.query_count) // remaining_rounds)
        # A loose swap may change the meaning, so it is reported only on success.
        return next(edits for edits in progress.rank_edit_sets() if progress.succeeded or close_edits.issuperset(edits))

    def _iterate_parents(
        self, progress: CascadeProgress, edit_budget: int, all_edits: set[Edit]
    ) -> Iterator[tuple[Edits, int]]:
        """Yield each edit set to extend, chosen from the results so far, and the rounds to reserve queries for."""
        yield from self._grow_beam(progress, edit_budget)
        if not progress.succeeded and progress.allowed_edits != all_edits:
            progress.allowed_edits = all_edits
            yield from self._grow_beam(progress, edit_budget)
        yield from self._revise_best(progress, edit_budget)

    def _grow_beam(self, progress: CascadeProgress, edit_budget: int) -> Iterator[tuple[Edits, int]]:
        for size in range(edit_budget):
            beam = [edits for edits in progress.rank_edit_sets() if len(edits) == size]
            for rank, edits in enumerate(beam[: self.beam_width] if size else [()] * self.beam_width):
                # After success, only the best set goes on to spend the remaining edits.
                if not (progress.succeeded and (rank or progress.stops_at_success)):
                    yield edits, edit_budget - size

    def _revise_best(self, progress: CascadeProgress, edit_budget: int) -> Iterator[tuple[Edits, int]]:
        visit_counts: Counter[frozenset[Edit]] = Counter()
        stalled_rounds = 0
        while stalled_rounds <= edit_budget and not progress.succeeded:
            best, evaluated_count = progress.rank_edit_sets()[0], len(progress.evaluated)
            neighbors = [best] * (len(best) < edit_budget) + [best[:i] + best[i + 1 :] for i in range(len(best))]
            parent = min(neighbors, key=lambda edits: visit_counts[frozenset(edits)])
            visit_counts[frozenset(parent)] += 1
            yield parent, 1
            stalled_rounds = stalled_rounds + 1 if len(progress.evaluated) == evaluated_count else 0

    def _extend_parent(
        self, state: SearchState, progress: CascadeProgress, parent: Edits, query_allowance: int
    ) -> BatchedTask[None]:
        """Translate ``parent`` with each edit of a shortlist, which a small ``query_allowance`` shortens."""
        if parent not in progress.results:
            [progress.results[parent]] = yield from state.evaluate_edit_sets([parent])
        if state.query_count >= progress.query_limit:
            return
        if parent not in progress.gains:
            progress.gains[parent] = yield from progress.ranker.estimate_gains(parent)
            state.log_weights = state.log_weights or compute_word_weights(state.context, progress.gains[parent])
        size = min(SHORTLIST_SIZE, max(1, query_allowance - 1), progress.query_limit - state.query_count)
        edit_sets = [(*parent, edit) for edit in self._order_edits(progress, parent, size)]
        shortlist = yield from state.filter_edit_sets(edit_sets, size)
        for edits, result in zip(shortlist, (yield from state.evaluate_edit_sets(shortlist)), strict=True):
            progress.record_result(parent, edits, result)

    def _order_edits(self, progress: CascadeProgress, parent: Edits, shortlist_size: int) -> list[Edit]:
        def is_untried(edit: Edit) -> bool:
            return frozenset((*parent, edit)) not in progress.evaluated

        damage = progress.damage
        gains = {edit: gain for edit, gain in progress.gains[parent].items() if edit in progress.allowed_edits}
        if self.uses_feedback:
            gains = add_feedback(
                {edit: gain for edit, gain in gains.items() if is_untried(edit)}, damage, progress.priors
            )
        untried = list(filter(is_untried, sort_with_position_discount(gains)))
        reused = sorted((edit for edit in untried if damage.get(edit, 0) > 0), key=lambda edit: -damage[edit])
        return list(dict.fromkeys([*reused[: -(-shortlist_size * REUSED_EDIT_COUNT // SHORTLIST_SIZE)], *untried]))
