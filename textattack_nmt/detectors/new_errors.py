"""Which errors of an attacked translation the clean translation does not have."""

from collections.abc import Mapping
from dataclasses import replace

from rapidfuzz import fuzz

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.messages import parse_quoted_items

# Types whose message quotes each wrong item. Two errors of such a type can differ.
ITEMIZED_TYPES = frozenset({"number", "placeholder", "name", "glossary", "leaked_noise"})
# Types with a continuous score, which can cross its threshold without a change in meaning.
CONTINUOUS_TYPES = frozenset({"name", "negation", "omission", "hallucination", "repetition", "untranslated"})
MIN_SCORE_INCREASE = 0.2
# For translations of the same source whose character similarity is at least NEAR_DUPLICATE_SIMILARITY percent.
MIN_NEAR_DUPLICATE_INCREASE = 0.4
NEAR_DUPLICATE_SIMILARITY = 90


def find_new_errors(
    clean_example: TranslationExample,
    clean_detections: Mapping[str, Detection],
    attacked_example: TranslationExample,
    attacked_detections: Mapping[str, Detection],
) -> list[Detection]:
    """Return the errors in ``attacked_detections`` that the clean translation does not have, worst first."""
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
        if clean is None:
            new_errors.append(attacked)
        elif not clean.is_error:
            if error_type not in CONTINUOUS_TYPES or attacked.score - clean.score >= min_increase:
                new_errors.append(attacked)
        elif error_type in ITEMIZED_TYPES and (
            error := _find_new_item(clean_example, clean, attacked_example, attacked)
        ):
            new_errors.append(error)
    return sorted(new_errors, key=lambda error: -error.score)


def _find_new_item(
    clean_example: TranslationExample, clean: Detection, attacked_example: TranslationExample, attacked: Detection
) -> Detection | None:
    """Return ``attacked`` with its span on an item that ``clean`` does not quote, or None if there is no such item.

    A source item that both translations get wrong, each in its own way, is one error.
    """
    clean_missing, clean_added = _split_items(clean, clean_example.source)
    missing, added = _split_items(attacked, attacked_example.source)
    if new_items := [item for item in missing if item not in clean_missing]:
        start = attacked_example.source.index(new_items[0])
        span = (start, start + len(new_items[0]))
        return attacked if span == attacked.source_span else replace(attacked, source_span=span, target_span=None)
    new_items = [item for item in added if item not in clean_added and item in attacked_example.translation]
    if new_items and len(added) > max(len(clean_added), len(clean_missing)):
        start = attacked_example.translation.index(new_items[-1])
        return replace(attacked, source_span=None, target_span=(start, start + len(new_items[-1])))
    return None


def _split_items(detection: Detection, source: str) -> tuple[list[str], list[str]]:
    """Split the items that ``detection`` quotes into those that ``source`` contains and the others."""
    items = parse_quoted_items(detection.message)
    return [item for item in items if item in source], [item for item in items if item not in source]
