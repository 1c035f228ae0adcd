"""The black-box attack that Zeng & Xiong (2021, section 8) leave to future work."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    SamplingConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.samplers.alignment import AlignmentSampler
from textattack_nmt.engine.samplers.paper import UniformSampler
from textattack_nmt.engine.spec import AttackSpec, create_sampling_spec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class AlignmentConfig(SamplingConfig):
    edit: str = "lm"  # Section 4.
    select: str = "decoded"  # A black box has no gradients, so translations select among the draws.


class Alignment(Recipe):
    """Positions are the source words that IBM model 1 aligns to the correct n-grams of the victim's translation."""

    config_type = AlignmentConfig

    def create_spec(self, victim: BaseVictim, config: AlignmentConfig) -> AttackSpec:
        return create_sampling_spec(victim, config, sampler=AlignmentSampler(), target_sampler=UniformSampler())


attack = Alignment.build
