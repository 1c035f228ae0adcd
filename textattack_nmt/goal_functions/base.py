"""Any engine goal as a TextAttack goal function."""

from collections.abc import Iterable, Sequence
from typing import Any

from textattack_nmt.bridge.dataset import create_pair
from textattack_nmt.bridge.model_wrappers import as_wrapper
from textattack_nmt.bridge.results import TranslationResult
from textattack_nmt.bridge.stock_components import StockGoal, overrides_any
from textattack_nmt.bridge.texts import get_edits
from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import AttackExample, TranslationExample
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.component import Environment, load_resources
from textattack_nmt.engine.goals import Goal, GoalResult, RelativeDropGoal
from textattack_nmt.metrics.examples import create_attack_example
from textattack_nmt.metrics.ngram import Bleu

from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.goal_functions import TextToTextGoalFunction
from textattack.shared import AttackedText, validators


class TranslationGoal(TextToTextGoalFunction):
    """Holds ``goal``, which our searches also use. A stock ``model_wrapper`` needs ``src_lang`` and ``tgt_lang``.

    A subclass may override ``_get_score`` and ``_is_goal_complete``, as for any TextAttack goal function.
    """

    def __init__(
        self,
        model_wrapper: Any,
        goal: Goal | None = None,
        *,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        **options: Any,
    ) -> None:
        wrapper = as_wrapper(model_wrapper, VictimConfig(src_lang=src_lang, tgt_lang=tgt_lang))
        # TextAttack warns about each goal and model class that this table does not list.
        validators.MODELS_BY_GOAL_FUNCTION[type(self)] = [".*"]
        # The victim caches translations itself, and TextAttack's cache goes stale after a skip.
        super().__init__(wrapper, use_cache=False, **options)
        self.victim = wrapper.victim
        self.goal = goal or self.create_default_goal()
        load_resources(Environment(self.victim, self.victim.languages.source), self.goal)

    def create_default_goal(self) -> Goal:
        return RelativeDropGoal(Bleu(self.victim.languages.target))

    def get_search_goal(self) -> Goal:
        """Return the goal that our searches optimise, which calls a subclass's overrides if it has any."""
        return StockGoal(self) if overrides_any(self, TranslationGoal, "_get_score", "_is_goal_complete") else self.goal

    def init_attack_example(self, attacked_text: AttackedText, ground_truth_output: Any) -> tuple[Any, bool]:
        pair = create_pair(attacked_text.text, ground_truth_output)
        self.initial_attacked_text, self.ground_truth_output = attacked_text, ground_truth_output
        self.results: dict[AttackExample, GoalResult] = {}
        is_white_box = Capability.GRADIENTS in self.victim.capabilities
        [self.skip_reason] = self.victim.get_skip_reasons([pair], teacher_forcing=is_white_box)
        if self.skip_reason:
            self.num_queries, status = 0, GoalFunctionResultStatus.SKIPPED
            return TranslationResult(attacked_text, "", "", status, 0.0, 0, ground_truth_output), False
        [translation] = self.victim.translate_batch([pair.source])
        references = pair.usable_references or (translation.text,)
        self.clean = TranslationExample(pair.source, translation.text, references, translation.is_truncated)
        [self.clean_output] = self.compute_outputs([attacked_text])
        return super().init_attack_example(attacked_text, ground_truth_output)

    def compute_outputs(self, texts: Sequence[AttackedText]) -> list[Any]:
        outputs = self.model([text.text for text in texts])
        if self.get_search_goal() is self.goal:
            self.evaluate_texts(texts)  # In one batch, since TextAttack then asks for one score at a time.
        return outputs

    def evaluate_texts(self, texts: Iterable[AttackedText]) -> list[GoalResult]:
        examples = [self._create_example(text) for text in texts]
        results = get_or_compute(self.results, examples, self.goal.evaluate_examples)
        return [results[example] for example in examples]

    def _create_example(self, text: AttackedText) -> AttackExample:
        text = text if self.victim.compute_length_ratios([text.text])[0] <= 1 else self.initial_attacked_text
        language = self.victim.languages.source
        word_swaps = getattr(text.attack_attrs.get("last_transformation"), "swaps_words", False)
        edits = get_edits(self.initial_attacked_text, text, language)
        [translation] = self.victim.translate_batch([text.text])
        return create_attack_example(self.clean, edits, translation, language, word_swaps=word_swaps)

    def _call_model(self, attacked_text_list: Sequence[AttackedText]) -> list[Any]:
        """A candidate that exceeds the victim's input limit gets the clean output, and so counts as no damage."""
        ratios = self.victim.compute_length_ratios([text.text for text in attacked_text_list])
        needs_query = [
            text is not self.initial_attacked_text and ratio <= 1
            for text, ratio in zip(attacked_text_list, ratios, strict=True)
        ]
        texts = [text for text, is_needed in zip(attacked_text_list, needs_query, strict=True) if is_needed]
        outputs = iter(self.compute_outputs(texts))
        return [next(outputs) if is_needed else self.clean_output for is_needed in needs_query]

    def _get_score(self, model_output: Any, attacked_text: AttackedText) -> float:
        return self.evaluate_texts([attacked_text])[0].score

    def _is_goal_complete(self, model_output: Any, attacked_text: AttackedText) -> bool:
        return self.evaluate_texts([attacked_text])[0].succeeded

    def _should_skip(self, model_output: Any, attacked_text: AttackedText) -> bool:
        return not any(map(str.isalnum, attacked_text.text))

    def _get_goal_status(self, model_output: Any, attacked_text: AttackedText, check_skip: bool = False) -> int:
        """TextAttack reports every maximised attack as a success, so only a completed goal gets that status."""
        status = super()._get_goal_status(model_output, attacked_text, check_skip)
        if status == GoalFunctionResultStatus.MAXIMIZING and not self._is_goal_complete(model_output, attacked_text):
            return GoalFunctionResultStatus.SEARCHING
        return status

    def _goal_function_result_type(self) -> type:
        return TranslationResult
