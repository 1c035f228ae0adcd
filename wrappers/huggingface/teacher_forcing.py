"""The teacher-forced pass: loss, token accuracy, attention over the source, and embedding gradients on both sides."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import torch

from textattack_nmt.core.records import Edits, Span, Tokens, apply_edits, map_offset
from textattack_nmt.core.teacher_forcing import Objective, TeacherForcingOutput, TeacherForcingRequest
from textattack_nmt.runtime.device import create_padded_inputs, pad_sequences
from textattack_nmt.runtime.kernels import compute_argmax, compute_cross_entropy, use_eager_attention
from textattack_nmt.wrappers.huggingface.prompt_tokenizer import PromptTokenizer
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer, check_token_count

IGNORE_INDEX = -100
TOP_K = 16


@dataclass(frozen=True)
class EncodedRequest:
    """``decoder_ids`` are the decoder prefix and then one input for each token of ``target``."""

    source: Tokens
    target: Tokens
    decoder_ids: list[int]
    objective: Objective | None = None

    @property
    def target_steps(self) -> slice:
        """The decoder steps that predict the target tokens and then the end token."""
        return slice(len(self.decoder_ids) - len(self.target.ids) - 1, len(self.decoder_ids))


def encode_requests(
    tokenizer: TranslationTokenizer | PromptTokenizer, requests: Sequence[TeacherForcingRequest]
) -> list[EncodedRequest]:
    sources = tokenizer.encode_sources([request.source for request in requests])
    distinct_targets = list(dict.fromkeys(request.target for request in requests))
    targets = dict(zip(distinct_targets, tokenizer.target_subwords(distinct_targets), strict=True))
    encoded = []
    for request, source in zip(requests, sources, strict=True):
        target = targets[request.target]
        check_token_count("target", len(target.ids), tokenizer.max_target_tokens)
        input_ids = target.ids
        if request.target_edits:
            [edited] = tokenizer.target_subwords([apply_edits(request.target, request.target_edits)])
            input_ids = align_decoder_inputs(target, edited, request.target_edits)
        encoded.append(
            EncodedRequest(source, target, tokenizer.get_decoder_prefix(source) + input_ids, request.objective)
        )
    return encoded


def align_decoder_inputs(clean: Tokens, edited: Tokens, edits: Edits) -> list[int]:
    """Return one token of ``edited`` for each token of ``clean``, so that inputs and labels stay aligned.

    A clean token that overlaps an edit is replaced by the edited token that covers its last character.
    """

    def overlaps_edit(span: Span) -> bool:
        return any(edit.start < span[1] and span[0] < edit.end for edit in edits)

    ends = list(accumulate((end for _, end in edited.spans), max))
    return [
        edited.ids[min(bisect_left(ends, map_offset(span[1], edits)), len(ends) - 1)]
        if ends and overlaps_edit(span)
        else token_id
        for token_id, span in zip(clean.ids, clean.spans, strict=True)
    ]


def create_labels(batch: Sequence[EncodedRequest], eos_token_id: int, device: torch.device | None) -> torch.Tensor:
    """Return (batch, decoder steps). A language tag is an input to the decoder, so it is not a label."""
    rows = [[*[IGNORE_INDEX] * item.target_steps.start, *item.target.ids, eos_token_id] for item in batch]
    return pad_sequences(rows, IGNORE_INDEX, device)


def collate_batch(
    tokenizer: TranslationTokenizer, batch: Sequence[EncodedRequest], device: torch.device | None = None
) -> dict[str, torch.Tensor]:
    """Return an encoder-decoder's inputs and labels."""
    return {
        **create_padded_inputs([item.source.ids for item in batch], tokenizer.pad_token_id, device),
        "decoder_input_ids": pad_sequences([item.decoder_ids for item in batch], tokenizer.pad_token_id, device),
        "labels": create_labels(batch, tokenizer.eos_token_id, device),
    }


@dataclass
class CapturedActivations:
    """Tensors of one forward pass, with T decoder steps and S source tokens."""

    embeddings: list[torch.Tensor] = field(
        default_factory=list
    )  # An encoder-decoder has the source's, then the target's.
    token_ids: list[torch.Tensor] = field(default_factory=list)  # The input of each of ``embeddings``.
    attention: torch.Tensor | None = None  # (batch, T, S), averaged over heads
    logits: torch.Tensor | None = None  # (batch, T, vocabulary)

    def record_embedding(self, _: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
        """A forward hook for an embedding table."""
        self.token_ids.append(inputs[0])
        self.embeddings.append(output.requires_grad_())
        output.retain_grad()
        return output.clone()  # Some models add position embeddings in place.


@contextmanager
def capture_activations(model: Any, layer: int) -> Iterator[CapturedActivations]:
    """Capture embeddings, logits and the cross-attention of decoder layer ``layer`` with forward hooks.

    ``model`` is an encoder-decoder. The pass inside the block may be a ``Trainer``'s.
    """
    activations, decoder = CapturedActivations(), model.get_decoder()

    def request_attention(_: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return args, {**kwargs, "output_attentions": True}

    def record_attention(_: Any, __: Any, output: Any) -> None:
        # In training, LayerDrop can skip any or all of the layers.
        if attentions := output.cross_attentions:
            index = max(-len(attentions), min(layer, len(attentions) - 1))
            activations.attention = attentions[index].detach().float().mean(1)

    def record_logits(_: Any, __: Any, output: Any) -> None:
        activations.logits = output.logits.detach()

    with ExitStack() as stack:
        stack.enter_context(use_eager_attention(model))
        for table in dict.fromkeys([model.get_encoder().embed_tokens, decoder.embed_tokens]):
            stack.enter_context(table.register_forward_hook(activations.record_embedding))
        stack.enter_context(decoder.register_forward_pre_hook(request_attention, with_kwargs=True))
        stack.enter_context(decoder.register_forward_hook(record_attention))
        stack.enter_context(model.register_forward_hook(record_logits))
        yield activations


@dataclass(frozen=True)
class OutputProjection:
    """A model whose logits are ``inputs @ weight.T`` plus a constant."""

    inputs: torch.Tensor  # (batch, T, D)
    weight: torch.Tensor  # (vocabulary, D)


def compute_margins(logits: torch.Tensor, labels: torch.Tensor, projection: OutputProjection | None) -> torch.Tensor:
    """Return (batch, T): each label's logit minus the highest other logit. Greedy decoding diverges below zero.

    With ``projection``, the backward pass reads two rows of the output layer at each step instead of all of them.
    """
    # The label's logit is masked in place and then restored, because a copy of the logits is large.
    label_ids, values = labels.clamp(min=0).unsqueeze(-1), logits.data
    label_logits = values.gather(-1, label_ids)
    competitor_ids = compute_argmax(values.scatter_(-1, label_ids, -torch.inf)).unsqueeze(-1)
    values.scatter_(-1, label_ids, label_logits)
    pairs = logits.gather(-1, torch.cat([label_ids, competitor_ids], -1)).float()
    margins = pairs[..., 0] - pairs[..., 1]
    if projection is None:
        return margins
    directions = projection.weight[label_ids.squeeze(-1)] - projection.weight[competitor_ids.squeeze(-1)]
    linear_term = (projection.inputs * directions).sum(-1)
    return margins.detach() + (linear_term - linear_term.detach())


def compute_losses(
    batch: Sequence[EncodedRequest],
    logits: torch.Tensor,
    labels: torch.Tensor,
    projection: OutputProjection | None = None,
) -> torch.Tensor:
    """Return (batch,): each request's objective if it has one, or else its summed cross-entropy."""
    mask = labels != IGNORE_INDEX
    if not any(item.objective for item in batch):
        return compute_cross_entropy(logits, labels, mask).sum(1)
    # Objectives are small and hold CPU tensors, so the margins move there in one transfer.
    is_mixed = not all(item.objective for item in batch)
    margins = compute_margins(logits, labels, None if is_mixed else projection).cpu()
    losses = compute_cross_entropy(logits, labels, mask).sum(1).cpu() if is_mixed else torch.zeros(len(batch))
    return torch.stack(
        [
            item.objective(margins[row, item.target_steps]) if item.objective else losses[row]
            for row, item in enumerate(batch)
        ]
    )


def create_outputs(
    batch: Sequence[EncodedRequest], losses: torch.Tensor, logits: torch.Tensor
) -> list[TeacherForcingOutput]:
    predictions = compute_argmax(logits).cpu().numpy()
    return [
        TeacherForcingOutput(
            item.source, item.target, loss, int((row[item.target_steps][:-1] == item.target.ids).sum())
        )
        for item, loss, row in zip(batch, losses.tolist(), predictions, strict=True)
    ]


def attach_activations(
    outputs: Sequence[TeacherForcingOutput],
    batch: Sequence[EncodedRequest],
    activations: CapturedActivations,
    gradients: Sequence[Any],
    *,
    include_top_k: bool,
) -> list[TeacherForcingOutput]:
    """Add to ``outputs`` their rows of ``activations`` and of ``gradients``: (batch, S, D) and (batch, T, D)."""
    assert activations.attention is not None and activations.logits is not None
    attention, source_gradient, target_gradient = (
        tensor.float().cpu().numpy() for tensor in (activations.attention, *gradients)
    )
    if include_top_k:
        top_k = activations.logits.topk(min(TOP_K, activations.logits.shape[-1]))
        top_ids, top_logits = top_k.indices.cpu().numpy(), top_k.values.float().cpu().numpy()
    return [
        replace(
            output,
            attention=attention[row, item.target_steps, : len(item.source.ids)],
            source_gradient=source_gradient[row, : len(item.source.ids)],
            target_gradient=target_gradient[row, item.target_steps][1:],
            top_k_logits=(top_ids[row, item.target_steps], top_logits[row, item.target_steps])
            if include_top_k
            else None,
        )
        for row, (output, item) in enumerate(zip(outputs, batch, strict=True))
    ]
