"""Whether a quantity has a counterpart in the other text."""

import math
import re
from functools import lru_cache
from itertools import product

from anyascii import anyascii

from textattack_nmt.detectors.rules.quantities.extraction import Quantity
from textattack_nmt.detectors.tokens import CACHE_SIZE, lowercase_text, split_tokens
from textattack_nmt.languages.measures import is_converted_value
from textattack_nmt.languages.numbers import get_spellings
from textattack_nmt.languages.profile import get_profile

MAX_SPELLED_VALUE = 10**7
_GROUPED_NUMERAL = re.compile(r"\d+[.,]\d{3}(?!\d)")
_DECADE_SUFFIX = re.compile(r"['’]?s\b|er|年代|-[ехx]")


def has_counterpart(
    quantity: Quantity, text: str, others: list[Quantity], other_text: str, language: str | None
) -> bool:
    """Whether ``quantity`` of ``text`` is among ``others``, the quantities of ``other_text`` in ``language``."""
    if quantity.kind != "number":
        return _has_calendar_name(quantity, text, others, other_text, language)
    others = [other for other in others if other.kind != "weekday"]
    if any(_is_equal(quantity, other) or is_conversion(quantity, other) for other in others):
        return True
    if quantity.total and any(_is_equal(quantity.total, o) or is_conversion(quantity.total, o) for o in others):
        return True
    # A numeral that is copied in the source's format is understood, unless it is a measurement.
    numeral = text[quantity.start : quantity.end]
    copies = [
        other for other in others if other_text[other.start : other.end] == numeral and other.parts + other.values
    ]
    if _GROUPED_NUMERAL.match(numeral) and any(not (quantity.is_measure() and o.is_measure()) for o in copies):
        return True
    # A decimal is not its digits in another order.
    is_swapped = quantity.values and any(other.values and other.parts == quantity.parts[::-1] for other in others)
    if quantity.parts and not _is_round_number(quantity) and not is_swapped:
        parts = [part for part in quantity.parts if part]
        if all(
            _has_value(part, quantity, others) or _is_abbreviated_year(part, quantity, text, others, other_text)
            for part in parts
        ):
            return True
    return any(
        _has_value(value, quantity, others)
        or _is_abbreviated_year(value, quantity, text, others, other_text)
        or _is_spelled_in(value, other_text, language)
        for value in quantity.values
    )


def find_equal_quantities(quantity: Quantity, others: list[Quantity]) -> list[Quantity]:
    return [other for other in others if other.kind == "number" and _is_equal(quantity, other)]


def _is_round_number(quantity: Quantity) -> bool:
    """True for 5,000, whose first group is no counterpart of 5, and false for the time 5.00."""
    return bool(quantity.parts) and not any(quantity.parts[1:]) and max(quantity.values, default=0) >= 1000


def _is_equal(quantity: Quantity, other: Quantity) -> bool:
    return any(math.isclose(value, reading, rel_tol=1e-14) for value in quantity.values for reading in other.values)


def is_conversion(quantity: Quantity, other: Quantity) -> bool:
    """Whether the two are one amount in different units. Signs are compared separately."""
    for unit in quantity.unit.units:
        # Two currencies have no fixed rate.
        other_units = [other_unit for other_unit in other.unit.units if unit.factor or other_unit.factor]
        signs = (1, -1) if unit.dimension == "temperature" else (1,)
        for other_unit, value, reading in product(other_units, quantity.values, other.values):
            if other_unit != unit and any(
                is_converted_value(sign * value, unit, other_sign * reading, other_unit)
                for sign, other_sign in product(signs, signs)
                if (sign * quantity.sign >= 0 and other_sign * other.sign >= 0) or len(signs) == 1
            ):
                return True
    return False


def _has_value(value: float, quantity: Quantity, others: list[Quantity]) -> bool:
    """Whether ``value`` is a reading or a part of one of ``others``, on either the 12-hour or the 24-hour clock."""
    for other in others:
        readings = other.values if _is_round_number(other) else other.values + other.parts
        if value in readings:
            return True
        is_time = (quantity.is_time or other.is_time) and not (quantity.is_measure() or other.is_measure())
        if is_time and value <= 24 and (value + 12 in readings or value - 12 in readings):
            return True
    return False


def _is_abbreviated_year(value: float, quantity: Quantity, text: str, others: list[Quantity], other_text: str) -> bool:
    """Whether ``value`` and a counterpart are one year or decade, such as 1970s and 20世纪70年代."""
    for other in others:
        if quantity.is_measure() and other.is_measure():
            continue
        for reading in other.values or other.parts:
            short, year = sorted((value, reading))
            if 1000 <= year <= 2100 and short < 100:
                is_decade = _DECADE_SUFFIX.match(text, quantity.end) or _DECADE_SUFFIX.match(other_text, other.end)
                if short == year % 100 or (short == year // 100 + 1 and (is_decade or year % 100 == 0)):
                    return True
    return False


def _is_spelled_in(value: float, text: str, language: str | None) -> bool:
    """Whether a word of ``text`` spells ``value``, possibly inflected or in a compound such as "dreijährig"."""
    if get_profile(language).has_han_numerals or not float(value).is_integer() or value > MAX_SPELLED_VALUE:
        return False
    return _compile_stems(int(value), language).search(_fold_text(text)) is not None


@lru_cache(4096)
def _compile_stems(value: int, language: str | None) -> re.Pattern[str]:
    spellings = {_fold_text(spelling).strip() for spelling in get_spellings(value, language)}
    spellings |= {spelling.removeprefix("ein") for spelling in spellings if value >= 100}
    stems = {spelling[:-1] if len(spelling) > 4 else spelling for spelling in spellings if spelling}
    # A short stem starts too many other words. "sechzehn" and "sixty" do not spell 6.
    patterns = [re.escape(stem) + (r"[a-z]?\b" if len(stem) < 4 else "") for stem in stems]
    return re.compile(rf" (?:{'|'.join(patterns) or '$^'})(?!.?(?:zehn|zig|ssig|teen|ty|und[a-z]+ig|hundert|tausend))")


@lru_cache(CACHE_SIZE)
def _fold_text(text: str) -> str:
    return " " + anyascii(" ".join(split_tokens(text))).lower()


def _has_calendar_name(
    quantity: Quantity, text: str, others: list[Quantity], other_text: str, language: str | None
) -> bool:
    [index] = quantity.values
    # A month may be written as a number, but in "5 May" the 5 is the day.
    is_day = re.search(rf"(?<!\d)0?{index}(?!\d)", text) is not None
    kinds = ("month", "number") if quantity.kind == "month" and not is_day else (quantity.kind,)
    if any(other.kind in kinds and index in other.values + other.parts for other in others):
        return True
    names = [text[quantity.start : quantity.end]]
    if locale := get_profile(language).locale:
        widths = (locale.months if quantity.kind == "month" else locale.days)["format"]
        names += [widths["wide"][index], widths["abbreviated"][index].rstrip(".")]
    other_text = lowercase_text(other_text)
    return any(
        lowercase_text(name[: max(4, len(name) - 2)]) in other_text
        for name in names
        if len(name) > 2 or not name.isascii()
    )
