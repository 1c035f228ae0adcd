"""Evaluates on held-out sentences during distillation, and keeps the best weights."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from safetensors.torch import load_file, save
from transformers import TrainerCallback

from textattack_nmt.storage.files import open_atomic, read_json, write_json
from textattack_nmt.training.callbacks import create_divergence_error
from textattack_nmt.training.distillation import DistillationTrainer
from textattack_nmt.training.perturbation import DistillationExample

EVALUATION_COUNT = 6


class Evaluation(TypedDict):
    """KL divergences from the original model, in nats a token."""

    step: int
    clean_loss: float
    noisy_loss: float


class CheckpointSelector(TrainerCallback):
    """The best step has the lowest noisy loss of those within ``max_clean_loss``. Step 0 always qualifies."""

    def __init__(
        self, trainer: DistillationTrainer, examples: Sequence[DistillationExample], max_clean_loss: float
    ) -> None:
        self.trainer, self.max_clean_loss = trainer, max_clean_loss
        self.examples = sorted(examples, key=lambda example: len(example.source))
        self.noisy_examples = [example for example in self.examples if not example.direction]
        perturber = replace(trainer.perturber, clean_share=0, search_share=0)
        self.edit_sets = perturber.draw_edits(self.noisy_examples, step=-1)
        self.history_path = Path(trainer.args.output_dir, "history.json")
        self.weights_path = Path(trainer.args.output_dir, "best.safetensors")
        self.history: list[Evaluation] = read_json(self.history_path) if self.history_path.exists() else []

    def get_best_evaluation(self) -> Evaluation:
        allowed = (item for item in self.history if item["clean_loss"] <= self.max_clean_loss or not item["step"])
        return min(allowed, key=lambda item: item["noisy_loss"])

    def restore_best_weights(self) -> None:
        self.trainer.model.load_state_dict(load_file(self.weights_path), strict=False)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if not self.history:
            self._evaluate_step(0)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        is_due = state.global_step % max(1, state.max_steps // EVALUATION_COUNT) == 0 or control.should_training_stop
        if is_due and state.global_step > self.history[-1]["step"]:
            self._evaluate_step(state.global_step)

    def _evaluate_step(self, step: int) -> None:
        clean_loss = self.trainer.measure_divergence(self.examples, [()] * len(self.examples)) if step else 0.0
        noisy_loss = self.trainer.measure_divergence(self.noisy_examples, self.edit_sets)
        if not clean_loss + noisy_loss < float("inf"):
            raise create_divergence_error("the held-out loss is not finite", self.trainer.args, self.trainer.state)
        self.history.append(Evaluation(step=step, clean_loss=clean_loss, noisy_loss=noisy_loss))
        if not self.trainer.is_world_process_zero():
            return
        self.history_path.parent.mkdir(exist_ok=True)
        if self.get_best_evaluation()["step"] == step:
            weights = {name: weight for name, weight in self.trainer.model.named_parameters() if weight.requires_grad}
            with open_atomic(self.weights_path, encoding=None) as file:
                file.write(save({name: weight.detach().contiguous() for name, weight in weights.items()}))
        write_json(self.history_path, self.history)
