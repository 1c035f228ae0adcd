"""The attack that adversarial training runs at each step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from textattack_nmt.core.config.attack import AttentionConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import ConfiguredRecipe, configure_recipe
from textattack_nmt.engine.samplers.paper import AttentionSampler
from textattack_nmt.engine.searches.sampling import SamplingSearch

# Cheng et al.'s rates and candidate count.
SOURCE_RATE, TARGET_RATE, MAX_CANDIDATES = 0.25, 0.5, 10


@dataclass(frozen=True)
class TrainingAttack:
    """``layer`` applies to every recipe, since target positions follow attention."""

    recipe: ConfiguredRecipe
    layer: int | None = None

    def create_engine(self, victim: BaseVictim) -> Engine:
        """Target positions follow attention whatever the recipe, and the LM may run in half precision."""
        spec = self.recipe.create_spec(victim)
        if hasattr(getattr(spec.search, "sampler", None), "fit_corpus"):
            raise InputError(
                f"{self.recipe.name} is for black boxes; train with a recipe that reads the model, such as attention"
            )
        if getattr(self.recipe.config, "anchor", None) is None:
            spec = replace(spec, target_search=SamplingSearch(AttentionSampler(), spec.target_search.selector))
        if self.layer is not None:
            spec = replace(spec, attention_layer=self.layer)
        return Engine(victim, spec, self.recipe.config, allow_bf16=True)


def configure_training_attack(options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> TrainingAttack:
    """Parse ``recipe`` and its options. Without ``defaults``, both sides are attacked at Cheng et al.'s rates."""
    options = {name: value for name, value in options.items() if value is not None}
    layer = AttentionConfig(layer=options.pop("layer", None)).layer
    if defaults is None:
        defaults = {"side": "both", "rate": SOURCE_RATE, "target_rate": options.get("rate") or TARGET_RATE}
    recipe = configure_recipe(
        options.pop("recipe", defaults.get("recipe")), options, {"goal": "bleu", "layer": layer, **defaults}
    )
    if not options.get("candidates") and getattr(recipe.config, "candidates", 0) > MAX_CANDIDATES:
        recipe = replace(recipe, config=replace(recipe.config, candidates=MAX_CANDIDATES))  # type: ignore[call-arg]
    return TrainingAttack(recipe, getattr(recipe.config, "layer", layer))
