"""The paper's claims, each as a contrast that is positive if the claim is true."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textattack_nmt.metrics.permutation import CorpusScore, Difference, subtract_scores, summarize_difference
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL


def evaluate_claim(claim: str, measure: str, *contrasts: Difference) -> dict[str, Any]:
    """The claim holds if all ``contrasts`` are significantly positive, and is reversed if the smallest is negative.

    With several seeds the interval also covers their spread, so it must exclude zero too.
    """
    summaries = [summarize_difference(contrast) for contrast in contrasts]
    summary = min(summaries, key=lambda item: item["value"] or 0)
    low, high = summary["interval"] or (0, 0)
    if low > 0:
        summary["p"] = max(item["p"] or 1 for item in summaries)
    is_significant = (summary["p"] or 1) < SIGNIFICANCE_LEVEL and (low > 0 or high < 0)
    verdict = "undecided" if not is_significant else "holds" if low > 0 else "reversed"
    return {"claim": claim, "verdict": verdict, "measure": measure, **summary}


def compute_trend(points: Sequence[CorpusScore]) -> Difference:
    """Return the change of the least-squares line through ``points``. A permutation reverses a row's anchors."""
    centered = np.arange(len(points)) - (len(points) - 1) / 2
    weights = (len(points) - 1) * centered[len(points) // 2 :] / (centered @ centered)
    differences = [subtract_scores(points[index], points[-1 - index]) for index in range(len(points) // 2, len(points))]
    return Difference(
        weights @ np.stack([difference.samples for difference in differences]),
        weights @ np.stack([difference.permutations for difference in differences]),
    )


def evaluate_position_claims(
    table1: Mapping[str, CorpusScore], figures: Sequence[Sequence[CorpusScore]], attacks: Mapping[str, CorpusScore]
) -> list[dict[str, Any]]:
    source, target, both = (table1[name] for name in ("noisy-clean", "clean-noisy", "noisy-noisy"))
    by_target, by_source, attention = figures

    def compare_attacks(claim: str, weaker: str, stronger: str) -> dict[str, Any]:
        difference = subtract_scores(attacks[weaker], attacks[stronger])
        return evaluate_claim(claim, f"BLEU, {weaker} less {stronger}", difference)

    return [
        evaluate_claim(
            "A source attack hurts more than a target attack",
            "word accuracy, target less source",
            subtract_scores(target, source),
        ),
        evaluate_claim(
            "Both sides hurt more than either",
            "word accuracy, the worse side less both",
            *(subtract_scores(side, both) for side in (source, target)),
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
            compute_trend(attention[::-1]),
        ),
        compare_attacks("Attention sampling beats random", "random", "attention"),
        compare_attacks("Attention sampling beats gradient", "gradient", "attention"),
        compare_attacks("Gradient sampling is weaker than random", "gradient", "random"),
    ]


def evaluate_training_claims(
    bleu: Mapping[str, Mapping[str, CorpusScore]], attacks: Sequence[str]
) -> list[dict[str, Any]]:
    return [
        evaluate_claim(
            f"Training on {name} resists it",
            "BLEU, trained less control",
            subtract_scores(bleu[f"train-{name}"][name], bleu["control"][name]),
        )
        for name in attacks
    ]
