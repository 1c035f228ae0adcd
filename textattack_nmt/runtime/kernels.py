"""Model modes, and faster forms of two operations over the vocabulary."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch


@contextmanager
def _override_attribute(items: Iterable[Any], name: str, value: object) -> Iterator[None]:
    originals = [(item, original) for item in items if (original := getattr(item, name, value)) != value]
    for item, _ in originals:
        setattr(item, name, value)
    try:
        yield
    finally:
        for item, original in originals:
            setattr(item, name, original)


def evaluation_mode(model: torch.nn.Module) -> AbstractContextManager[None]:
    """Disable dropout inside the block, and restore each module's mode afterwards."""
    return _override_attribute(model.modules(), "training", False)


def freeze_weights(model: torch.nn.Module) -> AbstractContextManager[None]:
    """Clear ``requires_grad`` inside the block, so that autograd stores no activations for weight gradients."""
    return _override_attribute(model.parameters(), "requires_grad", False)


def use_eager_attention(model: torch.nn.Module) -> AbstractContextManager[None]:
    """Use the one attention implementation that returns its weights, and restore the model's own afterwards."""
    # T5's encoder and decoder hold copies of the configuration.
    configs = (vars(module).get("config") for module in model.modules())
    return _override_attribute({id(config): config for config in configs}.values(), "_attn_implementation", "eager")


def compute_argmax(logits: torch.Tensor) -> torch.Tensor:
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


def compute_cross_entropy(logits: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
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
