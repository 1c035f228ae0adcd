"""Belinkov & Bisk (2018), Synthetic and Natural Noise Both Break Neural Machine Translation."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    SamplingConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.samplers.paper import UniformSampler
from textattack_nmt.engine.spec import AttackSpec, create_sampling_spec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class TyposConfig(SamplingConfig):
    edit: str = "typo"  # The paper's synthetic noise: swap, middle random and keyboard typo.
    select: str = "random"  # The noise does not depend on the victim.


class TyposBelinkov2018(Recipe):
    """Random typos at uniform positions."""

    config_type = TyposConfig

    def create_spec(self, victim: BaseVictim, config: TyposConfig) -> AttackSpec:
        return create_sampling_spec(victim, config, sampler=UniformSampler(), target_sampler=UniformSampler())


attack = TyposBelinkov2018.build
