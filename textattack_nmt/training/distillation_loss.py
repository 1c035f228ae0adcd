"""The loss between a teacher that reads the clean source and a student that reads the edited one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from textattack_nmt.core.records import Edits, apply_edits, map_offset
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.engine.context import compute_overlaps
from textattack_nmt.runtime.device import create_padded_inputs, pad_sequences
from textattack_nmt.runtime.kernels import select_output_positions
from textattack_nmt.training.perturbation import DistillationExample
from textattack_nmt.wrappers.huggingface.teacher_forcing import EncodedRequest, encode_requests

UNALIGNED = -1


@dataclass(frozen=True)
class EncodedExample:
    """``alignment`` has, for each token of the edited source, the index of its clean token or ``UNALIGNED``."""

    clean: EncodedRequest
    edited: EncodedRequest
    alignment: list[int]


def encode_example(tokenizer: Any, example: DistillationExample, edits: Edits) -> EncodedExample:
    [clean] = encode_requests(tokenizer, [TeacherForcingRequest(example.source, example.target)])
    [source] = tokenizer.encode_sources([apply_edits(example.source, edits)]) if edits else [clean.source]
    mapped_spans = [(map_offset(start, edits), map_offset(end, edits)) for start, end in clean.source.spans]
    overlaps = compute_overlaps(source.spans, mapped_spans)
    alignment = [int(row.argmax()) if row.any() else UNALIGNED for row in overlaps]
    return EncodedExample(clean, replace(clean, source=source), alignment)


def run_forward_pass(
    model: Any, base_model: Any, batch: Sequence[EncodedRequest], pad_token_id: int
) -> tuple[torch.Tensor, torch.Tensor | None]:
    """Return the logits of all target steps as (steps, vocabulary), and any encoder states as (batch, S, D).

    ``model`` is ``base_model`` or a wrapper of it. The output layer runs on no padding and on no prompt.
    """
    device, is_seq2seq = base_model.device, base_model.config.is_encoder_decoder
    rows = [item.source.ids if is_seq2seq else item.source.ids + item.decoder_ids[1:] for item in batch]
    inputs = create_padded_inputs(rows, pad_token_id, device)
    if is_seq2seq:
        inputs["decoder_input_ids"] = pad_sequences([item.decoder_ids for item in batch], pad_token_id, device)
    steps = [
        (row, step if is_seq2seq else step + len(item.source.ids) - 1)
        for row, item in enumerate(batch)
        for step in range(item.target_steps.start, item.target_steps.stop)
    ]
    with select_output_positions(base_model, *torch.tensor([steps], device=device).unbind(-1)):
        output = model(**inputs, use_cache=False)
    return output.logits[0], output.encoder_last_hidden_state if is_seq2seq else None


def compute_divergence(student_logits: torch.Tensor, teacher_logits: torch.Tensor) -> torch.Tensor:
    """Return KL(teacher || student), summed over the steps."""
    teacher = teacher_logits.log_softmax(-1, dtype=torch.float32)
    probabilities = teacher.exp()
    cross_entropy = torch.nn.functional.cross_entropy(student_logits.float(), probabilities, reduction="sum")
    return cross_entropy + torch.dot(probabilities.flatten(), teacher.flatten())


def compute_state_distance(
    student_states: torch.Tensor, teacher_states: torch.Tensor, batch: Sequence[EncodedExample]
) -> torch.Tensor:
    """Return the squared distance of each encoder state from that of its clean token, over that state's squared norm.

    The sum over tokens is returned. It supervises each subword of a misspelled word directly.
    """
    alignment = pad_sequences([item.alignment for item in batch], UNALIGNED, student_states.device)
    targets = teacher_states.float().take_along_dim(alignment.clamp(min=0).unsqueeze(-1), 1)  # (batch, S, D)
    distances = (student_states.float() - targets).square().sum(-1) / targets.square().sum(-1).clamp(min=1e-12)
    return (distances * (alignment != UNALIGNED)).sum()
