"""Stock TextAttack recipes and searches, held to our goal, edit budget and query budget."""

import pydoc
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from textattack_nmt.bridge.dataset import References
from textattack_nmt.bridge.model_wrappers import TranslatorWrapper
from textattack_nmt.constraints import EditBudget, EngineConstraint
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import NO_DAMAGE, Pair, Row
from textattack_nmt.core.registry import RECIPES, import_file, parse_component_name
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.engine.candidates import swaps_words
from textattack_nmt.engine.component import Environment, load_resources
from textattack_nmt.engine.recipe import ConfiguredRecipe
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.goal_functions import create_goal_function
from textattack_nmt.text.differences import compute_edits
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.transformations import EngineSwap

from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.constraints.pre_transformation import RepeatModification
from textattack.search_methods import BeamSearch, DifferentialEvolution, GreedySearch, GreedyWordSwapWIR
from textattack.shared import AttackedText

SEARCHES = {"stock-wir": GreedyWordSwapWIR, "stock-greedy": GreedySearch, "stock-beam": lambda: BeamSearch(2)}
# Without these, the recipe cannot be built for a translator: its default needs a file that its wheel lacks.
BUILD_ARGUMENTS = {"bad-characters": {"goal_function_type": "minimize_bleu", "perturbation_type": "invisible"}}


class _QueryBudgetExhaustedError(Exception):
    """Ends a stock search, since some crash when the budget runs out."""


def validate_stock_name(name: str) -> None:
    component = parse_component_name(name.removeprefix("stock:"))
    if not (component.base in SEARCHES or component.base in ATTACK_RECIPE_NAMES or component.is_file):
        stock_names = ", ".join([*SEARCHES, *(key for key in ATTACK_RECIPE_NAMES if key not in RECIPES)])
        raise InputError(
            f"unknown recipe {name!r}; --recipe must be one of {', '.join(RECIPES)}, FILE.py, or stock: {stock_names}"
        )


def _load_components(
    name: str, wrapper: TranslatorWrapper, shared: ConfiguredRecipe, spec: AttackSpec
) -> tuple[list[Any], Any, Any]:
    """Return the constraints, transformation and search of the attack ``name``."""
    if name in SEARCHES:
        constraints = [
            *(EngineConstraint(wrapper, constraint) for constraint in spec.constraints),
            RepeatModification(),
        ]
        return constraints, EngineSwap.wrap_generator(wrapper, spec.candidates, shared.config), SEARCHES[name]()
    component = parse_component_name(name.removeprefix("stock:"))
    if component.is_file:
        attack = getattr(import_file(component.base), component.attribute or "attack")(wrapper, **component.options)
    else:
        recipe_type: Any = pydoc.locate(ATTACK_RECIPE_NAMES[component.base])
        attack = recipe_type.build(wrapper, **BUILD_ARGUMENTS.get(component.base, {}) | component.options)
    return attack.constraints + attack.pre_transformation_constraints, attack.transformation, attack.search_method


class StockAttack:
    """Reports the best candidate that the search ever scored, which some stock searches discard."""

    def __init__(
        self, name: str, victim: BaseVictim, shared: ConfiguredRecipe, get_detectors: Callable[[], DetectorSuite]
    ) -> None:
        wrapper, self.victim, self.config = TranslatorWrapper(victim), victim, shared.config
        self.spec = spec = shared.create_spec(victim)
        load_resources(Environment(victim, victim.languages.source, get_detectors=get_detectors), spec.goal)
        constraints, transformation, self.search = _load_components(name, wrapper, shared, spec)
        self.word_swaps = name in SEARCHES and swaps_words(spec.candidates)
        self.goal = create_goal_function(wrapper, spec.goal, self.config)
        self.budget = EditBudget(self.config.rate, victim.languages.source, self.config.max_edits)
        # Differential evolution cannot check constraints; it takes the edit budget as its number of perturbations.
        self.is_evolution = isinstance(self.search, DifferentialEvolution)
        constraints = constraints if self.is_evolution else [self.budget, *constraints]
        self.attack = Attack(self.goal, constraints, transformation, self.search)
        self.search.get_goal_results = self._get_goal_results
        self.best_result: Any = None

    def attack_stream(self, items: Iterable[tuple[int, Pair]]) -> Iterator[list[Row]]:
        return ([self._attack_pair(index, pair)] for index, pair in items)

    def _get_goal_results(self, texts: Sequence[AttackedText], **options: Any) -> tuple[list[Any], bool]:
        if texts and self.goal.num_queries >= self.goal.query_budget:
            raise _QueryBudgetExhaustedError
        results, is_exhausted = self.goal.get_results(texts, **options)
        # Importance ranking also scores texts with a word masked, which are no candidates.
        candidates = [
            r for r in results if self.is_evolution or r.attacked_text.attack_attrs.get("last_transformation")
        ]
        self.best_result = max([self.best_result, *candidates], key=lambda result: result.score)
        return results, is_exhausted

    def _attack_pair(self, index: int, pair: Pair) -> Row:
        # Stock components draw from the global generators.
        random.seed(f"{self.config.seed} {pair.source}")
        np.random.seed(random.getrandbits(32))
        self.best_result, _ = self.goal.init_attack_example(AttackedText(pair.source), References.from_pair(pair))
        if reason := self.goal.skip_reason:
            return Row.create_skipped(index, pair, reason)
        if self.is_evolution:
            self.search.max_perturbs = self.budget.compute_budget(pair.source)
        language = self.victim.languages.source
        words = find_words(pair.source, language)
        if words:
            with suppress(_QueryBudgetExhaustedError):
                final_result = self.search(self.best_result)
                self.best_result = max(self.best_result, final_result, key=lambda result: result.score)
        self.attack.clear_cache()
        text = self.best_result.attacked_text.text
        edits = compute_edits(pair.source, text, language)
        row = Row(
            index,
            pair.source,
            pair.references,
            text,
            "attacked" if edits else "unchanged",
            None if edits else NO_DAMAGE if self.goal.num_queries > 1 else "no allowed edit was found",
            edits=edits,
            queries=self.goal.num_queries,
            words=len(words),
            word_swaps=self.word_swaps,
        )
        return row.add_translations(*self.victim.translate_batch([pair.source, text]))
