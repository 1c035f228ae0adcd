"""Model modes, and faster forms of two operations over the vocabulary."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def evaluation_mode(model: torch.nn.Module) -> Iterator[None]:
    """Disable dropout inside the block, and restore each module's mode afterwards."""
    training_modules = [module for module in model.modules() if module.training]
    for module in training_modules:
        module.training = False
    try:
        yield
    finally:
        for module in training_modules:
            module.training = True


@contextmanager
def freeze_weights(model: torch.nn.Module) -> Iterator[None]:
    """Clear ``requires_grad`` inside the block, so that autograd stores no activations for weight gradients."""
    trainable_weights = [weight for weight in model.parameters() if weight.requires_grad]
    for weight in trainable_weights:
        weight.requires_grad_(False)
    try:
        yield
    finally:
        for weight in trainable_weights:
            weight.requires_grad_(True)


@contextmanager
def use_eager_attention(model: torch.nn.Module) -> Iterator[None]:
    """Use the one attention implementation that returns its weights, and restore the model's own afterwards."""
    # T5's encoder and decoder hold copies of the configuration.
    configs: dict[int, Any] = {
        id(module.config): module.config
        for module in model.modules()
        if getattr(vars(module).get("config"), "_attn_implementation", "eager") != "eager"
    }
    implementations = [config._attn_implementation for config in configs.values()]
    for config in configs.values():
        config._attn_implementation = "eager"
    try:
        yield
    finally:
        for config, implementation in zip(configs.values(), implementations, strict=True):
            config._attn_implementation = implementation


def argmax(logits: torch.Tensor) -> torch.Tensor:
    """Return the argmax over the last dimension. On a CPU, NumPy's is several times faster than torch's."""
    logits = logits.detach()
    return torch.from_numpy(logits.float().numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1)


class _CrossEntropy(torch.autograd.Function):
    """Computes the gradient in place, where torch allocates two tensors of the logits' size. Backward runs once."""

    @staticmethod
    def forward(context: Any, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        log_probabilities = logits.log_softmax(-1, dtype=torch.promote_types(logits.dtype, torch.float32))
        context.save_for_backward(log_probabilities, labels)
        return -log_probabilities.gather(-1, labels)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        log_probabilities, labels = context.saved_tensors
        return log_probabilities.exp_().mul_(gradient).scatter_add_(-1, labels, -gradient), None


def cross_entropy(logits: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Return the loss of each of ``labels``, and zero where ``mask`` is false."""
    return _CrossEntropy.apply(logits, (labels * mask).unsqueeze(-1)).squeeze(-1) * mask


@contextmanager
def select_output_positions(model: Any, rows: Any, columns: Any) -> Iterator[None]:
    """Run the output layer of ``model`` on ``hidden_states[rows, columns]`` only. The indices are two-dimensional."""

    def select_positions(_: Any, __: Any, output: Any) -> None:
        output.last_hidden_state = output.last_hidden_state[rows, columns]

    # In Transformers 4, Gemma 3 is its own base model. OPT calls its decoder directly, rather than the base model.
    base_model = getattr(model, "model", model) if model.base_model is model else model.base_model
    with getattr(base_model, "decoder", base_model).register_forward_hook(select_positions):
        yield
