"""A new translation error as a TextAttack goal function."""

from collections.abc import Sequence
from typing import Any

from textattack_nmt.core.config.detection import CRITICAL_TYPES, ERROR_TYPES
from textattack_nmt.core.errors import InputError
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.engine.goals import NewErrorGoal
from textattack_nmt.goal_functions.base import TranslationGoal


class FindNewError(TranslationGoal):
    """Succeeds on an error of one of ``error_types`` that the clean translation does not have.

    ``detectors`` replaces the default suite, for example with one that has a glossary.
    """

    def __init__(
        self,
        model_wrapper: Any,
        error_types: Sequence[str] = CRITICAL_TYPES,
        *,
        detectors: DetectorSuite | None = None,
        **options: Any,
    ) -> None:
        error_types = (error_types,) if isinstance(error_types, str) else tuple(error_types)
        if unknown_types := set(error_types) - {*ERROR_TYPES, *(detectors.error_types if detectors else ())}:
            raise InputError(f"error_types must be among {', '.join(ERROR_TYPES)}; got {', '.join(unknown_types)}")
        super().__init__(model_wrapper, NewErrorGoal(error_types, detectors), **options)
