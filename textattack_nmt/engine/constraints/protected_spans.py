"""Keeps edits out of placeholders, markup, URLs and numbers, and keeps word swaps off names and negation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textattack_nmt.core.records import Edits
from textattack_nmt.engine.constraints.base import EditConstraint, Grade
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, wrap_result
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.text.protection import Protection


@dataclass(frozen=True)
class ProtectedSpanConstraint(EditConstraint):
    """Edits must leave the spans of ``protection`` intact, and neither replace nor introduce its kinds of word.

    A replacement may be a name, since capitalisation cannot identify one outside its sentence.
    """

    protection: Protection

    def filter_positions(self, context: SentenceContext, positions: Sequence[int]) -> Sequence[int]:
        words = context.words
        for start, end, _ in self.protection.find_spans(context.text):
            positions = [i for i in positions if words[i].end <= start or end <= words[i].start]
        if "name" in self.protection.word_kinds:
            positions = [
                i for i in positions if not context.profile.is_name(words[i].text, context.text, words[i].start)
            ]
        if self.protection.word_kinds:
            positions = [i for i in positions if not self._is_protected_word(words[i].text, context.profile)]
        return positions

    def grade_replacements(
        self, context: SentenceContext, replacements: Sequence[tuple[int, str]]
    ) -> BatchedTask[list[Grade]]:
        if not self.protection.word_kinds:
            return super().grade_replacements(context, replacements)
        are_protected = (self._is_protected_word(word, context.profile) for _, word in replacements)
        return wrap_result([Grade.REJECTED if is_protected else Grade.CLOSE for is_protected in are_protected])

    def check_edit_sets(self, context: SentenceContext, edit_sets: Sequence[Edits]) -> BatchedTask[list[bool]]:
        spans = self.protection.find_spans(context.text)
        return wrap_result([self.protection.allows_edits(context.text, edits, spans) for edits in edit_sets])

    def _is_protected_word(self, word: str, profile: LanguageProfile) -> bool:
        kinds = self.protection.word_kinds
        return ("negation" in kinds and profile.is_negation(word)) or ("number" in kinds and profile.is_number(word))


def create_protection(values: Sequence[str], *, word_swaps: bool) -> list[EditConstraint]:
    """Build the constraint for the ``--protect`` ``values``, or none if they protect nothing."""
    protection = Protection.from_values(values)
    if not word_swaps:
        protection = replace(protection, word_kinds=())
    is_empty = not (protection.span_kinds or protection.patterns or protection.word_kinds)
    return [] if is_empty else [ProtectedSpanConstraint(protection)]
