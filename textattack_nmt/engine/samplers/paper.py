"""The position samplers of Zeng & Xiong (2021)."""

from dataclasses import dataclass

import numpy as np

from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.samplers import compute_logs

ANCHOR_COUNT = 10


class UniformSampler:
    """The paper's "rand" (sections 5 and 8)."""

    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        return [0.0] * len(context.words)


class GradientSampler:
    """The paper's "grad" (section 8): the L-infinity norm of the word's embedding gradient."""

    required_capabilities = Capability.GRADIENTS

    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        return compute_logs(np.abs(context.gradients).max(1))


class AttentionSampler:
    """The paper's "attn" (section 8): the cross-attention of the step that predicts the first target token.

    On the target side it follows Cheng et al.: a word's attention on the source words under attack.
    ``AttackSpec.attention_layer`` selects the decoder layer.
    """

    required_capabilities = Capability.GRADIENTS

    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        assert context.teacher_forcing and context.teacher_forcing.attention is not None
        attention = context.teacher_forcing.attention  # (T + 1, S)
        source_weights = context.attacked_source_tokens
        token_weights = attention[0] if source_weights is None else attention[:-1] @ source_weights
        return compute_logs(context.word_token_alignment @ token_weights)


def compute_anchor_position(word_count: int, anchor: int) -> int:
    """Equation 1, clamped into the sentence."""
    return min(round(word_count * anchor / ANCHOR_COUNT), word_count - 1)


@dataclass(frozen=True)
class AnchoredSampler:
    """Equation 2 (section 6): a discrete Gaussian around ``anchor``, which is from 0 to 9."""

    anchor: int

    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        center = compute_anchor_position(len(context.words), self.anchor)
        return [-float((position - center) ** 2) for position in range(len(context.words))]
