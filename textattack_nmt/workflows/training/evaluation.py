"""Compares a model before and after hardening, under attacks that are made against each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import LanguagePair, Pair, Row
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.core.victim_wrapper import CachedVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.bootstrap import summarize_samples
from textattack_nmt.metrics.error_rates import CRITICAL
from textattack_nmt.metrics.permutation import CorpusScore, compute_ratio, subtract_scores, summarize_difference
from textattack_nmt.metrics.scorer import RowScorer, has_critical_error
from textattack_nmt.report.training import SUMMARY, write_hardening_report
from textattack_nmt.storage.identity import serialize_settings
from textattack_nmt.storage.output_directory import create_summary_header, lock_directory
from textattack_nmt.text.noise.registry import list_noise_types
from textattack_nmt.workflows.detectors import load_detectors
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.wrappers.loading import load_victim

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
    """Also sum each side's critical errors, as ``critical.clean`` and ``critical.adversarial``, for paired tests."""
    accumulator, scored_rows = MetricAccumulator(scorer), scorer.score_rows(rows)
    for scored in (scored for scored in scored_rows if scored.statistics):
        for side, errors in (("clean", scored.row.errors), ("adversarial", scored.row.adversarial_errors)):
            scored.statistics[f"critical.{side}"] = (100 * has_critical_error(errors), 1)
    accumulator.add_rows(scored_rows)
    return accumulator


def measure_attack(
    victim: BaseVictim, pairs: Sequence[Pair], options: Mapping[str, Any], scorer: RowScorer
) -> MetricAccumulator:
    return accumulate_scores(create_engine(victim, options, scorer).attack_pairs(pairs), scorer)


@dataclass(frozen=True)
class Evaluation:
    """The before-and-after report that ends every fine-tuning."""

    job: TrainingJob
    holdout: int
    detection: DetectorConfig
    measures: MeasureConfig

    def create_scorer(self, languages: LanguagePair) -> RowScorer:
        device = self.job.victim_config.device
        return RowScorer(
            languages, self.measures, load_detectors(languages, self.detection, self.measures, device), device
        )

    def write_report(
        self,
        pairs: Sequence[Pair],
        scorer: RowScorer,
        settings: Mapping[str, Any],
        record: Mapping[str, Any],
        original: BaseVictim | None = None,
    ) -> None:
        """Compare the saved model with the original on ``pairs``, unless the report exists.

        The summary includes ``record``. ``original`` is loaded again if training has changed it in place.
        """
        directory, config = self.job.output_directory, self.job.victim_config
        with lock_directory(directory):
            if (directory / SUMMARY).exists():
                return
            before = CachedVictim(original) if original else load_victim(None, config)
            after = load_victim(None, replace(config, model=str(directory), revision=None))
            summary = {
                **create_summary_header(
                    {**settings, **serialize_settings(self.detection, self.measures, victim=before)}
                ),
                **record,
                **compare_models(before, after, pairs, scorer, (settings["seed"] + 1) % 2**32),
            }
            write_hardening_report(directory, f"train: {before.describe_victim()}", summary)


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
    errors_before, errors_after = (
        CorpusScore.from_bootstrap(result.bootstrap, compute_ratio, f"critical.{side}") for result in results
    )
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
        "error_change": summarize_difference(subtract_scores(errors_after, errors_before)),
    }
