"""TextAttack's own command line, with our recipes known by name and our options understood."""

import os
import sys
from functools import partial
from typing import Any

from textattack_nmt.augmentation import TranslationAugmenter
from textattack_nmt.cli.augment_command import CsvSafeAugmentCommand
from textattack_nmt.cli.files import get_file_argument
from textattack_nmt.cli.parser import Parser, add_options, add_recipe_options
from textattack_nmt.core.config.base import ENVIRONMENT_PREFIX
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, NMTAttackError
from textattack_nmt.core.registry import BACKENDS, RECIPES
from textattack_nmt.engine.recipe import configure_recipe, get_config_types, get_recipe_options
from textattack_nmt.recipes import BY_NAME
from textattack_nmt.report.spreadsheet import escape_cell

import textattack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.augment_args import AUGMENTATION_RECIPE_NAMES
from textattack.commands import textattack_cli
from textattack.loggers import CSVLogger, attack_log_manager

# TextAttack has options of these names, which mean the same.
TEXTATTACK_OPTIONS = ("recipe", "query_budget")


class EscapingCSVLogger(CSVLogger):
    """Escapes the cells that a spreadsheet would evaluate as formulas."""

    df: Any

    def flush(self) -> None:
        self.df = self.df.map(lambda value: escape_cell(value) if isinstance(value, str) else value)
        super().flush()


def run_textattack(arguments: list[str]) -> int:
    if arguments[:1] in (["attack"], ["augment"]):
        arguments = _export_nmt_arguments(arguments)
    _register_extensions()
    sys.argv = ["textattack", *arguments]
    try:
        textattack_cli.main()
    except ValueError as error:
        # TextAttack hides the cause when a model or dataset file fails.
        if isinstance(error.__context__, NMTAttackError):
            raise error.__context__ from None
        raise
    return 0


def _export_nmt_arguments(arguments: list[str]) -> list[str]:
    """Move our options to the environment, where our model, dataset and recipe files read them."""
    parser = Parser(prog="nmt-attack run", add_help=False, allow_abbrev=False)
    # Without languages, --model names one of TextAttack's own classifiers.
    is_translator = VictimConfig.read_environment() or any(argument.startswith("--src-lang") for argument in arguments)
    excluded = TEXTATTACK_OPTIONS if is_translator else (*TEXTATTACK_OPTIONS, "model")
    for config_type in (VictimConfig, DataConfig):
        add_options(parser, config_type.title, config_type.get_options(), excluded)
    add_recipe_options(parser, RECIPES, excluded)
    namespace, remaining = parser.parse_known_args(arguments)
    nmt_arguments = {name: value for name, value in vars(namespace).items() if value is not None}
    for name, value in nmt_arguments.items():
        os.environ[ENVIRONMENT_PREFIX + name.upper()] = (
            os.pathsep.join(value) if isinstance(value, list) else str(value)
        )
    for recipe in RECIPES.keys() & set(remaining):
        if not is_translator and recipe != "hotflip" and "--model" in remaining:
            raise InputError("name both languages, with --src-lang and --tgt-lang")
        configure_recipe(recipe, {name: nmt_arguments[name] for name in nmt_arguments.keys() & get_recipe_options()})

    def lacks_option(prefix: str) -> bool:
        return remaining[0] == "attack" and not any(argument.startswith(prefix) for argument in remaining)

    if BACKENDS.keys() & VictimConfig.read_environment().keys() and lacks_option("--model-from"):
        remaining += ["--model-from-file", get_file_argument("model")]
    if DataConfig.read_environment() and lacks_option("--dataset-"):
        remaining += ["--dataset-from-file", get_file_argument("dataset")]
    return remaining


def _register_extensions() -> None:
    """TextAttack has no plug-in hook. It evaluates these tables' values, so each must name something it can reach."""
    textattack.nmt_recipes = BY_NAME
    textattack.nmt_augmenters = {
        name: partial(TranslationAugmenter, recipe=name, **VictimConfig.read_environment(), **config.read_environment())
        for name, config in get_config_types().items()
    }
    ATTACK_RECIPE_NAMES.update({name: f"textattack.nmt_recipes[{name!r}]" for name in RECIPES})
    AUGMENTATION_RECIPE_NAMES.update({name: f"textattack.nmt_augmenters[{name!r}]" for name in RECIPES})
    textattack_cli.AugmentCommand = CsvSafeAugmentCommand
    CsvSafeAugmentCommand.augmenters = textattack.nmt_augmenters
    attack_log_manager.CSVLogger = EscapingCSVLogger
