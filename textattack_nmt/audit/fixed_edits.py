"""A recipe whose edits are known in advance, so that the clean and behavioural tests run like any other."""

from collections.abc import Mapping
from dataclasses import dataclass

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.records import Edits
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.goals import RelativeDropGoal
from textattack_nmt.engine.recipe import ConfiguredRecipe
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.engine.state import SearchState
from textattack_nmt.metrics.ngram import Chrf


@dataclass(frozen=True)
class FixedEdits(WordCandidateGenerator):
    """The recipe, its search and its candidate generator. ``edits`` is keyed by source."""

    edits: Mapping[str, Edits]
    swaps_words: bool
    config_type = RecipeConfig

    def create_spec(self, victim: BaseVictim, config: RecipeConfig) -> AttackSpec:
        return AttackSpec(goal=RelativeDropGoal(Chrf()), candidates=self, search=self)

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        return []

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        """Return no edit if the result exceeds the victim's token limit."""
        edits = self.edits.get(state.pair.source, ())
        return edits if edits and (yield from state.filter_edit_sets([edits], 1)) else ()


def create_fixed_recipe(name: str, edits: Mapping[str, Edits], *, changes_meaning: bool, seed: int) -> ConfiguredRecipe:
    return ConfiguredRecipe(name, FixedEdits(edits, changes_meaning), RecipeConfig(seed=seed, protect=("none",)))
