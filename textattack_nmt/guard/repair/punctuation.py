"""Adds the missing final mark and commas of a sentence, and reduces a repeated mark to one."""

from collections.abc import Sequence
from math import inf, log

import regex

from textattack_nmt.core.records import Edit
from textattack_nmt.guard.repair.context_model import Slot
from textattack_nmt.guard.repair.draft import Draft, RepairContext

_REPEATED_MARK = regex.compile(r"(?<=[\w\"”)])([!?])[!?]+|(?<=\w)(\.)\.(?=\s|$)")
_UNPUNCTUATED_END = regex.compile(r"(?r)(?<=[\p{L}\d%]\)?)(?=[\"”]?\Z)")
# A shorter text may be a label or a heading. The index is the number of signs of noise.
MIN_WORD_COUNTS = (20, 12, 3)
MIN_FINAL_MARK_LOG_PROBABILITY = log(0.5)
QUESTION_MARGIN = 1.5


def restore_punctuation(drafts: Sequence[Draft], context: RepairContext) -> None:
    selected, slots = [], []
    for draft in drafts:
        matches = (match for match in _REPEATED_MARK.finditer(draft.text) if not draft.is_locked(*match.span()))
        draft.apply_repairs("punctuation", [Edit(*match.span(), match[0], match[1] or match[2]) for match in matches])
        end = _UNPUNCTUATED_END.search(draft.text)
        if end and _may_be_sentence(draft) and not draft.is_locked(end.start() - 1, end.start()):
            selected.append(draft)
            slots.append(Slot(draft.text, end.start(), end.start(), [".", "?", "!"]))
    for draft, slot, scores in zip(selected, slots, context.model.score_slots(slots), strict=True):
        if draft.is_noisy or max(scores.values(), default=-inf) > MIN_FINAL_MARK_LOG_PROBABILITY:
            mark = "?" if scores.get("?", -inf) > scores.get(".", -inf) + QUESTION_MARGIN else "."
            word = draft.all_words[-1]
            old = draft.text[word.start : slot.end]
            draft.apply_repairs("punctuation", [Edit(word.start, slot.end, old, old + mark)])


def _may_be_sentence(draft: Draft) -> bool:
    is_heading = 2 * sum(word.text[0].isupper() for word in draft.words) > len(draft.words) + 2
    # A fragment, such as a list item, also starts in lower case, and a heading may be in capitals.
    evidence_count = 2 * draft.lacks_case + len(draft.repairs) - draft.was_uppercase
    return not is_heading and len(draft.words) >= MIN_WORD_COUNTS[min(evidence_count, 2)]
