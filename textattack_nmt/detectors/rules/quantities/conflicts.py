"""Quantities that have the same digits in both texts, but another unit or sign."""

from collections.abc import Iterator

from textattack_nmt.core.records import LanguagePair, Span, TranslationExample
from textattack_nmt.detectors.rules.quantities.extraction import Quantity
from textattack_nmt.detectors.rules.quantities.matching import find_equal_quantities, is_conversion
from textattack_nmt.detectors.rules.quantities.signs import states_decrease
from textattack_nmt.detectors.rules.quantities.units import UnitMatch


def find_conflicts(
    example: TranslationExample, languages: LanguagePair, sources: list[Quantity], targets: list[Quantity]
) -> Iterator[tuple[Span, Span]]:
    """Yield the spans of a source quantity and of its counterpart, if every counterpart conflicts with it."""
    for source in sources:
        equal = find_equal_quantities(source, targets) if source.kind == "number" else []
        if not source.certainty:  # A bare "million" may be implied, so it takes no counterpart of another quantity.
            equal = [target for target in equal if _has_no_source(target, sources, example, languages)]
        if not equal or not all(_has_conflict(source, target, example, languages) for target in equal):
            # "5 mg and 5 mg" as "5 mg and 5 g" has a counterpart that agrees, and one that has no source.
            equal = [target for target in equal if target.unit.is_certain and source.unit.is_certain]
            equal = [target for target in equal if _has_no_source(target, sources, example, languages)]
            if not equal or len(find_equal_quantities(source, sources)) < 2:
                continue
        if not any(is_conversion(source, target) for target in targets):
            yield _get_span(source, example.source), _get_span(equal[0], example.translation)


def _has_no_source(
    target: Quantity, sources: list[Quantity], example: TranslationExample, languages: LanguagePair
) -> bool:
    return all(_has_conflict(source, target, example, languages) for source in find_equal_quantities(target, sources))


def _has_conflict(source: Quantity, target: Quantity, example: TranslationExample, languages: LanguagePair) -> bool:
    if _has_other_unit(source.unit, target.unit) or _has_other_unit(source.rate_unit, target.rate_unit):
        return True
    is_word = (source.is_spelled and not source.unit.units) or (target.is_spelled and not target.unit.units)
    if source.sign * target.sign >= 0 or not any(source.values) or is_word:
        return False
    if source.unit.has_dimension("temperature") or target.unit.has_dimension("temperature"):
        return True
    # "-5%" is "a fall of 5%", but "fell to -5" is not "fell to 5".
    has_decrease = (
        states_decrease(example.source, languages.source_tag),
        states_decrease(example.translation, languages.target_tag),
    )
    return has_decrease != (source.sign > 0, target.sign > 0)


def _has_other_unit(first: UnitMatch, second: UnitMatch) -> bool:
    """A unit that can be an ordinary word conflicts only with one of its dimension."""
    if not first.units or not second.units or not first.units.isdisjoint(second.units):
        return False
    return (first.is_certain and second.is_certain) or any(second.has_dimension(unit.dimension) for unit in first.units)


def _get_span(quantity: Quantity, text: str) -> Span:
    """Return the span of ``quantity`` with its minus sign and units."""
    start, end = (quantity.unit.start, quantity.unit.end) if quantity.unit.units else (quantity.start, quantity.end)
    has_minus_sign = quantity.sign < 0 and start > 0 and text[start - 1] in "-−–－"
    return start - has_minus_sign, max(end, quantity.rate_unit.end)
