"""``nmt-attack compare``: several recipes on one victim, with the same sentences and budgets."""

import errno
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, combinations
from pathlib import Path
from typing import Any

import numpy as np

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, NMTAttackError, summarize_error
from textattack_nmt.core.registry import parse_component_name
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.engine.recipe import (
    ConfiguredRecipe,
    NoRecipeError,
    configure_recipe,
    get_recipe_options,
    load_recipe,
)
from textattack_nmt.engine.searches.cascade import DEFAULT_QUERY_BUDGET
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.permutation import CorpusScore, subtract_scores, summarize_difference
from textattack_nmt.metrics.scorer import RowScorer, has_critical_error
from textattack_nmt.metrics.significance import compute_sign_test
from textattack_nmt.report.comparison import create_comparison_table, format_comparison_verdicts
from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.page import write_report
from textattack_nmt.report.plots import plot_trade_off
from textattack_nmt.storage.files import read_json, write_json
from textattack_nmt.storage.identity import (
    create_job_identity,
    get_library_versions,
    hash_path_value,
    serialize_settings,
)
from textattack_nmt.storage.output_directory import FORMAT_VERSION, initialize_output_directory
from textattack_nmt.storage.results import SUMMARY, Results, read_finished_rows
from textattack_nmt.workflows.attack import create_engine, run_recipe
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.workflows.options import split_options
from textattack_nmt.workflows.victim_checks import verify_stored_rows
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim

DEFAULT_RECIPES = ("random", "gradient", "attention", "cascade")
SHARED_DEFAULTS = {"rate": 0.15, "query_budget": DEFAULT_QUERY_BUDGET, "goal": "errors", "side": "source"}
COMPARISON = "compare.json"


def compare(
    model: ModelLike = None,
    pairs: Iterable[Any] | None = None,
    *,
    recipes: Sequence[str] = DEFAULT_RECIPES,
    out: str | os.PathLike[str],
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Run each recipe, and return ``compare.json``, which also keeps the recipes of earlier calls on ``out``.

    Args:
        model: The victim, as for ``attack_corpus``.
        pairs: The sentences, as for ``attack_corpus``.
        recipes: Our names, stock TextAttack names or files. ``NAME^key=value`` sets one recipe's options.
        out: The output directory.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack compare``. Each recipe takes the attack options that it has.
    """
    options = options | {"measure": options.get("measure") or "similarity"}
    victim_config, data, measures, detection, judge_config, runtime, attack_options = split_options(
        options, VictimConfig, DataConfig, MeasureConfig, DetectorConfig, JudgeConfig, RuntimeConfig
    )
    if unknown_names := sorted(attack_options.keys() - get_recipe_options()):
        raise InputError(f"unknown option: {', '.join(unknown_names)}")
    if attack_options.get("side", "source") != "source":
        raise InputError("compare measures translations, so --side can only be source; `study` covers the target")
    attack_options = SHARED_DEFAULTS | attack_options
    shared = configure_recipe("cascade", {}, attack_options)
    entries = {name: _configure_entry(name, attack_options) for name in map(os.fspath, recipes)}
    corpus, output_directory = read_corpus(data, *get_languages(model, victim_config), pairs), Path(out)
    victim = load_victim(model, victim_config)
    judge = load_judge(judge_config, victim.config.device)
    runner = JobRunner(victim=victim, measures=measures, detection=detection, judge=judge, progress=progress)
    comparison = ComparisonRunner(runner, corpus, shared, output_directory, serialize_settings(data), runtime)
    return comparison.run_recipes(entries)


def _configure_entry(name: str, attack_options: Mapping[str, Any]) -> ConfiguredRecipe | str | None:
    """Return one of our recipes, None for a stock attack, or the reason why a file cannot be loaded."""
    try:
        _, definition, _ = load_recipe(name)
    except NoRecipeError:
        from textattack_nmt.workflows.stock_attack import validate_stock_name

        validate_stock_name(name)
        return None
    except InputError as error:
        if not parse_component_name(name).is_file or not error.__cause__:
            raise
        return f"{type(error.__cause__).__name__}: {summarize_error(error.__cause__)}"
    # --edit chooses between LM words and flips. A recipe with another kind of edit is defined by that kind.
    keeps_edit = getattr(definition.config_type, "edit", None) not in ("lm", "char")
    return configure_recipe(name, {}, {**attack_options, "edit": None} if keeps_edit else attack_options)


@dataclass(frozen=True)
class ComparisonRunner:
    runner: JobRunner
    corpus: Corpus
    shared: ConfiguredRecipe  # ``cascade`` with the shared options, which stock attacks are held to
    output_directory: Path
    settings: dict[str, Any]
    runtime: RuntimeConfig

    def run_recipes(self, entries: Mapping[str, ConfiguredRecipe | str | None]) -> dict[str, Any]:
        victim, path = self.runner.victim, self.output_directory / COMPARISON
        earlier = read_json(path)["recipes"] if path.exists() else {}

        def start_judge() -> dict[str, Any]:
            attack_count = len(self.corpus) * len(entries)
            self.runner.start_judge(self.output_directory, len(self.corpus) + attack_count, attack_count)
            return {}

        def verify_victim(_: object) -> None:
            start_judge()
            for name in earlier.keys() - entries.keys():
                verify_stored_rows(victim, read_finished_rows(self._get_directory(name)), self.output_directory)

        identity = create_job_identity(
            "compare",
            self.corpus.digest,
            victim,
            self.shared.config,
            *self.runner.configs,
            judge=self.runner.judge and self.runner.judge.get_signature(),
        )
        initialize_output_directory(
            self.output_directory, identity, create_details=start_judge, verify_victim=verify_victim
        )
        start_judge()
        seconds = {name: summary["seconds"] for name, summary in earlier.items()}
        failures = {}
        for name, entry in entries.items():
            is_new, start_time = not self._get_directory(name).exists(), time.perf_counter()
            if reason := entry if isinstance(entry, str) else self._run_entry(name, entry):
                failures[name] = reason
            else:
                seconds[name] = round(time.perf_counter() - start_time, 1) if is_new else seconds.get(name)
        finished_names = [name for name in seconds if (self._get_directory(name) / SUMMARY).exists()]
        return self._write_comparison({name: seconds[name] for name in finished_names}, failures)

    def _get_directory(self, name: str) -> Path:
        return self.output_directory / "recipes" / re.sub(r"[^\w.=,-]", "_", name)

    def _run_entry(self, name: str, recipe: ConfiguredRecipe | None) -> str | None:
        """Run one recipe, or return why it cannot run."""
        if not self.runner.victim.is_metered:
            self.runner.victim.clear_cache()  # Each recipe is timed with its own translations.
        if recipe is None:
            return self._run_stock_attack(name)
        try:
            engine = create_engine(self.runner, recipe)
        except InputError as error:
            return str(error)
        directory = self._get_directory(name)
        run_recipe(self.runner, recipe, engine, self.corpus, directory, self.settings, self.runtime, label=name)
        return None

    def _run_stock_attack(self, name: str) -> str | None:
        from textattack_nmt.workflows.stock_attack import StockAttack

        runner, config = self.runner, self.shared.config
        settings = {"recipe": name, **serialize_settings(config), **self.settings}
        identity = create_job_identity(
            "run", self.corpus.digest, runner.victim, config, *runner.configs, recipe=hash_path_value(name)
        )
        try:
            attack = StockAttack(name, runner.victim, self.shared, runner.get_detectors)
            directory = self._get_directory(name)
            runner.run_job(
                directory,
                identity,
                self.corpus,
                attack.attack_stream,
                label=name,
                settings=settings,
                uses_detectors=True,
            )
        except NMTAttackError:
            raise
        except Exception as error:  # Stock recipes fail in many ways, some only at their first sentence.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            return f"{type(error).__name__}: {summarize_error(error)[:200]}"
        return None

    def _write_comparison(self, seconds: Mapping[str, float | None], failures: dict[str, str]) -> dict[str, Any]:
        runner = self.runner
        examples, drops, has_errors, summaries = ExampleCollector(runner.victim.languages), {}, {}, {}
        scorer = RowScorer(runner.victim.languages, replace(runner.measures, measure=()))
        for name in seconds:
            results, accumulator, flags = Results(self._get_directory(name)), MetricAccumulator(scorer), bytearray()
            for rows in batched(results, 256):
                accumulator.add_rows(scorer.score_rows(rows))
                flags.extend(has_critical_error(row.new_errors) for row in rows)
                for row in rows:
                    examples.add_row(row, name)
            drops[name], has_errors[name] = _get_bleu_drop(accumulator), np.array(flags, bool)
            summaries[name] = results.summary | {"seconds": seconds[name]}
        settings = runner.get_settings() | serialize_settings(self.shared.config) | self.settings
        comparison = {
            "format_version": FORMAT_VERSION,
            "settings": settings | {"recipe": [*summaries, *failures]},
            "versions": get_library_versions(),
            "recipes": summaries,
            "not_run": failures,
            "paired": [
                {"first": first, "second": second, **summarize_difference(subtract_scores(second_drop, first_drop))}
                | {"errors": _compare_errors(has_errors[first], has_errors[second])}
                for (first, first_drop), (second, second_drop) in combinations(drops.items(), 2)
                if first_drop is not None and second_drop is not None
            ],
        }
        plot_trade_off(self.output_directory / "compare.png", summaries)
        write_report(
            self.output_directory,
            title=f"compare: {runner.victim.describe_victim()}",
            verdicts=format_comparison_verdicts(comparison),
            tables=[create_comparison_table(comparison)],
            settings=settings,
            pictures={"Damage against source preservation": self.output_directory / "compare.png"},
            examples=examples,
        )
        write_json(self.output_directory / COMPARISON, comparison)
        return comparison


def _get_bleu_drop(accumulator: MetricAccumulator) -> CorpusScore | None:
    def compute_drop(statistics: np.ndarray) -> float:
        clean, attacked = map(accumulator.scorer.metrics["bleu"].compute_score, statistics.reshape(2, -1))
        return 100 * (clean - attacked) / clean if clean else np.nan

    if "clean.bleu" not in accumulator.bootstrap.totals:
        return None
    return CorpusScore.from_bootstrap(accumulator.bootstrap, compute_drop, "clean.bleu", "adversarial.bleu")


def _compare_errors(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """Count the rows in which only one recipe finds a new critical error, with McNemar's two-sided p-value."""
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    p_value = min(1.0, 2 * compute_sign_test(max(only_first, only_second), min(only_first, only_second)))
    return {"only_first": only_first, "only_second": only_second, "p": round(p_value, 6)}
