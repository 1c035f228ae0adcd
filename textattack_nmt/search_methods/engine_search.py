"""Our searches as TextAttack search methods, which pass one sentence at a time to the engine."""

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from typing import Any, ClassVar

from textattack_nmt.bridge.dataset import create_pair
from textattack_nmt.bridge.model_wrappers import as_wrapper
from textattack_nmt.bridge.stock_components import StockCandidateGenerator, StockConstraints, StockGoal
from textattack_nmt.bridge.texts import apply_text_edits
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.victim import Capability, NullVictim
from textattack_nmt.engine.attack import Engine, get_attack_capabilities
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.recipe import ConfiguredRecipe, configure_recipe

from textattack.search_methods import SearchMethod


class EngineSearch(SearchMethod):
    """Runs a recipe's search with the goal function, transformation and constraints of the ``Attack`` that holds it.

    Keywords are the recipe's options, such as ``rate``, ``side`` and ``seed``. ``corpus`` is for a sampler that learns
    from the victim's translations.
    """

    recipe_name: ClassVar[str | None] = None

    def __init__(self, recipe: ConfiguredRecipe | None = None, *, corpus: Iterable[Pair] = (), **options: Any) -> None:
        self.recipe = recipe or configure_recipe(self.recipe_name, options)
        self.name, self.corpus = self.recipe.name, list(corpus)
        self._engine: Engine | None = None

    @property
    def is_black_box(self) -> bool:
        """TextAttack asks before the victim is known, so this is whether the search could read a white box."""
        victim = NullVictim(VictimConfig())
        victim.capabilities = Capability.TRANSLATION | Capability.GRADIENTS
        return Capability.GRADIENTS not in get_attack_capabilities(
            self.recipe.create_spec(victim), self.recipe.config.side
        )

    def get_engine(self) -> Engine:
        """Build the engine at first use, since TextAttack sets the query budget after it assembles the attack."""
        goal_function, config = self.goal_function, self.recipe.config
        query_budget = config.query_budget if goal_function.query_budget == inf else int(goal_function.query_budget)
        if self._engine is None or self._engine.config.query_budget != query_budget:
            attack = self.get_transformations.__self__
            victim = as_wrapper(goal_function.model, VictimConfig.from_mapping(VictimConfig.read_environment())).victim
            spec = replace(
                self.recipe.create_spec(victim),
                goal=_get_component(goal_function, "get_search_goal") or StockGoal(goal_function),
                candidates=_get_component(attack.transformation, "get_search_generator")
                or StockCandidateGenerator(attack.transformation),
                constraints=_get_constraints(attack),
            )
            self._engine = Engine(victim, spec, replace(config, query_budget=query_budget))
            self._engine.fit_corpus(self.corpus)
        return self._engine

    def perform_search(self, initial_result: Any) -> Any:
        goal_function, original = self.goal_function, initial_result.attacked_text
        [row] = self.get_engine().attack_pairs([create_pair(original.text, goal_function.ground_truth_output)])
        text = apply_text_edits(original, row.edits, self.get_transformations.__self__.transformation)
        text.attack_attrs.update(edits=row.edits, target_edits=row.target_edits)
        result, _ = goal_function.get_result(text)
        goal_function.num_queries = row.queries  # That call only read the victim's cache.
        return result

    def extra_repr_keys(self) -> list[str]:
        return ["name"]


def _get_component(adapter: object, method_name: str) -> Any:
    """Return the engine component that one of our adapters holds, or None for a stock object."""
    method = getattr(adapter, method_name, None)
    return method and method()


def _get_constraints(attack: Any) -> list[EditConstraint]:
    components = [_get_component(constraint, "get_search_constraint") for constraint in attack.constraints]
    stock = [constraint for constraint, component in zip(attack.constraints, components, strict=True) if not component]
    if stock or attack.pre_transformation_constraints:
        components.append(StockConstraints(attack.transformation, attack.pre_transformation_constraints, stock))
    return list(filter(None, components))


class UniformSearch(EngineSearch):
    recipe_name = "random"


class GradientWeightedSearch(EngineSearch):
    recipe_name = "gradient"


class AttentionWeightedSearch(EngineSearch):
    recipe_name = "attention"


class AnchoredSearch(UniformSearch):
    def __init__(self, anchor: int, **options: Any) -> None:
        super().__init__(anchor=anchor, **options)


class AdvGenSearch(EngineSearch):
    """Uniform source positions, then target positions by their attention on the edited source words."""

    recipe_name = "advgen"


class FirstOrderBeamSearch(EngineSearch):
    recipe_name = "hotflip"


class RandomNoiseSearch(EngineSearch):
    """Uniform positions and a random candidate for each."""

    recipe_name = "typos"


class GreedyDecodedSearch(EngineSearch):
    recipe_name = "inflection"


class AlignmentSearch(EngineSearch):
    recipe_name = "alignment"


class CascadeSearch(EngineSearch):
    recipe_name = "cascade"
