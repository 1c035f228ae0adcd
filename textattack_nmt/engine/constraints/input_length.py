"""Keeps an edited source within the victim's input limit, since edits can add subwords."""

from collections.abc import Sequence

from textattack_nmt.core.records import Edits, apply_edits
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, call_batched


class MaxInputLengthConstraint(EditConstraint):
    def check_edit_sets(self, context: SentenceContext, edit_sets: Sequence[Edits]) -> BatchedTask[list[bool]]:
        victim = context.victim
        assert victim
        texts = [apply_edits(context.text, edits) for edits in edit_sets]
        # A subword has at least one byte, and the start of the text may add one subword.
        if all(len(text.encode()) + 1 < victim.max_source_tokens for text in texts):
            return [True] * len(texts)
        token_counts = yield from call_batched(victim.count_tokens, texts)
        return [token_count <= victim.max_source_tokens for token_count in token_counts]
