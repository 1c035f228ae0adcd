"""A stock TextAttack recipe, search or recipe file as a job of ``run`` and ``compare``."""

import errno
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.errors import InputError, MissingExtraError, NMTAttackError, summarize_error
from textattack_nmt.corpus.reading import Corpus
from textattack_nmt.engine.goals import NewErrorGoal
from textattack_nmt.engine.recipe import ConfiguredRecipe, NoRecipeError, RecipeLike, configure_recipe
from textattack_nmt.engine.searches.cascade import DEFAULT_QUERY_BUDGET
from textattack_nmt.storage.identity import create_job_identity, hash_path_value, serialize_settings
from textattack_nmt.workflows.attack_job import JobRunner

SHARED_DEFAULTS = {"rate": 0.15, "query_budget": DEFAULT_QUERY_BUDGET, "goal": "errors", "side": "source"}


class StockRecipeError(InputError):
    """A stock recipe raised an exception of its own, which ``reason`` describes."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"recipe {name} cannot run: {reason}")
        self.reason = reason


@dataclass(frozen=True)
class StockRecipe:
    """``shared`` is ``cascade``, whose goal, budgets and seed the stock attack ``name`` gets."""

    name: str
    shared: ConfiguredRecipe

    @property
    def config(self) -> RecipeConfig:
        return self.shared.config

    def run_job(
        self,
        runner: JobRunner,
        corpus: Corpus,
        output_directory: Path,
        settings: Mapping[str, Any],
        gate: GateConfig | None = None,
    ) -> None:
        """Finish the attack of ``corpus`` in ``output_directory``, or raise ``StockRecipeError``."""
        from textattack_nmt.workflows.stock_attack import StockAttack

        identity = create_job_identity(
            "run", corpus.digest, runner.victim, self.config, *runner.configs, recipe=hash_path_value(self.name)
        )
        try:
            attack = StockAttack(self.name, runner.victim, self.shared, runner.get_detectors)
            runner.run_job(
                output_directory,
                identity,
                corpus,
                attack.attack_stream,
                label=self.name,
                settings={"recipe": self.name, **serialize_settings(self.config), **settings},
                gate=gate,
                uses_detectors=True,
                has_finalists=isinstance(attack.spec.goal, NewErrorGoal),
            )
        except NMTAttackError:
            raise
        except Exception as error:  # Stock recipes fail in many ways, some only at their first sentence.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            raise StockRecipeError(self.name, f"{type(error).__name__}: {summarize_error(error)[:200]}") from error


def configure_any_recipe(
    recipe: RecipeLike, options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> ConfiguredRecipe | StockRecipe:
    """Like ``configure_recipe``, but ``recipe`` may also be a stock name or a TextAttack recipe file."""
    try:
        return configure_recipe(recipe, options, defaults)
    except NoRecipeError as error:
        assert isinstance(recipe, str | os.PathLike)
        try:
            from textattack_nmt.workflows.stock_attack import validate_stock_name
        except MissingExtraError as missing:
            raise MissingExtraError(f"{error}; for a stock recipe, {missing}") from error
    validate_stock_name(name := os.fspath(recipe))
    shared = configure_recipe("cascade", options, {**SHARED_DEFAULTS, **(defaults or {})})
    if shared.config.side != "source":
        raise InputError(f"stock recipe {name} edits the source, so --side cannot be {shared.config.side}")
    return StockRecipe(name, shared)
