"""The command line, generated from the configs."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from textattack_nmt.core.config.audit import AuditConfig, AuditRuntimeConfig
from textattack_nmt.core.config.base import Config, Option, format_flag
from textattack_nmt.core.config.check import CheckConfig
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import AuditGateConfig, CheckGateConfig, GateConfig
from textattack_nmt.core.config.guard import ALL_STEPS, GuardConfig, TranslateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig, ScoreConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.config.training import HardeningConfig, StudyConfig, TrainConfig
from textattack_nmt.core.config.victim import BLACK_BOX_OPTIONS, VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import RECIPES


@dataclass(frozen=True)
class Command:
    """``recipes`` are those whose options the command takes, and ``excluded`` are the options that it omits."""

    description: str
    config_types: tuple[type[Config], ...] = ()
    recipes: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()  # options that take several values in this command alone
    has_output_directory: bool = True
    has_summary: bool = True


COMMANDS = {
    "audit": Command(
        "say whether a translator is fit to ship, and what to fix",
        (
            VictimConfig,
            DataConfig,
            AuditConfig,
            AuditGateConfig,
            DetectorConfig,
            JudgeConfig,
            MeasureConfig,
            AuditRuntimeConfig,
        ),
        excluded=("similarity_model", "bertscore_model", "bleu_tokenizer"),
        repeated=("tgt_lang", "data"),
    ),
    "run": Command(
        "attack a corpus with one recipe",
        (VictimConfig, DataConfig, DetectorConfig, JudgeConfig, MeasureConfig, GateConfig, RuntimeConfig),
        tuple(RECIPES),
    ),
    "check": Command(
        "find the errors in existing translations",
        (CheckConfig, DataConfig, DetectorConfig, JudgeConfig, MeasureConfig, CheckGateConfig),
        excluded=("reference", "reference_column", "test_set", "similarity_model", "bertscore_model", "bleu_tokenizer"),
    ),
    "translate": Command(
        "translate lines to stdout, with --guard to repair the input and verify the output",
        (VictimConfig, TranslateConfig),
        has_output_directory=False,
        has_summary=False,
    ),
    "compare": Command(
        "run several recipes, ours and stock ones, under the same budgets",
        (VictimConfig, DataConfig, DetectorConfig, JudgeConfig, MeasureConfig, RuntimeConfig),
        tuple(RECIPES),
        excluded=("recipe", "side", "target_rate"),
    ),
    "replay": Command(
        "translate a saved adversarial set with another system",
        (VictimConfig, DetectorConfig, JudgeConfig, MeasureConfig, GateConfig),
    ),
    "score": Command(
        "score an attack from its plain files",
        (ScoreConfig, DetectorConfig, MeasureConfig, GateConfig),
        has_output_directory=False,
    ),
    "train": Command(
        "harden a --model, or without one train a victim or the LM pair",
        (VictimConfig, TrainConfig, HardeningConfig, DataConfig, DetectorConfig, MeasureConfig),
        tuple(RECIPES),
        excluded=(*BLACK_BOX_OPTIONS, *GuardConfig.get_options(), "similarity_model", "bertscore_model"),
        has_summary=False,
    ),
    "augment": Command(
        "write noisy variants of parallel text",
        (VictimConfig, DataConfig),
        tuple(RECIPES),
        excluded=("side", "target_rate"),
        has_summary=False,
    ),
    "study": Command(
        "repeat the paper's tables and figures on a model",
        (VictimConfig, DataConfig, StudyConfig, TrainConfig, MeasureConfig),
        ("attention",),
        excluded=(
            *BLACK_BOX_OPTIONS,
            *GuardConfig.get_options(),
            *("recipe", "side", "anchor", "target_rate", "query_budget", "select", "tries", "goal", "protect"),
            *("task", "preset", "clean", "similarity_model"),
        ),
    ),
    "textattack": Command("TextAttack's own command line, with our recipes known by name"),
    "path": Command(
        "print a file for TextAttack's --attack-, --model- or --dataset-from-file",
        has_output_directory=False,
        has_summary=False,
    ),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):
            # Only the option names are repeated, since an unquoted --command leaves its key among the values.
            flags = [word.partition("=")[0] for word in message.split() if word.startswith("--")]
            message = f"unrecognized arguments: {' '.join(flags) or 'a value without an option'}"
        raise InputError(f"{message} (see {self.prog} --help)")


class _GuardAction(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        namespace.guard = [*(namespace.guard or ()), *(values or [ALL_STEPS])]


def add_options(
    parser: argparse.ArgumentParser, title: str, options: Mapping[str, tuple[Any, Option]], excluded: Collection[str]
) -> Any:
    """Add a group of ``options``. One that is not given stays None, so that its config supplies the default."""
    group = parser.add_argument_group(title)
    for name, (default, option) in options.items():
        if name in excluded:
            continue
        text, details = option.help, dict[str, Any](action="store_true", default=None)
        if default is not False:
            text += f": {', '.join(option.choices)}" if option.choices else ""
            shown_default = " ".join(map(str, default)) if isinstance(default, tuple) else default
            text += f" (default: {shown_default})" if shown_default not in (None, "") else ""
            details = {"metavar": {"int": "N", "float": "X"}.get(option.type.__name__, name.split("_")[-1].upper())}
            details |= {"nargs": "+", "action": "extend"} if isinstance(default, tuple) else {}
            details |= {"nargs": "*", "action": _GuardAction, "metavar": "STEP"} if name == "guard" else {}
        group.add_argument(format_flag(name), help=text.replace("%", "%%"), **details)
    return group


def add_recipe_options(parser: argparse.ArgumentParser, recipes: Collection[str], excluded: Collection[str]) -> None:
    """Add the options of all ``recipes``. A default is shown only if they all agree on it."""
    from textattack_nmt.engine.recipe import DEFAULT_RECIPE, get_config_types

    options: dict[str, tuple[Any, Option]] = {
        "recipe": (None, Option(f"{', '.join(RECIPES)} or FILE.py (default: {DEFAULT_RECIPE})"))
    }
    for config_type in (config_type for name, config_type in get_config_types().items() if name in recipes):
        for name, (default, option) in config_type.get_options().items():
            is_shared = options.get(name, (default,))[0] == default
            options[name] = default if is_shared else () if isinstance(default, tuple) else None, option
    add_options(parser, "attack (a recipe takes those that apply to it)", options, excluded)


def build_parser(command_names: Collection[str] = tuple(COMMANDS)) -> Parser:
    """Build the parser with the options of ``command_names`` only, since the recipes' options need an import."""
    parser = Parser(
        prog="nmt-attack", description="Finds the inputs on which a translator makes errors, and hardens it."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers(dest="action", metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=command.description, description=command.description, allow_abbrev=False
        )
        if name in command_names and name != "textattack":
            _add_arguments(subparser, name, command)
    return parser


def _add_arguments(parser: argparse.ArgumentParser, name: str, command: Command) -> None:
    if command.has_output_directory:
        parser.add_argument(
            "--out", required=True, metavar="DIR", help="a new directory, or that of the same job to resume it"
        )
    if command.has_summary:
        parser.add_argument(
            "--json", action="store_true", help="print the summary as JSON, and nothing else, on stdout"
        )
    match name:
        case "compare":
            parser.add_argument(
                "--recipe", "--recipes", dest="recipes", nargs="+", action="extend", metavar="NAME",
                help="ours, a stock recipe, stock-wir, stock-greedy, stock-beam or FILE.py; NAME^key=value for options",
            )  # fmt: skip
            parser.add_argument(
                "--seeds", type=int, default=1, metavar="N",
                help="runs of each recipe, with seeds counted up from --seed (default: 1)",
            )  # fmt: skip
        case "augment":
            parser.add_argument("--variants", type=int, default=1, metavar="N", help="lines for each pair (default: 1)")
        case "replay":
            parser.add_argument("saved", metavar="RESULTS", help="the --out directory of an earlier run")
        case "path":
            parser.add_argument("name", choices=(*RECIPES, "model", "dataset"), help="a recipe, model or dataset")
    for index, config_type in enumerate(command.config_types):
        options = config_type.get_options()
        options = options | {key: ((), options[key][1]) for key in command.repeated if key in options}
        add_options(parser, config_type.title, options, command.excluded)
        if index == 0 and command.recipes:
            add_recipe_options(parser, command.recipes, command.excluded)
