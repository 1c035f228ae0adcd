"""Builds a ``textattack.Attack`` from a recipe's components."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from textattack_nmt.bridge.dataset import TranslationDataset
from textattack_nmt.bridge.model_wrappers import as_wrapper
from textattack_nmt.bridge.results import TranslationAttack
from textattack_nmt.constraints import EngineConstraint
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.goal_functions import create_goal_function
from textattack_nmt.search_methods import EngineSearch
from textattack_nmt.transformations import EngineSwap

from textattack.attack_recipes import AttackRecipe


class TranslationRecipe(TranslationAttack, AttackRecipe):
    definition_type: ClassVar[Any]

    @classmethod
    def build(cls, model_wrapper: Any, *, corpus: Iterable[Pair] = (), **options: Any) -> Self:
        """``options`` are the recipe's options and a stock wrapper's languages.

        TextAttack's command line passes no arguments to a file, so the ``NMT_ATTACK_*`` variables are the defaults.
        A sampler that learns from the victim's translations reads ``corpus``, such as ``dataset.pairs``.
        """
        wrapper = as_wrapper(model_wrapper, VictimConfig.from_mapping(VictimConfig.read_environment() | options))
        recipe_options = {name: value for name, value in options.items() if name not in VictimConfig.get_options()}
        environment = cls.definition_type.config_type.read_environment()
        recipe = configure_recipe(cls.definition_type, recipe_options, environment)
        spec = recipe.create_spec(wrapper.victim)
        if not corpus and hasattr(getattr(spec.search, "sampler", None), "fit_corpus"):
            if not DataConfig.read_environment():
                raise InputError(f"{recipe.name} trains on the victim's translations: pass corpus=dataset.pairs")
            corpus = TranslationDataset.from_environment().pairs
        return cls(
            create_goal_function(wrapper, spec.goal, recipe.config),
            [EngineConstraint(wrapper, constraint) for constraint in spec.constraints],
            EngineSwap.wrap_generator(wrapper, spec.candidates, recipe.config),
            EngineSearch(recipe, corpus=corpus),
        )
