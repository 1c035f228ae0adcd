"""BLEU, chrF and word accuracy as TextAttack goal functions. Each succeeds when the score is halved."""

from collections.abc import Sequence
from typing import Any, cast

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.core.victim import Capability, DifferentiableVictim
from textattack_nmt.engine.goals import Goal, RelativeDropGoal
from textattack_nmt.goal_functions.base import TranslationGoal
from textattack_nmt.metrics.ngram import Chrf

from textattack.shared import AttackedText


class HalveBleu(TranslationGoal):
    """Sentence BLEU by sacreBLEU, with effective order and the target language's tokenizer."""


class HalveChrf(TranslationGoal):
    def create_default_goal(self) -> Goal:
        return RelativeDropGoal(Chrf())


class HalveWordAccuracy(TranslationGoal):
    """The paper's measure (section 3): teacher-forced predictions that match the reference. It sees target edits."""

    def get_search_goal(self) -> Goal:
        """Our searches compare translations, which word accuracy cannot score."""
        return self.goal

    def compute_outputs(self, texts: Sequence[AttackedText]) -> list[float]:
        if Capability.GRADIENTS not in self.victim.capabilities:
            raise InputError("word accuracy needs a Hugging Face translator, not a black box")
        reference = self.clean.references[0]
        requests = [TeacherForcingRequest(t.text, reference, t.attack_attrs.get("target_edits", ())) for t in texts]
        outputs = cast("DifferentiableVictim", self.victim).score_targets(requests)
        return [100 * output.correct_token_count / max(1, len(output.target.ids)) for output in outputs]

    def _get_score(self, model_output: float, attacked_text: AttackedText) -> float:
        return RelativeDropGoal.compare_scores(self.clean_output, model_output).score

    def _is_goal_complete(self, model_output: float, attacked_text: AttackedText) -> bool:
        return RelativeDropGoal.compare_scores(self.clean_output, model_output).succeeded

    def _get_displayed_output(self, raw_output: float) -> str:
        return f"word accuracy {raw_output:.1f}"


def create_goal_function(wrapper: Any, goal: Goal, config: RecipeConfig) -> TranslationGoal:
    """Edits to the decoder input cannot change a translation, so an attack on it is judged by word accuracy."""
    goal_type = TranslationGoal if config.side == "source" else HalveWordAccuracy
    return goal_type(wrapper, goal, query_budget=config.query_budget or float("inf"))
