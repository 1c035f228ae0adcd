"""Tan, Joty, Kan & Socher (2020), It's Morphin' Time!

Combating Linguistic Discrimination with Inflectional Perturbations.
"""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    AnchorConfig,
    CandidateConfig,
    GoalConfig,
    RecipeConfig,
    StoppingConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates import create_candidate_generator
from textattack_nmt.engine.goals import create_goal
from textattack_nmt.engine.samplers.paper import AnchoredSampler, UniformSampler
from textattack_nmt.engine.searches.greedy import GreedySearch
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class InflectionConfig(StoppingConfig, GoalConfig, AnchorConfig, CandidateConfig, RecipeConfig):
    edit: str = "inflection"  # The other forms of each noun, verb and adjective.
    goal: tuple[str, ...] = ("bleu",)  # The paper keeps the form whose translation has the lowest BLEU.


class InflectionTan2020(Recipe):
    """Morpheus's greedy search, with the words in random order so that a budget does not favour the first ones."""

    config_type = InflectionConfig

    def create_spec(self, victim: BaseVictim, config: InflectionConfig) -> AttackSpec:
        sampler = UniformSampler() if config.anchor is None else AnchoredSampler(config.anchor)
        return AttackSpec(
            goal=create_goal(config, victim),
            candidates=create_candidate_generator(config),
            search=GreedySearch(sampler, config.until),
        )


attack = InflectionTan2020.build
