"""Converts between our character spans and TextAttack's word indices, since the two split words differently."""

from typing import Any

import numpy as np

from textattack_nmt.core.records import Edits, Span, apply_edits, map_offset
from textattack_nmt.text.differences import compute_edits

from textattack.shared import AttackedText


def get_edits(original: AttackedText, attacked: AttackedText, language: str | None = None) -> Edits:
    """Return the edits that our search recorded on ``attacked``, or else the words that differ."""
    return attacked.attack_attrs.get("edits") or compute_edits(original.text, attacked.text, language)


def get_word_spans(text: AttackedText) -> list[Span]:
    spans, cursor = [], 0
    for word in text.words:
        start = text.text.index(word, cursor)
        cursor = start + len(word)
        spans.append((start, cursor))
    return spans


def find_word_indices(spans: list[Span], start: int, end: int) -> set[int]:
    """Return the indices of the ``spans`` that overlap ``start`` to ``end``."""
    return {index for index, (first, last) in enumerate(spans) if first < end and start < last}


def apply_text_edits(text: AttackedText, edits: Edits, transformation: Any = None) -> AttackedText:
    """Return the edited ``text``, with the attributes that stock constraints and searches read."""
    result = AttackedText(apply_edits(text.text, edits))
    spans = get_word_spans(result)
    new_indices = [
        min(find_word_indices(spans, map_offset(start, edits), map_offset(end, edits)), default=-1)
        for start, end in get_word_spans(text)
    ]
    changed = {
        i
        for edit in edits
        for i in find_word_indices(spans, map_offset(edit.start, edits), map_offset(edit.end, edits))
    }
    attributes = text.attack_attrs
    result.attack_attrs.update(
        previous_attacked_text=text,
        last_transformation=transformation,
        newly_modified_indices=changed,
        modified_indices=({new_indices[i] for i in attributes["modified_indices"] if i < len(new_indices)} - {-1})
        | changed,
        original_index_map=np.array(
            [new_indices[i] if 0 <= i < len(new_indices) else -1 for i in attributes["original_index_map"]], int
        ),
    )
    return result
