"""The cells of a study. Each is one model under one attack, and has a file of bootstrap totals for each seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.context import align_words_to_tokens
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.metrics.accumulator import SIDES, MetricAccumulator
from textattack_nmt.metrics.bootstrap import RESAMPLE_COUNT, Bootstrap, average_runs
from textattack_nmt.metrics.permutation import CorpusScore, compute_ratio
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.storage.files import open_atomic

type Figures = dict[str, CorpusScore]
BATCH_SIZE = 2048


@dataclass(frozen=True)
class Cell:
    """With ``translate``, the cell scores translations; without it, teacher-forced word accuracy."""

    name: str
    translate: bool
    options: Mapping[str, Any] = field(default_factory=dict)
    recipe: str = "random"


@dataclass(frozen=True, kw_only=True)
class ModelEvaluator:
    """Measures the cells of one model. The model and its clean passes are loaded when a missing cell needs them."""

    load_victim: Callable[[], BaseVictim]
    pairs: Sequence[Pair]
    options: Mapping[str, Any]  # those of the attention recipe
    seeds: Sequence[int]
    scorer: RowScorer
    directory: Path

    @cached_property
    def victim(self) -> BaseVictim:
        return self.load_victim()

    @cached_property
    def clean_outputs(self) -> list[TeacherForcingOutput | None]:
        return list(self._create_engine("random", {"side": "both"}).compute_clean_outputs(self.pairs) or [])

    def get_cell_path(self, cell: Cell, seed: int) -> Path:
        return self.directory / f"{cell.name}.seed{seed}.v2.npz"

    def measure_cell(self, cell: Cell, seed: int) -> None:
        """Write the totals of ``cell`` for ``seed``, unless they are stored."""
        if not (path := self.get_cell_path(cell, seed)).exists():
            sums = self._compute_sums(self._create_engine(cell.recipe, {**cell.options, "seed": seed}), cell)
            path.parent.mkdir(parents=True, exist_ok=True)
            with open_atomic(path, encoding=None) as file:
                np.savez_compressed(file, **sums)  # type: ignore[arg-type]

    def read_figures(self, cell: Cell) -> Figures:
        """Return the scores of a measured ``cell``, over sentences and seeds."""
        average, figures = average_runs([_read_sums(self.get_cell_path(cell, seed)) for seed in self.seeds]), {}
        for name in average.totals:
            side, _, key = name.partition(".")
            metric = self.scorer.metrics.get(key) if side in SIDES else None
            figures[name] = CorpusScore.from_bootstrap(average, metric.compute_score if metric else compute_ratio, name)
        return figures

    def _create_engine(self, recipe: str, options: Mapping[str, Any]) -> Engine:
        configured = configure_recipe(recipe, options, self.options)
        spec = replace(configured.create_spec(self.victim), attention_layer=self.options.get("layer"))
        return Engine(self.victim, spec, configured.config)

    def _compute_sums(self, engine: Engine, cell: Cell) -> dict[str, np.ndarray]:
        """Return, for each statistic, its bootstrap totals followed by its buckets."""
        accumulator, attention = MetricAccumulator(self.scorer), Bootstrap()
        for start in range(0, len(self.pairs), BATCH_SIZE):
            pairs, outputs = self.pairs[start : start + BATCH_SIZE], self.clean_outputs[start : start + BATCH_SIZE]
            rows = engine.attack_pairs(
                pairs, start=start, clean_outputs=outputs, translate=cell.translate, accuracy=not cell.translate
            )
            accumulator.add_rows(self.scorer.score_rows(rows))
            attention.add_rows([_sum_attention(row, output) for row, output in zip(rows, outputs, strict=True)])
        sums = (accumulator.bootstrap, attention)
        return {name: np.vstack([totals, item.buckets[name]]) for item in sums for name, totals in item.totals.items()}


def _read_sums(path: Path) -> Bootstrap:
    bootstrap = Bootstrap()
    with np.load(path) as stored:
        for name, sums in stored.items():
            bootstrap.totals[name], bootstrap.buckets[name] = np.split(sums, [1 + RESAMPLE_COUNT])
    return bootstrap


def _sum_attention(row: Row, output: TeacherForcingOutput | None) -> dict[str, tuple[float, int]]:
    """Section 7: the attention of the first target token on the sampled source words."""
    if output is None or output.attention is None or not row.edits:
        return {}
    alignment = align_words_to_tokens([(edit.start, edit.end) for edit in row.edits], output.source.spans)
    return {"source.attention": (100 * float((alignment @ output.attention[0]).sum()), 1)}
