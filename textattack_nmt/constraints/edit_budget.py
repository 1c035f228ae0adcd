"""The edit budget of our recipes, counted in our words."""

from textattack_nmt.bridge.texts import get_edits
from textattack_nmt.engine.attack import compute_edit_budget
from textattack_nmt.text.segmentation import find_words

from textattack.constraints import Constraint
from textattack.shared import AttackedText


class EditBudget(Constraint):
    """At most ``max(1, round(rate * words))`` words, and at most ``max_edits``, differ from the original."""

    def __init__(self, rate: float, language: str | None = None, max_edits: int | None = None) -> None:
        super().__init__(compare_against_original=True)
        self.rate, self.language, self.max_edits = rate, language, max_edits

    def compute_budget(self, text: str) -> int:
        return compute_edit_budget(self.rate, len(find_words(text, self.language)), self.max_edits)

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return len(get_edits(reference_text, transformed_text, self.language)) <= self.compute_budget(
            reference_text.text
        )

    def extra_repr_keys(self) -> list[str]:
        return ["rate"]
