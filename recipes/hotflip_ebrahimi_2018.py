"""Ebrahimi, Lowd & Dou (2018), On Adversarial Examples for Character-Level Neural Machine Translation."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    BeamConfig,
    CandidateConfig,
    GoalConfig,
    RecipeConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates import create_candidate_generator
from textattack_nmt.engine.goals import create_goal
from textattack_nmt.engine.searches.hotflip import HotFlipSearch
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class HotFlipConfig(GoalConfig, BeamConfig, CandidateConfig, RecipeConfig):
    edit: str = "char"  # The paper's operations: flip, insert, delete and swap.
    beam_width: int = 1  # The paper's greedy search; a larger width is its beam search.


class HotFlipEbrahimi2018(Recipe):
    """The character flips with the largest first-order rise of the loss."""

    config_type = HotFlipConfig

    def create_spec(self, victim: BaseVictim, config: HotFlipConfig) -> AttackSpec:
        return AttackSpec(
            goal=create_goal(config, victim),  # Only TextAttack's verdict reads it.
            candidates=create_candidate_generator(config),
            search=HotFlipSearch(config.beam_width),
        )


attack = HotFlipEbrahimi2018.build
