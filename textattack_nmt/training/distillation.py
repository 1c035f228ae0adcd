"""Hardening without references: the student learns to translate a noisy source as the teacher does the clean one."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import torch
from transformers import Trainer

from textattack_nmt.core.records import Edits
from textattack_nmt.runtime.kernels import evaluation_mode
from textattack_nmt.training.distillation_loss import (
    EncodedExample,
    compute_divergence,
    compute_state_distance,
    encode_example,
    run_forward_pass,
)
from textattack_nmt.training.perturbation import DistillationExample, SourcePerturber

STATE_WEIGHT = 1.0
# On a CPU, a batch is split where the edited sources become this much longer than their median.
PADDING_RATIO = 1.4


class DistillationTrainer(Trainer):
    """Minimises the KL divergence from ``teacher`` on its own translations, plus the distance of encoder states.

    ``tokenizers`` has one tokenizer for each ``DistillationExample.direction``. Dropout stays off, since the loss on
    a clean source is then zero at the start.
    """

    def __init__(self, *, teacher: Any, tokenizers: Sequence[Any], perturber: SourcePerturber, **kwargs: Any) -> None:
        super().__init__(data_collator=lambda rows: {"examples": rows}, **kwargs)
        self.teacher, self.tokenizers, self.perturber = teacher.eval().requires_grad_(False), tokenizers, perturber
        self.student = self.model.get_base_model() if hasattr(self.model, "get_base_model") else self.model

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> torch.Tensor:
        examples = [DistillationExample(*row) for row in inputs["examples"]]
        with self.accelerator.autocast():
            edit_sets = self.perturber.draw_edits(examples, self.state.global_step)
        divergence, distance, token_count = self._compute_totals(model, examples, edit_sets)
        return (divergence + STATE_WEIGHT * distance) / token_count

    @torch.no_grad()
    def measure_divergence(self, examples: Sequence[DistillationExample], edit_sets: Sequence[Edits]) -> float:
        """Return the student's KL divergence from the teacher under ``edit_sets``, in nats a target token."""
        batches = (batched(items, self.args.train_batch_size) for items in (examples, edit_sets))
        totals = [self._compute_totals(self.model, *batch) for batch in zip(*batches, strict=True)]
        return sum(float(divergence) for divergence, _, _ in totals) / sum(count for _, _, count in totals)

    def _compute_totals(
        self, model: Any, examples: Sequence[DistillationExample], edit_sets: Sequence[Edits]
    ) -> tuple[Any, Any, int]:
        encoded = [
            encode_example(self.tokenizers[example.direction], example, edits)
            for example, edits in zip(examples, edit_sets, strict=True)
        ]
        pad_token_id, divergences, distances = self.tokenizers[0].pad_token_id, [], []
        for batch in self._split_by_length(encoded):
            with self.accelerator.autocast(), evaluation_mode(self.student):
                with torch.no_grad():
                    teacher_logits, teacher_states = run_forward_pass(
                        self.teacher, self.teacher, [item.clean for item in batch], pad_token_id
                    )
                logits, states = run_forward_pass(model, self.student, [item.edited for item in batch], pad_token_id)
            divergences.append(compute_divergence(logits, teacher_logits))
            if states is not None and teacher_states is not None:
                distances.append(compute_state_distance(states, teacher_states, batch))
        return sum(divergences), sum(distances), sum(len(item.clean.target.ids) + 1 for item in encoded)

    def _split_by_length(self, encoded: list[EncodedExample]) -> list[list[EncodedExample]]:
        """Upper case doubles a source's token count. On a GPU, a second pass costs more than the padding."""
        if self.args.device.type != "cpu":
            return [encoded]
        ordered = sorted(encoded, key=lambda item: len(item.alignment))
        max_length = PADDING_RATIO * len(ordered[len(ordered) // 2].alignment)
        short_count = sum(len(item.alignment) <= max_length for item in ordered)
        return [batch for batch in (ordered[:short_count], ordered[short_count:]) if batch]
