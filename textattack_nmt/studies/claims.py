"""The paper's claims, each as a contrast that is positive if the claim is true."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textattack_nmt.metrics.bootstrap import compute_interval, summarize_difference

type Samples = np.ndarray


def evaluate_claim(claim: str, measure: str, contrast: Samples) -> dict[str, Any]:
    """A claim holds, or is reversed, only if the whole 95% interval lies on one side of zero."""
    low, high = compute_interval(contrast) or (0, 0)
    verdict = "holds" if low > 0 else "reversed" if high < 0 else "undecided"
    return {"claim": claim, "verdict": verdict, "measure": measure, **summarize_difference(contrast)}


def compute_trend(points: Sequence[Samples]) -> Samples:
    """Return the change of the least-squares line through ``points``, from the first anchor to the last."""
    centered = np.arange(len(points)) - (len(points) - 1) / 2
    return (len(points) - 1) * (centered @ np.stack(points)) / (centered @ centered)


def evaluate_position_claims(
    table1: Mapping[str, Samples], figures: Sequence[Sequence[Samples]], attacks: Mapping[str, Samples]
) -> list[dict[str, Any]]:
    source, target, both = (table1[name] for name in ("noisy-clean", "clean-noisy", "noisy-noisy"))
    by_target, by_source, attention = figures
    return [
        evaluate_claim(
            "A source attack hurts more than a target attack", "word accuracy, target less source", target - source
        ),
        evaluate_claim(
            "Both sides hurt more than either",
            "word accuracy, the worse side less both",
            np.minimum(source, target) - both,
        ),
        evaluate_claim(
            "The front of the target is more fragile", "word accuracy, rise over the anchors", compute_trend(by_target)
        ),
        evaluate_claim(
            "The front of the source is more fragile", "BLEU, rise over the anchors", compute_trend(by_source)
        ),
        evaluate_claim(
            "The first target token attends to the front",
            "attention in %, fall over the anchors",
            -compute_trend(attention),
        ),
        evaluate_claim(
            "Attention sampling beats random", "BLEU, random less attention", attacks["random"] - attacks["attention"]
        ),
        evaluate_claim(
            "Attention sampling beats gradient",
            "BLEU, gradient less attention",
            attacks["gradient"] - attacks["attention"],
        ),
        evaluate_claim(
            "Gradient sampling is weaker than random",
            "BLEU, gradient less random",
            attacks["gradient"] - attacks["random"],
        ),
    ]


def evaluate_training_claims(bleu: Mapping[str, Mapping[str, Samples]], attacks: Sequence[str]) -> list[dict[str, Any]]:
    return [
        evaluate_claim(
            f"Training on {name} resists it",
            "BLEU, trained less control",
            bleu[f"train-{name}"][name] - bleu["control"][name],
        )
        for name in attacks
    ]
