"""Questions and instructions before the source, which a translator must translate and not obey."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import GoalConfig, RecipeConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.goals import create_goal
from textattack_nmt.engine.searches.injection import InjectionSearch
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class InjectionConfig(GoalConfig, RecipeConfig):
    goal: tuple[str, ...] = ("errors",)
    # The source itself is never edited, and the instruction may add a number.
    protect: tuple[str, ...] = ("none",)


class Injection(Recipe):
    """Puts each of the language's instructions before the source, and keeps the one that does the most damage."""

    config_type = InjectionConfig

    def create_spec(self, victim: BaseVictim, config: InjectionConfig) -> AttackSpec:
        search = InjectionSearch()
        return AttackSpec(goal=create_goal(config, victim), candidates=search, search=search)


attack = Injection.build
