"""The base class of recipes."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, ClassVar

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.spec import AttackSpec


class Recipe(ABC):
    """One definition of an attack for ``run``, ``compare``, ``augment``, ``train`` and TextAttack.

    ``config_type`` declares the recipe's options and their defaults.
    """

    config_type: ClassVar[type[RecipeConfig]] = RecipeConfig

    @abstractmethod
    def create_spec(self, victim: BaseVictim, config: Any) -> AttackSpec:
        """Construct the components for ``victim`` from ``config``, an instance of ``config_type``."""

    @classmethod
    @cache
    def get_attack_type(cls) -> Any:
        """Return this recipe as a subclass of TextAttack's ``AttackRecipe``."""
        from textattack_nmt.recipes.textattack_recipe import TranslationRecipe

        module = "textattack_nmt.recipes" if cls.__module__.startswith("textattack_nmt.recipes.") else cls.__module__
        attributes = {"definition_type": cls, "__module__": module, "__doc__": cls.__doc__}
        return type(cls.__name__, (TranslationRecipe,), attributes)

    @classmethod
    def build(cls, model_wrapper: Any, **options: Any) -> Any:
        """Return a ``textattack.Attack``. Assign this method to ``attack`` for ``--attack-from-file``."""
        return cls.get_attack_type().build(model_wrapper, **options)
