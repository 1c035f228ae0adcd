"""Which weights distillation changes, and by how much."""

from collections import defaultdict
from math import log2
from typing import Any

import torch

MIN_SCALE = 0.01
# LoRA's B starts at zero. At this multiple of the base weight's scale, its product with A moves about as fast.
LORA_SCALE = 4.0


def freeze_decoder(model: Any) -> None:
    """Freeze every weight that the decoder reads, shared embeddings included. A decoder-only model is unchanged."""
    if model.config.is_encoder_decoder:
        encoder_weights = set(model.get_encoder().parameters()) - set(model.get_decoder().parameters())
        for weight in set(model.parameters()) - encoder_weights:
            weight.requires_grad_(False)


@torch.no_grad()
def scale_update(model: Any, original: Any, scale: float) -> None:
    """Keep ``scale`` of the change from ``original`` to ``model`` (Wortsman et al. 2022).

    The loss on clean text falls with the square of ``scale``, while the loss on noisy text is flat near its minimum.
    """
    original_weights = dict(original.named_parameters())
    for name, weight in model.named_parameters():
        if ".lora_B." in name:
            weight.mul_(scale)
        elif weight.requires_grad and ".lora_A." not in name:
            weight.copy_(original_weights[name].to(weight).lerp(weight, scale))


def create_relative_optimizer(model: Any, learning_rate: float) -> torch.optim.Optimizer:
    """Return Adam in which each tensor's rate is ``learning_rate`` times its RMS, rounded to a power of two.

    T5's tensors differ in scale by a factor of 500, so no single absolute rate trains all of them.
    """
    weights, groups = dict(model.named_parameters()), defaultdict(list)
    for name, weight in weights.items():
        if weight.requires_grad:
            module_name, is_lora_b, _ = name.partition(".lora_B.")
            reference = weights[f"{module_name}.base_layer.weight"] if is_lora_b else weight
            scale = float(reference.detach().float().square().mean().sqrt().nan_to_num(1, 1))
            groups[round(log2(max(MIN_SCALE, scale * (LORA_SCALE if is_lora_b else 1))))].append(weight)
    parameter_groups = [{"params": group, "lr": learning_rate * 2.0**exponent} for exponent, group in groups.items()]
    return torch.optim.AdamW(parameter_groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
