"""Cheng, Jiang & Macherey (2019), Robust Neural Machine Translation with Doubly Adversarial Inputs."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    AttentionConfig,
    SamplingConfig,
)
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.samplers.paper import AttentionSampler, UniformSampler
from textattack_nmt.engine.spec import AttackSpec, create_sampling_spec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class AdvGenConfig(AttentionConfig, SamplingConfig):
    side: str = "both"  # The source and the decoder input are both attacked.
    rate: float = 0.25  # The source ratio of the paper.
    target_rate: float = 0.5  # The target ratio of the paper.
    edit: str = "lm"  # On the target side, the LM is interpolated with the victim.
    select: str = "gradient"


class AdvGenCheng2019(Recipe):
    """Source positions are uniform, and target positions follow their attention on the edited source words."""

    config_type = AdvGenConfig

    def create_spec(self, victim: BaseVictim, config: AdvGenConfig) -> AttackSpec:
        return create_sampling_spec(
            victim, config, sampler=UniformSampler(), target_sampler=AttentionSampler(), attention_layer=config.layer
        )


attack = AdvGenCheng2019.build
