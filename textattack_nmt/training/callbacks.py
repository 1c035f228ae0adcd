"""Trainer callbacks: the divergence check and the progress display."""

from math import isfinite
from typing import Any

import torch
from transformers import TrainerCallback

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.progress import create_progress


class DivergenceCheck(TrainerCallback):
    """Raises ``InputError`` for a NaN or infinite loss, and before such weights can be saved."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if not isfinite(loss := float(logs.get("loss", logs.get("train_loss", 0.0)))):
            raise create_divergence_error(f"the loss is {loss}", args, state)

    def on_step_end(self, args: Any, state: Any, control: Any, model: Any = None, **_: Any) -> None:
        is_checked = control.should_save or control.should_training_stop
        if is_checked and not torch.stack([weight.isfinite().all() for weight in model.parameters()]).all():
            raise create_divergence_error("some weights are NaN or infinite", args, state)


def create_divergence_error(symptom: str, args: Any, state: Any) -> InputError:
    return InputError(
        f"training diverged: {symptom} at step {state.global_step}, and no model was saved; "
        f"pass a --learning-rate below {args.learning_rate:g} and another --out"
    )


class ProgressDisplay(TrainerCallback):
    """Shows the count of training sentences on stderr, in place of Trainer's loss logs."""

    def __init__(self, label: str) -> None:
        self.label = label

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.step_size = args.train_batch_size * args.world_size
        self.progress = create_progress(
            state.max_steps * self.step_size,
            initial=state.global_step * self.step_size,
            label=self.label,
            enabled=state.is_world_process_zero,
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.progress.update(self.step_size)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.progress.close()
