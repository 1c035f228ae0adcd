"""``nmt-attack run``: one recipe over a corpus."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, Row
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.goals import NewErrorGoal
from textattack_nmt.engine.recipe import ConfiguredRecipe, RecipeLike
from textattack_nmt.engine.searches.cascade import DEFAULT_QUERY_BUDGET
from textattack_nmt.storage.identity import create_job_identity, hash_path_value, serialize_settings
from textattack_nmt.storage.results import Results
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.workflows.options import add_declared_languages, resolve_output_directory, split_options
from textattack_nmt.workflows.stock_recipe import StockRecipe, configure_any_recipe
from textattack_nmt.workflows.victim_checks import METERED_PROBE_SIZE
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim


def attack_corpus(
    model: ModelLike = None,
    pairs: Iterable[Any] | None = None,
    *,
    recipe: RecipeLike = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Attack every pair, and report the new translation errors and the drop in BLEU.

    Args:
        model: A Hugging Face name or directory, a victim or wrapper, or a function from a list of sentences to a
            list of translations.
        pairs: Sources, ``(source, reference)`` tuples or dataset rows. Or name files with ``source=`` or ``data=``.
        recipe: A recipe's name, ``FILE.py`` or class, or a stock TextAttack name or file. The default is ``attention``.
        out: The results directory. Without it, the results last as long as the returned object.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack run``, with underscores.
    """
    victim_config, data, measures, detection, judge, gate, runtime, recipe_options = split_options(
        options, VictimConfig, DataConfig, MeasureConfig, DetectorConfig, JudgeConfig, GateConfig, RuntimeConfig
    )
    configured = configure_any_recipe(recipe, recipe_options)
    if gate.is_enabled and configured.config.side == "target":
        raise InputError("a gate judges translations, which an attack on --side target cannot change")
    if not all(get_languages(model, victim_config)):
        victim_config = add_declared_languages(victim_config, data)
    corpus = read_corpus(data, *get_languages(model, victim_config), pairs)
    runner = JobRunner.from_configs(load_victim(model, victim_config), measures, detection, judge, progress)
    output_directory, owner = resolve_output_directory(out)
    if isinstance(configured, StockRecipe):
        configured.run_job(runner, corpus, output_directory, serialize_settings(data), gate)
    else:
        engine = create_engine(runner, configured)
        run_recipe(runner, configured, engine, corpus, output_directory, serialize_settings(data), runtime, gate)
    return Results(output_directory, owner=owner)


def create_engine(runner: JobRunner, recipe: ConfiguredRecipe) -> Engine:
    return Engine(runner.victim, recipe.create_spec(runner.victim), recipe.config, get_detectors=runner.get_detectors)


def run_recipe(
    runner: JobRunner,
    recipe: ConfiguredRecipe,
    engine: Engine,
    corpus: Corpus,
    output_directory: Path,
    settings: Mapping[str, Any],
    runtime: RuntimeConfig,
    gate: GateConfig | None = None,
    label: str | None = None,
) -> Results:
    """Finish the attack of ``corpus`` in ``output_directory``. ``settings`` are stored beside the recipe's."""

    @cache
    def prepare_engine() -> None:
        if runner.victim.is_metered and runner.progress:
            print(_describe_requests(runner, engine, len(corpus)), file=sys.stderr)
        engine.fit_corpus(corpus)

    def produce_rows(items: Iterator[tuple[int, Pair]]) -> Iterator[list[Row]]:
        if first_item := next(items, None):
            prepare_engine()
            yield from engine.attack_stream(chain([first_item], items), runtime.concurrent_sentences)

    identity = create_job_identity(
        "run", corpus.digest, runner.victim, recipe.config, *runner.configs, recipe=hash_path_value(recipe.name)
    )
    settings = {"recipe": recipe.name, **serialize_settings(recipe.config), **settings}
    return runner.run_job(
        output_directory,
        identity,
        corpus,
        produce_rows,
        label=label or recipe.name,
        settings=settings,
        gate=gate,
        uses_detectors=engine.evaluates_goal,
        has_finalists=engine.evaluates_goal and isinstance(engine.spec.goal, NewErrorGoal),
    )


def _describe_requests(runner: JobRunner, engine: Engine, row_count: int) -> str:
    default_budget = DEFAULT_QUERY_BUDGET if engine.is_iterative else 1 + getattr(engine.spec.search, "draw_count", 1)
    queries = min(engine.config.query_budget or default_budget, default_budget if not engine.is_iterative else 2**31)
    request_count = row_count * (queries + 2 * bool(runner.victim_samples)) + min(row_count, METERED_PROBE_SIZE)
    guard_note = " The guard may send several for each." if runner.victim.config.guard else ""
    return f"At most {request_count:,} requests to {runner.victim.get_name()} for {row_count:,} sentences.{guard_note}"
