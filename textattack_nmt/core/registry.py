"""Lazy lookup of components: by a registered name, or in a user's Python file."""

import ast
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from textattack_nmt.core.config.base import option
from textattack_nmt.core.errors import InputError, summarize_error

RECIPES = {
    "random": "textattack_nmt.recipes.zeng_xiong_2021:RandomZengXiong2021",
    "gradient": "textattack_nmt.recipes.zeng_xiong_2021:GradientZengXiong2021",
    "attention": "textattack_nmt.recipes.zeng_xiong_2021:AttentionZengXiong2021",
    "advgen": "textattack_nmt.recipes.advgen_cheng_2019:AdvGenCheng2019",
    "hotflip": "textattack_nmt.recipes.hotflip_ebrahimi_2018:HotFlipEbrahimi2018",
    "typos": "textattack_nmt.recipes.typos_belinkov_2018:TyposBelinkov2018",
    "inflection": "textattack_nmt.recipes.inflection_tan_2020:InflectionTan2020",
    "alignment": "textattack_nmt.recipes.alignment:Alignment",
    "cascade": "textattack_nmt.recipes.cascade:Cascade",
    "natural": "textattack_nmt.recipes.natural:Natural",
    "injection": "textattack_nmt.recipes.injection:Injection",
}
# Each is a function from a ``CandidateConfig`` to a candidate generator.
EDIT_KINDS = {
    "lm": "textattack_nmt.engine.candidates.masked_lm:create_masked_lm_generator",
    "char": "textattack_nmt.engine.candidates.characters:create_flip_generator",
    "typo": "textattack_nmt.engine.candidates.characters:create_typo_generator",
    "inflection": "textattack_nmt.engine.candidates.inflections:create_inflection_generator",
    "natural": "textattack_nmt.engine.candidates.natural:create_natural_generator",
}
# Each is a function from the target language, a ``MeasureConfig`` and a device name to a metric.
METRICS = {
    "bleu": "textattack_nmt.metrics.ngram:create_bleu",
    "chrf": "textattack_nmt.metrics.ngram:create_chrf",
    "bertscore": "textattack_nmt.metrics.bertscore:create_bertscore",
}


@dataclass(frozen=True)
class Backend:
    """A kind of victim. The option with the backend's name selects it, and ``loader`` takes the ``VictimConfig``."""

    loader: str
    # The backend's own options, which become fields of ``VictimConfig``.
    options: Mapping[str, Any]
    # Maps each option that may hold a key to a function that returns the part of its value that is safe to store.
    secret_options: Mapping[str, str] = field(default_factory=dict)
    # The options that a resumed job must repeat. The victim's fingerprint stands for the others.
    identity_options: tuple[str, ...] = ()
    refused_options: tuple[str, ...] = ()


# If the options of several backends are set, the last of them is selected.
BACKENDS = {
    "model": Backend(
        "textattack_nmt.wrappers.huggingface.loading:load_model_victim",
        {"model": option(None, "a Hugging Face translator, by name or directory; with --endpoint, the server's model")},
        identity_options=("prefix", "prompt", "dtype", "beams", "max_output_tokens", "decoder"),
    ),
    "command": Backend(
        "textattack_nmt.wrappers.command:CommandVictim",
        {"command": option(None, "a black-box victim: a command that translates stdin to stdout, line by line")},
        secret_options={"command": "textattack_nmt.wrappers.command:get_program_name"},
        refused_options=("model", "prompt"),
    ),
    "endpoint": Backend(
        "textattack_nmt.wrappers.endpoint:EndpointVictim",
        {"endpoint": option(None, "URL of an OpenAI-compatible server, ending in /v1; --model names its model")},
        secret_options={"endpoint": "textattack_nmt.core.config.victim:remove_url_secrets"},
        identity_options=("prompt", "max_output_tokens"),
        refused_options=("prefix", "beams", "revision"),
    ),
    "http": Backend(
        "textattack_nmt.wrappers.rest:RestVictim",
        {"http": option(None, "a TOML file that describes a JSON translation API, such as examples/deepl.toml")},
        refused_options=("model", "prompt", "prefix", "beams", "revision", "max_output_tokens"),
    ),
}


@dataclass(frozen=True)
class ComponentName:
    """The parts of ``NAME^key=value,...`` or ``FILE.py^attribute,key=value,...``."""

    base: str
    attribute: str | None
    options: dict[str, Any]

    @property
    def is_file(self) -> bool:
        return self.base.endswith(".py")


def parse_component_name(text: str) -> ComponentName:
    """Split ``text`` at its ``^``. An option value that is not a Python literal is a string."""
    base, _, suffix = text.partition("^")
    attribute, options = None, {}
    for item in filter(None, re.split(r",(?=\s*[\w-]+\s*=)", suffix)):
        key, separator, value = map(str.strip, item.partition("="))
        if not separator:
            attribute = key
            continue
        options[key.replace("-", "_")] = value
        with suppress(ValueError, SyntaxError):
            options[key.replace("-", "_")] = ast.literal_eval(value)
    return ComponentName(base, attribute, options)


def import_file(path: str) -> ModuleType:
    """Execute the user's Python file at ``path`` as a module."""
    specification = spec_from_file_location(f"_nmt_attack_{Path(path).stem}", path)
    assert specification and specification.loader
    module = sys.modules[specification.name] = module_from_spec(specification)
    try:
        specification.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"cannot import {path}: {type(error).__name__}: {summarize_error(error)}") from error
    return module


def find_class(module: ModuleType, attribute: str | None, method_name: str) -> Any:
    """Return ``attribute`` of ``module``, or the only class with ``method_name`` that it defines, or None."""
    if attribute:
        if not hasattr(module, attribute):
            raise InputError(f"{module.__file__} does not define {attribute!r}")
        return getattr(module, attribute)
    classes = {
        value: name
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and hasattr(value, method_name)
    }
    if len(classes) > 1:
        raise InputError(f"{module.__file__} defines {', '.join(classes.values())}; select one with FILE.py^Name")
    return next(iter(classes), None)


def load_file_component(name: str, method_name: str) -> Any:
    """Create the class with ``method_name`` that ``FILE.py^Name,key=value`` names."""
    component = parse_component_name(name)
    if not component.is_file:
        raise InputError(f"expected a FILE.py that defines a class with a {method_name} method; got {name!r}")
    component_type = find_class(import_file(component.base), component.attribute, method_name)
    if component_type is None:
        raise InputError(f"{component.base} defines no class with a {method_name} method")
    try:
        return component_type(**component.options)
    except TypeError as error:
        raise InputError(f"cannot create {name}: {summarize_error(error)}") from error


def resolve_export(module_name: str, name: str, exports: Mapping[str, str]) -> Any:
    """Implement ``__getattr__`` for the module ``module_name``, whose ``exports`` are imported on first use."""
    if name not in exports:
        raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
    return resolve_name(exports[name])
