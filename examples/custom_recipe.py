"""A recipe with its own sampler, candidate generator and goal.

nmt-attack run --recipe examples/custom_recipe.py --model M --src-lang en --tgt-lang de --sample --out out/custom
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.config.base import option
from textattack_nmt.core.records import AttackExample
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.goals import GoalResult
from textattack_nmt.engine.searches.greedy import GreedySearch
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes import Recipe


class LongWordSampler:
    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        return [4 * log(len(word.text)) for word in context.words]


@dataclass(frozen=True)
class StretchedVowelGenerator(WordCandidateGenerator):
    """Repeats one vowel, as in "sooo"."""

    repeat_count: int

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        word = context.words[position].text
        return [word[:i] + word[i] * self.repeat_count + word[i + 1 :] for i in range(len(word)) if word[i] in "aeiou"]


class LengthChangeGoal:
    """Succeeds when the translation becomes a fifth longer or shorter."""

    def evaluate_examples(self, examples: Sequence[AttackExample]) -> list[GoalResult]:
        changes = [
            abs(len(e.translation) - len(e.clean.translation)) / (len(e.clean.translation) or 1) for e in examples
        ]
        return [GoalResult(score=change, succeeded=change >= 0.2) for change in changes]


@dataclass(frozen=True, kw_only=True)
class StretchConfig(RecipeConfig):
    repeat_count: int = option(3, "copies of the vowel", type=int, minimum=2)


class StretchedVowels(Recipe):
    config_type = StretchConfig

    def create_spec(self, victim: BaseVictim, config: StretchConfig) -> AttackSpec:
        return AttackSpec(
            goal=LengthChangeGoal(),
            candidates=StretchedVowelGenerator(config.repeat_count),
            search=GreedySearch(LongWordSampler()),
        )


attack = StretchedVowels.build  # For textattack attack --attack-from-file.
