"""The attacks, one file for each paper.

The class names and ``BY_NAME`` in this module are TextAttack ``AttackRecipe`` subclasses, so reading them imports
TextAttack. ``Recipe`` and the definitions in the files do not.
"""

from pkgutil import resolve_name
from typing import Any

from textattack_nmt.core.registry import RECIPES
from textattack_nmt.recipes.base import Recipe

__all__ = ["Recipe"]


def __getattr__(name: str) -> Any:
    if name == "BY_NAME":
        return {key: resolve_name(path).get_attack_type() for key, path in RECIPES.items()}
    for path in RECIPES.values():
        if path.endswith(f":{name}"):
            return resolve_name(path).get_attack_type()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
