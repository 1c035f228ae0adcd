"""``nmt-attack compare``: several recipes on one victim, with the same sentences and budgets."""

import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, takewhile
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.attack import GoalConfig
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import ERROR_TYPES, DetectorConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.core.registry import parse_component_name
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.engine.recipe import (
    ConfiguredRecipe,
    NoRecipeError,
    configure_recipe,
    get_recipe_options,
    load_recipe,
)
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.report.comparison import (
    create_comparison_table,
    describe_finding,
    format_column_label,
    format_comparison_verdicts,
    write_comparison_tables,
)
from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.page import write_report
from textattack_nmt.report.plots import plot_curves, plot_trade_off
from textattack_nmt.storage.files import read_json, write_json
from textattack_nmt.storage.identity import create_job_identity, serialize_settings
from textattack_nmt.storage.output_directory import create_summary_header, initialize_output_directory
from textattack_nmt.storage.results import SUMMARY, Results, read_finished_rows
from textattack_nmt.workflows.attack import create_engine, run_recipe
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.workflows.compare_statistics import GoalMeasure, compare_runs, read_run, summarize_runs
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.workflows.options import split_options
from textattack_nmt.workflows.stock_recipe import SHARED_DEFAULTS, StockRecipe, StockRecipeError, configure_any_recipe
from textattack_nmt.workflows.victim_checks import verify_stored_rows
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim

DEFAULT_RECIPES = ("random", "gradient", "attention", "cascade")
COMPARISON = "compare.json"


def compare(
    model: ModelLike = None,
    pairs: Iterable[Any] | None = None,
    *,
    recipes: Sequence[str] = DEFAULT_RECIPES,
    seeds: int = 1,
    out: str | os.PathLike[str],
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Run each recipe, and return ``compare.json``, which also keeps the recipes of earlier calls on ``out``.

    Args:
        model: The victim, as for ``attack_corpus``.
        pairs: The sentences, as for ``attack_corpus``.
        recipes: Our names, stock TextAttack names or files. ``NAME^key=value`` sets one recipe's options.
        seeds: The number of runs of each recipe, with seeds counted up from ``seed``.
        out: The output directory.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack compare``. Each recipe takes the attack options that it has.
    """
    if seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}")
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
    shared.create_spec(victim)  # Refuses an invalid --goal.
    new_metrics = [name for name in _list_goal_metrics(shared) if name not in ("bleu", "chrf", *measures.measure)]
    measures = replace(measures, measure=(*measures.measure, *new_metrics))
    judge = load_judge(judge_config, victim.config.device)
    runner = JobRunner(victim=victim, measures=measures, detection=detection, judge=judge, progress=progress)
    comparison = ComparisonRunner(runner, corpus, shared, output_directory, serialize_settings(data), runtime, seeds)
    return comparison.run_recipes(entries)


def _get_goal_names(shared: ConfiguredRecipe) -> tuple[str, ...]:
    assert isinstance(shared.config, GoalConfig)
    return shared.config.goal or ("errors",)


def _list_goal_metrics(shared: ConfiguredRecipe) -> list[str]:
    return [name for name in _get_goal_names(shared) if name not in ("errors", *ERROR_TYPES)]


def _configure_entry(name: str, attack_options: Mapping[str, Any]) -> ConfiguredRecipe | StockRecipe | str:
    """Return the recipe ``name``, or the reason why a file cannot be loaded."""
    try:
        _, definition, _ = load_recipe(name)
    except NoRecipeError:
        return configure_any_recipe(name, {}, attack_options)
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
    seed_count: int

    def run_recipes(self, entries: Mapping[str, ConfiguredRecipe | StockRecipe | str]) -> dict[str, Any]:
        victim, path = self.runner.victim, self.output_directory / COMPARISON
        earlier = read_json(path)["recipes"] if path.exists() else {}

        def start_judge() -> dict[str, Any]:
            attack_count = len(self.corpus) * len(entries) * self.seed_count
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
            if reason := entry if isinstance(entry, str) else self._run_seeds(name, entry):
                failures[name] = reason
            else:
                duration = (time.perf_counter() - start_time) / self.seed_count
                seconds[name] = round(duration, 1) if is_new else seconds.get(name)
        return self._write_comparison(seconds, failures)

    def _get_directory(self, name: str, seed_offset: int = 0) -> Path:
        suffix = f"+{seed_offset}" if seed_offset else ""
        return self.output_directory / "recipes" / (re.sub(r"[^\w.=,-]", "_", name) + suffix)

    def _list_finished_runs(self, name: str) -> list[Results]:
        directories = (self._get_directory(name, offset) for offset in range(self.seed_count))
        return [Results(path) for path in takewhile(lambda path: (path / SUMMARY).exists(), directories)]

    def _run_seeds(self, name: str, recipe: ConfiguredRecipe | StockRecipe) -> str | None:
        """Run ``recipe`` under each seed, or return why it cannot run."""
        runner = self.runner
        for offset in range(self.seed_count):
            if not runner.victim.is_metered:
                runner.victim.clear_cache()  # Each run is timed with its own translations.
            directory = self._get_directory(name, offset)
            config = replace(recipe.config, seed=(recipe.config.seed + offset) % 2**32)
            if isinstance(recipe, StockRecipe):
                stock_recipe = replace(recipe, shared=replace(recipe.shared, config=config))
                try:
                    stock_recipe.run_job(runner, self.corpus, directory, self.settings)
                except StockRecipeError as error:
                    return error.reason
                continue
            seeded = replace(recipe, config=config)
            try:
                engine = create_engine(runner, seeded)
            except InputError as error:
                return str(error)
            run_recipe(runner, seeded, engine, self.corpus, directory, self.settings, self.runtime, label=name)
        return None

    def _create_scorer(self) -> tuple[RowScorer, GoalMeasure]:
        """Return the scorer of the metrics that the paired tests need, and the measure of the goal."""
        victim, names = self.runner.victim, _list_goal_metrics(self.shared)
        measures = replace(self.runner.measures, measure=tuple(names))
        scorer = RowScorer(victim.languages, measures, device=victim.config.device)
        if not names:
            return scorer, GoalMeasure(_get_goal_names(self.shared))
        # A file's metric has a name of its own, and is loaded last.
        return scorer, GoalMeasure(metric_name=names[0] if names[0] in scorer.metrics else [*scorer.metrics][-1])

    def _write_comparison(self, seconds: Mapping[str, float | None], failures: dict[str, str]) -> dict[str, Any]:
        runner, directory = self.runner, self.output_directory
        examples, (scorer, goal) = ExampleCollector(runner.victim.languages), self._create_scorer()
        runs = {
            name: [read_run(results, scorer, goal) for results in finished_runs]
            for name in seconds
            if (finished_runs := self._list_finished_runs(name))
        }
        for name in runs:
            for row in Results(self._get_directory(name)):
                examples.add_row(row, name)
        summaries = {name: summarize_runs(items) | {"seconds": seconds[name]} for name, items in runs.items()}
        settings = runner.get_settings() | serialize_settings(self.shared.config) | self.settings
        comparison: dict[str, Any] = {
            **create_summary_header(settings | {"recipe": [*summaries, *failures], "seeds": self.seed_count}),
            "goal_figure": goal.figure,
            "recipes": summaries,
            "not_run": failures,
            "paired": [
                {"first": first, "second": second, **compare_runs(runs[first], runs[second], scorer, goal)}
                for first, second in combinations((name for name in runs if runs[name][0].scored_count), 2)
            ],
        }
        plot_curves(directory / "curve.png", summaries, describe_finding(comparison))
        plot_trade_off(directory / "compare.png", summaries, goal.figure, format_column_label(comparison, goal.figure))
        write_comparison_tables(directory, comparison)
        write_report(
            directory,
            title=f"compare: {runner.victim.describe_victim()}",
            verdicts=format_comparison_verdicts(comparison),
            tables=[create_comparison_table(comparison)],
            settings=settings,
            pictures={
                "Findings against queries": directory / "curve.png",
                "Damage against source preservation": directory / "compare.png",
            },
            examples=examples,
        )
        write_json(directory / COMPARISON, comparison)
        return comparison
