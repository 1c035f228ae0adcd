"""The interface of constraints."""

from collections.abc import Sequence
from enum import IntEnum

from textattack_nmt.core.records import Edits
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, wrap_result


class Grade(IntEnum):
    REJECTED = 0
    LOOSE = 1  # allowed, but a search that can choose tries it last
    CLOSE = 2


class EditConstraint:
    """Allows everything. A subclass overrides the checks that it needs."""

    def filter_positions(self, context: SentenceContext, positions: Sequence[int]) -> Sequence[int]:
        """Return those of ``positions`` whose words may be edited."""
        return positions

    def grade_replacements(
        self, context: SentenceContext, replacements: Sequence[tuple[int, str]]
    ) -> BatchedTask[list[Grade]]:
        """Grade each ``(position, new_word)``, independently of other edits."""
        return wrap_result([Grade.CLOSE] * len(replacements))

    def check_edit_sets(self, context: SentenceContext, edit_sets: Sequence[Edits]) -> BatchedTask[list[bool]]:
        """Return whether each of ``edit_sets`` is allowed. The last edit of a set is the newest."""
        return wrap_result([True] * len(edit_sets))
