"""Noise as people produce it, in the mix of RoCS-MT (Bawden & Sagot 2023)."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import GoalConfig, RecipeConfig
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates.natural import NaturalCandidateGenerator
from textattack_nmt.engine.goals import create_goal
from textattack_nmt.engine.searches.noise import NoiseSearch
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes.base import Recipe
from textattack_nmt.text.protection import Protection


@dataclass(frozen=True, kw_only=True)
class NaturalConfig(NaturalNoiseConfig, GoalConfig, RecipeConfig):
    pass


class Natural(Recipe):
    """Random edits from a weighted mix of noise types, such as missing punctuation, case and keyboard typos."""

    config_type = NaturalConfig

    def create_spec(self, victim: BaseVictim, config: NaturalConfig) -> AttackSpec:
        candidates = NaturalCandidateGenerator(config, protection=Protection.from_values(config.protect))
        return AttackSpec(goal=create_goal(config, victim), candidates=candidates, search=NoiseSearch(candidates))


attack = Natural.build
