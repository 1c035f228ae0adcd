"""Finds a recipe by name or file, and parses its options."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import RECIPES, find_class, import_file, parse_component_name
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.spec import AttackSpec

DEFAULT_RECIPE = "attention"


class RecipeDefinition(Protocol):
    """Implemented by the subclasses of ``textattack_nmt.recipes.Recipe``."""

    @property
    def config_type(self) -> type[RecipeConfig]: ...

    def create_spec(self, victim: BaseVictim, config: Any) -> AttackSpec: ...


type RecipeLike = str | os.PathLike[str] | type[Any] | None


class NoRecipeError(InputError):
    """The name is not registered, or the file defines no recipe. It may still be a stock TextAttack attack."""


@dataclass(frozen=True)
class ConfiguredRecipe:
    name: str
    definition: RecipeDefinition
    config: RecipeConfig

    def create_spec(self, victim: BaseVictim) -> AttackSpec:
        return self.definition.create_spec(victim, self.config)


def load_recipe(recipe: RecipeLike) -> tuple[str, RecipeDefinition, dict[str, Any]]:
    """Return the name, the definition and the inline options of ``NAME^key=value``, ``FILE.py`` or a class."""
    if isinstance(recipe, type):
        recipe_type = getattr(recipe, "definition_type", recipe)
        path = f"{recipe_type.__module__}:{recipe_type.__name__}"
        return next((name for name, row in RECIPES.items() if row == path), recipe.__name__), recipe_type(), {}
    name = parse_component_name(os.fspath(recipe or DEFAULT_RECIPE))
    if name.is_file:
        recipe_type = find_class(import_file(name.base), name.attribute, "create_spec")
        recipe_type = getattr(recipe_type, "__self__", recipe_type)  # FILE.py^attack names the class's ``build``.
        if not hasattr(recipe_type, "create_spec"):
            raise NoRecipeError(f"{name.base} defines no subclass of textattack_nmt.recipes.Recipe")
        return name.base + (f"^{name.attribute}" if name.attribute else ""), recipe_type(), name.options
    if name.base not in RECIPES:
        raise NoRecipeError(f"--recipe must be one of {', '.join(RECIPES)} or FILE.py, not {name.base!r}")
    if name.attribute:
        raise InputError(f"options after ^ have the form key=value; got {name.attribute!r}")
    return name.base, resolve_name(RECIPES[name.base])(), name.options


def configure_recipe(
    recipe: RecipeLike, options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> ConfiguredRecipe:
    """Parse ``options``, all of which ``recipe`` must have. Of ``defaults``, it takes only those that it has."""
    name, definition, inline_options = load_recipe(recipe)
    options = {key: value for key, value in options.items() if value is not None} | inline_options
    if unknown_names := sorted(options.keys() - definition.config_type.get_options().keys()):
        if misplaced := [key for key in unknown_names if key in get_recipe_options()]:
            raise InputError(f"recipe {name} does not take {', '.join(map(format_flag, misplaced))}")
        raise InputError(f"unknown option: {', '.join(unknown_names)}")
    return ConfiguredRecipe(name, definition, definition.config_type.from_mapping({**(defaults or {}), **options}))


def get_config_types() -> dict[str, type[RecipeConfig]]:
    return {name: resolve_name(path).config_type for name, path in RECIPES.items()}


def get_recipe_options() -> set[str]:
    """Return the names of the options of all registered recipes."""
    return {name for config_type in get_config_types().values() for name in config_type.get_options()}
