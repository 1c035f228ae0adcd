"""TextAttack transformations, constraints and goal functions as components of our engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textattack_nmt.bridge.texts import apply_text_edits, find_word_indices, get_word_spans
from textattack_nmt.core.records import AttackExample, Edit, Edits, map_offset
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.goals import GoalResult
from textattack_nmt.engine.scheduler import BatchedTask, wrap_result

from textattack.shared import AttackedText


def overrides_any(adapter: object, base: type, *method_names: str) -> bool:
    """Return whether the class of ``adapter`` overrides any of ``base``'s ``method_names``."""
    return any(getattr(type(adapter), name) is not getattr(base, name) for name in method_names)


@dataclass(frozen=True)
class StockCandidateGenerator(WordCandidateGenerator):
    """Keeps those results of ``transformation`` that change only the requested word."""

    transformation: Any
    swaps_words: bool = False

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        text, word = AttackedText(context.text), context.words[position]
        prefix, suffix = context.text[: word.start], context.text[word.end :]
        deletions = {prefix.removesuffix(" ") + suffix, prefix + suffix.removeprefix(" ")}
        indices = find_word_indices(get_word_spans(text), word.start, word.end)
        replacements = {
            "" if new in deletions else new[len(prefix) : len(new) - len(suffix)]
            for new in (result.text for result in self.transformation(text, indices_to_modify=indices))
            if new in deletions or (new.startswith(prefix) and new[len(prefix) :].endswith(suffix))
        }
        return sorted(replacements - {word.text})


@dataclass(frozen=True)
class StockConstraints(EditConstraint):
    transformation: Any
    pre_transformation_constraints: Sequence[Any]
    constraints: Sequence[Any]

    def filter_positions(self, context: SentenceContext, positions: Sequence[int]) -> Sequence[int]:
        text, words = AttackedText(context.text), context.words
        return [i for i in positions if self._is_modifiable(text, words[i].start, words[i].end)]

    def check_edit_sets(self, context: SentenceContext, edit_sets: Sequence[Edits]) -> BatchedTask[list[bool]]:
        original = AttackedText(context.text)
        return wrap_result([self._allows_edit(original, edits[:-1], edits[-1]) for edits in edit_sets])

    def _is_modifiable(self, text: AttackedText, start: int, end: int) -> bool:
        indices = find_word_indices(get_word_spans(text), start, end)
        return all(
            indices and indices <= constraint(text, self.transformation)
            for constraint in self.pre_transformation_constraints
        )

    def _allows_edit(self, original: AttackedText, earlier_edits: Edits, edit: Edit) -> bool:
        current = apply_text_edits(original, earlier_edits, self.transformation)
        start = map_offset(edit.start, earlier_edits)
        shifted_edit = Edit(start, start + len(edit.old), edit.old, edit.new)
        if not self._is_modifiable(current, shifted_edit.start, shifted_edit.end):
            return False
        result = apply_text_edits(current, (shifted_edit,), self.transformation)
        return all(c.call_many([result], original if c.compare_against_original else current) for c in self.constraints)


@dataclass(frozen=True)
class StockGoal:
    """Scores with the hooks of ``goal_function``, which TextAttack has initialised for the current sentence."""

    goal_function: Any

    def evaluate_examples(self, examples: Sequence[AttackExample]) -> list[GoalResult]:
        function = self.goal_function
        return [
            GoalResult(float(function._get_score(output, text)), bool(function._is_goal_complete(output, text)))
            for output, text in (
                (example.translation, AttackedText(example.adversarial_source)) for example in examples
            )
        ]
