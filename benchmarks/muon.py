"""The optimizer of the models that docs/reproduction.md trains from random weights."""

import math
from typing import Any

import torch

from textattack_nmt.training.scratch import WEIGHT_DECAY

NEWTON_SCHULZ_COEFFICIENTS, MOMENTUM = (3.4445, -4.7750, 2.0315), 0.95


class Muon(torch.optim.AdamW):
    """Jordan et al. (2024) for the layers' matrices, and AdamW for the other weights.

    It runs in float32: ``torch.optim.Muon`` uses bfloat16, which an AVX2 CPU emulates.
    """

    def __init__(self, model: Any, learning_rate: float) -> None:
        weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        names = [name for name in weights if weights[name].ndim == 2 and (".layers." in name or ".h." in name)]
        groups = [{"params": [weights.pop(name) for name in names]}, {"params": list(weights.values())}]
        super().__init__(groups, learning_rate, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        group, (a, b, c) = self.param_groups[0], NEWTON_SCHULZ_COEFFICIENTS
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            is_tall = weight.shape[0] > weight.shape[1]
            update = (update.T if is_tall else update) / update.norm().clamp(min=1e-7)
            for _ in range(5):
                gram = update @ update.T
                update = torch.addmm(update, torch.addmm(gram, gram, gram, beta=b, alpha=c), update, beta=a)
            weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
            weight.sub_(update.T if is_tall else update, alpha=0.2 * group["lr"] * math.sqrt(max(weight.shape)))
            weight.grad = None  # AdamW skips a weight without a gradient.
        super().step()
