"""Table 2 (section 8): the victim, a control and three adversarially trained models, each under the three attacks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.studies.cells import ModelEvaluator
from textattack_nmt.studies.claims import evaluate_training_claims
from textattack_nmt.studies.positions import ATTACK_CELLS, select_columns, summarize_columns
from textattack_nmt.training.attack import TrainingAttack
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.wrappers.loading import load_victim

ATTACKS = [cell.recipe for cell in ATTACK_CELLS]
MODEL_NAMES = ("victim", "control", *(f"train-{recipe}" for recipe in ATTACKS))


@dataclass(frozen=True, kw_only=True)
class Table2:
    """``evaluator`` is the victim's. Every model is attacked through its own weights."""

    evaluator: ModelEvaluator
    job: TrainingJob  # Each model is saved in a subdirectory of its ``output_directory``.
    attacks: Mapping[str, TrainingAttack]

    def create_tasks(self) -> dict[str, Callable[[], None]]:
        return {f"table2-{name}": partial(self._measure_model, name) for name in reversed(MODEL_NAMES)}

    def summarize_table(self) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Return the table for each score, and the verdicts on its claims."""
        cells = {
            name: {cell.name: self._create_evaluator(name).read_figures(cell) for cell in ATTACK_CELLS}
            for name in MODEL_NAMES
        }
        scores: list[str] = [score for score in ("bleu", "bertscore") if score in self.evaluator.scorer.metrics]
        tables = {score: {name: select_columns(row, score) for name, row in cells.items()} for score in scores}
        summary = {score: {name: summarize_columns(row) for name, row in tables[score].items()} for score in scores}
        return summary, evaluate_training_claims(tables["bleu"], ATTACKS)

    def _measure_model(self, name: str) -> None:
        evaluator = self._create_evaluator(name)
        for seed in evaluator.seeds:
            for cell in ATTACK_CELLS:
                evaluator.measure_cell(cell, seed)

    def _create_evaluator(self, name: str) -> ModelEvaluator:
        load_model = self.evaluator.load_victim if name == "victim" else partial(self._load_trained_model, name)
        return replace(self.evaluator, load_victim=load_model, directory=self.evaluator.directory / name)

    def _load_trained_model(self, name: str) -> BaseVictim:
        from textattack_nmt.workflows.training.adversarial import train_adversarially

        directory, is_control = self.job.output_directory / name, name == "control"
        job = replace(self.job, training=replace(self.job.training, clean=is_control), output_directory=directory)
        train_adversarially(job, self.attacks["random" if is_control else name.removeprefix("train-")])
        return load_victim(None, replace(job.victim_config, model=str(directory), revision=None))
