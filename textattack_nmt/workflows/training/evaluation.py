"""Compares a model before and after hardening, under attacks that are made against each."""

from collections.abc import Mapping, Sequence
from typing import Any

from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.bootstrap import summarize_samples
from textattack_nmt.metrics.error_rates import CRITICAL
from textattack_nmt.metrics.permutation import CorpusScore, subtract_scores, summarize_difference
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.text.noise.registry import list_noise_types

ATTACKS: dict[str, dict[str, Any]] = {
    "natural": {"recipe": "natural"},
    "typos": {"recipe": "typos"},
    "uppercase": {"recipe": "natural", "noise": "uppercase", "max_edits": 1},
    "attention": {"recipe": "attention", "edit": "char"},
}


def create_engine(victim: BaseVictim, options: Mapping[str, Any], scorer: RowScorer) -> Engine:
    """``options`` are ``recipe`` and that recipe's options. The search uses the detectors of ``scorer``."""
    recipe = configure_recipe(options["recipe"], {name: value for name, value in options.items() if name != "recipe"})
    detectors = scorer.detectors
    get_detectors = (lambda: detectors) if detectors else None
    return Engine(victim, recipe.create_spec(victim), recipe.config, get_detectors=get_detectors)


def accumulate_scores(rows: Sequence[Row], scorer: RowScorer) -> MetricAccumulator:
    accumulator = MetricAccumulator(scorer)
    accumulator.add_rows(scorer.score_rows(rows))
    return accumulator


def measure_attack(
    victim: BaseVictim, pairs: Sequence[Pair], options: Mapping[str, Any], scorer: RowScorer
) -> MetricAccumulator:
    return accumulate_scores(create_engine(victim, options, scorer).attack_pairs(pairs), scorer)


def compare_models(
    before: BaseVictim, after: BaseVictim, pairs: Sequence[Pair], scorer: RowScorer, seed: int
) -> dict[str, Any]:
    """Return BLEU and error rates for the clean input and each attack, with paired intervals for the BLEU change.

    Without references, an attacked translation is scored against the same model's clean one, so that a mere change of
    wording is no damage. The clean translations are then scored against those of ``before``.
    """

    def measure_both(attacked_pairs: Sequence[Pair], options: dict[str, Any]) -> list[MetricAccumulator]:
        return [measure_attack(victim, attacked_pairs, options | {"seed": seed}, scorer) for victim in (before, after)]

    clean_pairs, has_references = pairs, all(pair.references for pair in pairs)
    if not has_references:
        pairs = [Pair(pair.source) for pair in pairs]
        translations = before.translate_texts([pair.source for pair in pairs])
        clean_pairs = [
            Pair(pair.source, (text.strip() or "-",)) for pair, text in zip(pairs, translations, strict=True)
        ]
    inputs = {"clean": _compare_results(measure_both(clean_pairs, ATTACKS["natural"]), "clean", "errors")}
    for name, options in ATTACKS.items():
        if options.get("noise") in (None, *list_noise_types(before.languages.source)):
            inputs[name] = _compare_results(measure_both(pairs, options), "adversarial", "adversarial_errors")
    scored_against = "reference" if has_references else "clean translation"
    return {"sentences": len(pairs), "scored_against": scored_against, "inputs": inputs}


def _compare_results(results: Sequence[MetricAccumulator], side: str, error_group: str) -> dict[str, Any]:
    compute_bleu = results[0].scorer.metrics["bleu"].compute_score
    before, after = (CorpusScore.from_bootstrap(result.bootstrap, compute_bleu, f"{side}.bleu") for result in results)
    detectors = results[0].scorer.detectors
    assert detectors

    def summarize_errors(result: MetricAccumulator) -> dict[str, Any]:
        estimates = {
            name: result.errors.estimate_rate(error_group, name) for name in (CRITICAL, *detectors.error_types)
        }
        return {name: {"value": rate, "interval": interval} for name, (rate, interval) in estimates.items()}

    return {
        "before": {"bleu": summarize_samples(before.samples), "errors": summarize_errors(results[0])},
        "after": {"bleu": summarize_samples(after.samples), "errors": summarize_errors(results[1])},
        "bleu_change": summarize_difference(subtract_scores(after, before)),
    }
