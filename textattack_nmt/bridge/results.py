"""Attack results that can be logged in any script. TextAttack's own crash on letterless and Japanese text."""

import html
from collections.abc import Iterable
from typing import Any

from textattack_nmt.bridge.texts import get_edits
from textattack_nmt.core.records import Edits, Span, escape_control_characters, map_offset

from textattack import Attack, attack_results
from textattack.goal_function_results import TextToTextGoalFunctionResult
from textattack.shared.utils import color_text


def _escape_text(text: str, method: str | None) -> str:
    return html.escape(text) if method == "html" else escape_control_characters(text) if method == "ansi" else text


def _highlight_spans(text: str, spans: Iterable[Span], color: str, method: str | None) -> str:
    pieces, cursor = [], 0
    for start, end in spans:
        pieces += [
            _escape_text(text[cursor:start], method),
            color_text(_escape_text(text[start:end], method), color, method),
        ]
        cursor = end
    return "".join(pieces) + _escape_text(text[cursor:], method)


class TranslationResult(TextToTextGoalFunctionResult):
    def get_colored_output(self, color_method: str | None = None) -> str:
        return _escape_text(str(self.output), color_method)


class _EditResultMixin:
    original_result: Any
    perturbed_result: Any

    @property
    def edits(self) -> Edits:
        """As ``nmt-attack run`` reports them; under a stock search, the words that differ."""
        before, after = self.original_result.attacked_text, self.perturbed_result.attacked_text
        return get_edits(before, after)

    def original_text(self, color_method: str | None = None) -> str:
        return _escape_text(self.original_result.attacked_text.text, color_method)

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        before, after, edits = (
            self.original_result.attacked_text.text,
            self.perturbed_result.attacked_text.text,
            self.edits,
        )
        starts = [map_offset(edit.start, edits[:i]) for i, edit in enumerate(edits)]
        return (
            _highlight_spans(before, ((edit.start, edit.end) for edit in edits), "red", color_method),
            _highlight_spans(
                after,
                ((start, start + len(edit.new)) for start, edit in zip(starts, edits, strict=True)),
                "blue",
                color_method,
            ),
        )


# TextAttack's loggers report a result by its class name, so the names stay.
class SuccessfulAttackResult(_EditResultMixin, attack_results.SuccessfulAttackResult):
    pass


class FailedAttackResult(_EditResultMixin, attack_results.FailedAttackResult):
    pass


class SkippedAttackResult(_EditResultMixin, attack_results.SkippedAttackResult):
    pass


class MaximizedAttackResult(_EditResultMixin, attack_results.MaximizedAttackResult):
    pass


RESULT_TYPES = {
    result_type.__name__: result_type
    for result_type in (SuccessfulAttackResult, FailedAttackResult, SkippedAttackResult, MaximizedAttackResult)
}


class TranslationAttack(Attack):
    """A ``textattack.Attack`` whose results have ``edits`` and log safely. Use it to mix ours with stock parts."""

    def attack(self, example: Any, ground_truth_output: Any) -> Any:
        result = super().attack(example, ground_truth_output)
        result_type = RESULT_TYPES[type(result).__name__]
        if result_type is SkippedAttackResult:
            return result_type(result.original_result)
        return result_type(result.original_result, result.perturbed_result)
