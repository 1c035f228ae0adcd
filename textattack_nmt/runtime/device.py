"""Device selection, batch sizes and padding."""

import os
from collections.abc import Callable, Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.runtime.batch_runner import BatchRunner


def select_device(name: str | None = None) -> torch.device:
    """Return the device ``name``. None and ``cuda`` mean the GPU of ``LOCAL_RANK``; None falls back on the CPU."""
    # device_count alone also counts the GPUs whose driver is too old for this build of torch.
    if name in (None, "cuda") and torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
    try:
        return torch.empty(0, device=name or "cpu").device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"--device {name} cannot be used: {summarize_error(error)}") from error


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def get_batch_tokens(device: torch.device) -> int:
    """Return the token limit of a forward pass. A CPU is fastest while the activations fit in its cache."""
    return 512 if device.type == "cpu" else 16_384


def run_batched[T, R](
    function: Callable[[list[T]], Sequence[R]], items: Sequence[T], lengths: Sequence[int], max_tokens: int
) -> list[R]:
    """Run ``function`` on length-sorted batches. Keep a ``BatchRunner`` to remember a lowered limit between calls."""
    return BatchRunner(max_tokens).run_batches(function, items, lengths)


def pad_sequences(
    rows: Sequence[Sequence[int]], padding_value: int, device: torch.device | None = None
) -> torch.Tensor:
    """Return (rows, longest) integers, padded on the right."""
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=padding_value).to(device)


def create_padding_mask(rows: Sequence[Sequence[int]], device: torch.device | None = None) -> torch.Tensor:
    """Return (rows, longest): 1 on tokens and 0 on padding."""
    lengths = [len(row) for row in rows]
    return (torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)).to(device, torch.long)


def create_padded_inputs(
    rows: Sequence[Sequence[int]], pad_token_id: int, device: torch.device | None = None
) -> dict[str, torch.Tensor]:
    return {"input_ids": pad_sequences(rows, pad_token_id, device), "attention_mask": create_padding_mask(rows, device)}
