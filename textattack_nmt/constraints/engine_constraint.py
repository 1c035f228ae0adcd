"""Any engine constraint as a TextAttack constraint."""

from collections.abc import Sequence
from typing import Any

from textattack_nmt.bridge.model_wrappers import TranslatorWrapper
from textattack_nmt.bridge.stock_components import overrides_any
from textattack_nmt.bridge.texts import get_edits
from textattack_nmt.core.config.attack import SemanticConfig
from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.records import Edits
from textattack_nmt.engine.component import Environment, load_resources
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.constraints.semantic import SemanticConstraint
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, run_tasks
from textattack_nmt.text.segmentation import find_words

from textattack.constraints import Constraint
from textattack.shared import AttackedText


class EngineConstraint(Constraint):
    """Holds ``constraint``, which our searches use directly unless a subclass overrides a check."""

    def __init__(self, model_wrapper: TranslatorWrapper, constraint: EditConstraint) -> None:
        super().__init__(compare_against_original=True)
        self.victim, self.constraint = model_wrapper.victim, constraint
        load_resources(Environment(self.victim, self.victim.languages.source), constraint)

    def get_search_constraint(self) -> EditConstraint | None:
        methods = ("_check_constraint", "_check_constraint_many")
        return None if overrides_any(self, EngineConstraint, *methods) else self.constraint

    def _check_constraint_many(
        self, transformed_texts: Sequence[AttackedText], reference_text: AttackedText
    ) -> list[AttackedText]:
        if overrides_any(self, EngineConstraint, "_check_constraint"):
            return super()._check_constraint_many(transformed_texts, reference_text)
        verdicts = self._check_texts(transformed_texts, reference_text)
        return [text for text, is_allowed in zip(transformed_texts, verdicts, strict=True) if is_allowed]

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return self._check_texts([transformed_text], reference_text)[0]

    def _check_texts(self, texts: Sequence[AttackedText], original: AttackedText) -> list[bool]:
        language = self.victim.languages.source
        context = SentenceContext(original.text, find_words(original.text, language), "", language, self.victim)
        positions = self.constraint.filter_positions(context, range(len(context.words)))
        positions_by_start = {context.words[position].start: position for position in positions}

        def check_edits(edits: Edits) -> BatchedTask[bool]:
            if not all(edit.start in positions_by_start for edit in edits):
                return False
            replacements = [(positions_by_start[edit.start], edit.new) for edit in edits]
            grades = yield from self.constraint.grade_replacements(context, replacements)
            return all(grades) and all((yield from self.constraint.check_edit_sets(context, [edits])))

        return run_tasks([check_edits(get_edits(original, text, language)) for text in texts])


class KeepMeaning(EngineConstraint):
    """``cascade``'s checks of an LM swap. Keywords are ``lm`` and the fields of ``SemanticConfig``."""

    def __init__(self, model_wrapper: TranslatorWrapper, *, lm: str | None = None, **options: Any) -> None:
        [config] = parse_configs(options, SemanticConfig)
        super().__init__(model_wrapper, SemanticConstraint(config, lm))
        self.min_similarity = config.min_similarity

    def extra_repr_keys(self) -> list[str]:
        return ["min_similarity"]
