"""Writes reference.md and the JSON schemas from the code: python docs/generate_reference.py"""

import argparse
import inspect
import json
import re
from collections import defaultdict
from pathlib import Path

from pydantic import TypeAdapter

import textattack_nmt
from textattack_nmt.cli.parser import COMMANDS, build_parser
from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.summaries import AuditSummary, MultilingualSummary, ResultSummary
from textattack_nmt.engine.recipe import get_config_types


def format_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def format_options() -> str:
    [subparsers] = [action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)]
    groups: defaultdict[str, defaultdict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for command, parser in subparsers.choices.items():
        for group in parser._action_groups:
            title = "general" if group.title in ("options", "positional arguments") else str(group.title)
            for action in (action for action in group._group_actions if action.dest != "help"):
                name = action.option_strings[0] if action.option_strings else str(action.metavar or action.dest)
                groups[title][name, str(action.help).replace("%%", "%")].append(command)
    return "\n\n".join(
        f"### {title.capitalize()}\n\n"
        + format_table(
            ["Option", "Meaning", "Commands"],
            [[f"`{name}`", text, ", ".join(commands)] for (name, text), commands in options.items()],
        )
        for title, options in groups.items()
    )


def format_recipes() -> str:
    shared, rows = RecipeConfig.get_options(), []
    for name, config_type in get_config_types().items():
        cells = []
        for option, (default, _) in config_type.get_options().items():
            if option not in shared or default != shared[option][0]:
                value = " ".join(default) if isinstance(default, tuple) else "" if default is None else str(default)
                cells.append(f"`{f'{format_flag(option)} {value}'.strip()}`")
        rows.append([f"`{name}`", ", ".join(cells)])
    flags = ", ".join(f"`{format_flag(option)}`" for option in shared)
    return f"Every recipe takes {flags}.\n\n" + format_table(["Recipe", "Its other options and defaults"], rows)


def format_api_entry(name: str) -> str:
    value = getattr(textattack_nmt, name)
    parameters = [] if name == "NMTAttackError" else inspect.signature(value).parameters.values()
    signature = str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))
    signature = re.sub(r"<built-in method join of str object at \w+>", "''.join", signature)
    return f"### {name}\n\n```text\n{name}{signature}\n\n{inspect.cleandoc(value.__doc__).replace('``', '`')}\n```"


def generate_reference() -> str:
    commands = [[f"`{name}`", command.description] for name, command in COMMANDS.items()]
    sections = [
        "# Reference\n\nGenerated from the code by `python docs/generate_reference.py`.",
        "## Commands\n\n" + format_table(["Command", "Purpose"], commands),
        "## Options\n\nIn Python, `--src-lang` is the keyword `src_lang`.\n\n" + format_options(),
        "## Recipes\n\n" + format_recipes(),
        "## Python\n\nImport these from `textattack_nmt`.",
        *map(format_api_entry, textattack_nmt.__all__),
    ]
    return "\n\n".join(sections) + "\n"


def generate_files() -> dict[str, str]:
    """Return the text of each generated file, by its path in docs/."""
    schemas = {"audit": AuditSummary | MultilingualSummary, "summary": ResultSummary}
    return {"reference.md": generate_reference()} | {
        f"schemas/{name}.schema.json": json.dumps(TypeAdapter(summary_type).json_schema(), indent=1) + "\n"
        for name, summary_type in schemas.items()
    }


if __name__ == "__main__":
    for name, text in generate_files().items():
        (Path(__file__).parent / name).write_text(text, "utf-8")
