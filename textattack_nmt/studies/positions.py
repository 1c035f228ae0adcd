"""Table 1, Figures 1 to 3, and the three attacks on the victim (sections 5 to 8)."""

from collections.abc import Mapping
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.engine.samplers.paper import ANCHOR_COUNT
from textattack_nmt.metrics.bootstrap import summarize_samples
from textattack_nmt.studies.cells import Cell, Figures, ModelEvaluator
from textattack_nmt.studies.claims import evaluate_position_claims

SIDES = {"noisy-clean": "source", "clean-noisy": "target", "noisy-noisy": "both"}
SIDE_CELLS = [Cell(name, False, {"side": side}) for name, side in SIDES.items()]
TARGET_CELLS = [Cell(f"target{anchor}", False, {"side": "target", "anchor": anchor}) for anchor in range(ANCHOR_COUNT)]
SOURCE_CELLS = [Cell(f"source{anchor}", True, {"anchor": anchor}) for anchor in range(ANCHOR_COUNT)]
ATTACK_CELLS = [Cell(name, True, recipe=name) for name in ("random", "gradient", "attention")]
POSITION_CELLS = [*SIDE_CELLS, *ATTACK_CELLS, *TARGET_CELLS, *SOURCE_CELLS]


def summarize_positions(evaluator: ModelEvaluator) -> dict[str, Any]:
    """Return the keys of ``study.json`` that come from ``POSITION_CELLS``."""
    table1 = select_columns({cell.name: evaluator.read_figures(cell) for cell in SIDE_CELLS}, "word_accuracy")
    table1 = {"clean-clean": table1.pop("clean"), **table1}
    source_figures = [evaluator.read_figures(cell) for cell in SOURCE_CELLS]
    if any("source.attention" not in figures for figures in source_figures):
        raise InputError("no word of these sentences could be edited; check --src-lang and --lm")
    curves = [
        [evaluator.read_figures(cell)["adversarial.word_accuracy"] for cell in TARGET_CELLS],
        [figures["adversarial.bleu"] for figures in source_figures],
        [figures["source.attention"] for figures in source_figures],
    ]
    attacks = select_columns({cell.name: evaluator.read_figures(cell) for cell in ATTACK_CELLS}, "bleu")
    return {
        "table1": summarize_columns(table1),
        **{
            f"figure{number}": [summarize_samples(point.samples) for point in curve]
            for number, curve in enumerate(curves, 1)
        },
        "attacks": summarize_columns(attacks),
        "claims": evaluate_position_claims(table1, curves, attacks),
    }


def select_columns(cells: Mapping[str, Figures], score: str) -> Figures:
    """Return the clean ``score``, which all ``cells`` share, and the attacked one of each."""
    clean = next(iter(cells.values()))[f"clean.{score}"]
    return {"clean": clean} | {name: figures[f"adversarial.{score}"] for name, figures in cells.items()}


def summarize_columns(columns: Figures) -> dict[str, Any]:
    return {name: summarize_samples(score.samples) for name, score in columns.items()}
