"""Which errors of an attacked translation the clean translation does not have."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from rapidfuzz import fuzz

from textattack_nmt.core.records import Detection, Span, TranslationExample

MIN_SCORE_INCREASE = 0.2
# For translations of the same source whose character similarity is at least NEAR_DUPLICATE_SIMILARITY percent.
MIN_NEAR_DUPLICATE_INCREASE = 0.4
NEAR_DUPLICATE_SIMILARITY = 90


def find_new_errors(
    clean_example: TranslationExample,
    clean_detections: Mapping[str, Detection],
    attacked_example: TranslationExample,
    attacked_detections: Mapping[str, Detection],
    graded_types: Collection[str],
) -> list[Detection]:
    """Return the errors in ``attacked_detections`` that the clean translation does not have, worst first.

    The score of one of ``graded_types`` must also rise clearly.
    """
    is_near_duplicate = (
        clean_example.source == attacked_example.source
        and fuzz.ratio(clean_example.translation, attacked_example.translation) >= NEAR_DUPLICATE_SIMILARITY
    )
    min_increase = MIN_NEAR_DUPLICATE_INCREASE if is_near_duplicate else MIN_SCORE_INCREASE
    new_errors = []
    for error_type, attacked in attacked_detections.items():
        if not attacked.is_error:
            continue
        clean = clean_detections.get(error_type)
        if attacked.is_new is not None:
            new_errors += [attacked] * attacked.is_new
        elif clean is None:
            new_errors.append(attacked)
        elif not clean.is_error:
            if error_type not in graded_types or attacked.score - clean.score >= min_increase:
                new_errors.append(attacked)
        elif error := _find_new_item(clean, attacked, attacked_example):
            new_errors.append(error)
    return sorted(new_errors, key=lambda error: -error.score)


def _find_new_item(clean: Detection, attacked: Detection, example: TranslationExample) -> Detection | None:
    """Return ``attacked`` with its span on an item that ``clean`` does not have, or None if there is no such item.

    A source item that both translations get wrong, each in its own way, is one error.
    """
    if items := [item for item in attacked.missing if item not in clean.missing]:
        if items[0] == attacked.missing[0]:
            return attacked
        return replace(attacked, source_span=_find_item(items[0], example.source), target_span=None)
    items = [item for item in attacked.added if item not in clean.added]
    if items and len({*attacked.added}) > max(len({*clean.added}), len({*clean.missing})):
        return replace(attacked, source_span=None, target_span=_find_item(items[-1], example.translation))
    return None


def _find_item(item: str, text: str) -> Span | None:
    """Prefer an occurrence that is no part of a longer word or number."""
    match = re.search(rf"(?<!\w){re.escape(item)}(?!\w)", text) or re.search(re.escape(item), text)
    return match.span() if match else None
