"""Zeng & Xiong (2021), An Empirical Study on Adversarial Attack on NMT: Languages and Positions Matter.

The three attacks of section 8 differ only in their position sampler.
"""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    AttentionConfig,
    SamplingConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.samplers.paper import AttentionSampler, GradientSampler, UniformSampler
from textattack_nmt.engine.spec import AttackSpec, create_sampling_spec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class ZengXiongConfig(SamplingConfig):
    edit: str = "lm"  # Section 4: a language model proposes the candidates.
    select: str = "gradient"  # Section 4: the cosine of embedding offset and loss gradient selects one.
    rate: float = 0.15  # The paper gives no rate; this is the one that all comparisons use.


@dataclass(frozen=True, kw_only=True)
class AttentionZengXiongConfig(AttentionConfig, ZengXiongConfig):
    pass


class AttentionZengXiong2021(Recipe):
    """Section 8, "attn": positions are drawn by the cross-attention of the first target token."""

    config_type = AttentionZengXiongConfig

    def create_spec(self, victim: BaseVictim, config: AttentionZengXiongConfig) -> AttackSpec:
        return create_sampling_spec(
            victim, config, sampler=AttentionSampler(), target_sampler=AttentionSampler(), attention_layer=config.layer
        )


class GradientZengXiong2021(Recipe):
    """Section 8, "grad": positions are drawn by the L-infinity norm of each word's gradient."""

    config_type = ZengXiongConfig

    def create_spec(self, victim: BaseVictim, config: ZengXiongConfig) -> AttackSpec:
        return create_sampling_spec(victim, config, sampler=GradientSampler(), target_sampler=GradientSampler())


class RandomZengXiong2021(Recipe):
    """Section 8, "rand": positions are drawn uniformly."""

    config_type = ZengXiongConfig

    def create_spec(self, victim: BaseVictim, config: ZengXiongConfig) -> AttackSpec:
        return create_sampling_spec(victim, config, sampler=UniformSampler(), target_sampler=UniformSampler())


# --attack-from-file takes `attack`, or the name after a ^.
attack = attention = AttentionZengXiong2021.build
gradient = GradientZengXiong2021.build
random = RandomZengXiong2021.build
