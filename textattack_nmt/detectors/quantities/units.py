"""The units that can follow a number, and conversions between them."""

import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from babel.units import UnknownUnitError, format_unit

from textattack_nmt.detectors.quantities.vocabulary import load_locale
from textattack_nmt.detectors.tokens import UNSPACED_LANGUAGES, lowercase_text


class Unit(NamedTuple):
    """A value in this unit is ``value * factor + offset`` in the dimension's base unit. Currencies have no factor."""

    name: str
    dimension: str
    factor: float | None = None
    offset: float = 0.0


# CLDR's unit identifier, the factor, and the symbols and spellings that are accepted in every language.
_MEASURES = (
    ("length-millimeter", 0.001, "mm millimetre millimetres"),
    ("length-centimeter", 0.01, "cm centimetre centimetres センチ"),
    ("length-meter", 1, "m metre metres metern"),
    (
        "length-kilometer",
        1000,
        "km kph kmh kilometre kilometres kilometern stundenkilometer stundenkilometern キロ 千米",
    ),
    ("length-inch", 0.0254, "inch inches"),
    ("length-foot", 0.3048, "ft foot feet"),
    ("length-yard", 0.9144, "yd yard yards"),
    ("length-mile", 1609.344, "mi mph mile miles"),
    ("mass-gram", 0.001, "g"),
    ("mass-kilogram", 1, "kg kilo kilos キロ 公斤"),
    ("mass-ounce", 0.02835, "oz"),
    ("mass-pound", 0.4536, "lb lbs"),
    ("mass-stone", 6.35, ""),
    ("volume-liter", 1, "l litre litres"),
    ("volume-gallon", 3.785, "gal"),
    ("area-hectare", 1, "ha"),
    ("area-acre", 0.4047, "acre acres"),
    ("duration-second", 1, ""),
    ("duration-minute", 60, "min"),
    ("duration-hour", 3600, ""),
    ("duration-day", 86_400, "tagen"),
    ("duration-week", 604_800, ""),
    ("duration-month", 2_629_800, "monaten ヶ月 カ月 ヵ月"),
    ("duration-year", 31_557_600, "jahren"),
    ("duration-decade", 315_576_000, "decade decades"),
    ("duration-century", 3_155_760_000, ""),
)
_OTHER_UNITS = (
    (Unit("celsius", "temperature", 1), "°c ℃ celsius c"),
    (Unit("fahrenheit", "temperature", 5 / 9, -160 / 9), "°f ℉ fahrenheit f"),
    (Unit("dollar", "currency"), "$ usd dollar dollars dólares dollari dolari долларов 美元 ドル"),
    (Unit("euro", "currency"), "€ eur euro euros евро 欧元 ユーロ"),
    (Unit("sterling", "currency"), "£ gbp pound pounds pfund livres libras sterline lire фунтов 英镑 ポンド"),
)
_UNITS_BY_SYMBOL = {symbol: unit for unit, symbols in _OTHER_UNITS for symbol in symbols.split() if symbol in "$€£"}
_NEXT_WORD = re.compile(
    r"[ \xa0\u202f-]?(?:(?:de |an? |d['’]|degrees |grad |us-))?(° ?[cf]\b|[$€£℃℉]|[^\s\d.,;:!?()/\"'-]+)"
)
MAX_UNSPACED_LENGTH = 7


def find_units(text: str, start: int, end: int, language: str | None) -> tuple[frozenset[Unit], int]:
    """Return the possible units of the number at ``text[start:end]``, which is lower case, and where they end."""
    if unit := _UNITS_BY_SYMBOL.get(text[max(0, start - 2) : start].rstrip()[-1:]):
        return frozenset([unit]), end
    if match := _NEXT_WORD.match(text, end):
        word, units_by_word = match[1].replace(" ", ""), _load_units(language)
        lengths = range(min(len(word), MAX_UNSPACED_LENGTH), 0, -1) if language in UNSPACED_LANGUAGES else [len(word)]
        for length in lengths:
            if word[:length] in units_by_word and not word[length : length + 1].encode().isalpha():
                return units_by_word[word[:length]], match.end() - len(word) + length
    return frozenset(), end


def convert_value(value: float, unit: Unit, target_unit: Unit) -> float | None:
    if unit.dimension != target_unit.dimension or unit.factor is None or target_unit.factor is None:
        return None
    return (value * unit.factor + unit.offset - target_unit.offset) / target_unit.factor


@cache
def _load_units(language: str | None) -> dict[str, frozenset[Unit]]:
    entries = [(word, unit) for unit, words in _OTHER_UNITS for word in words.split()]
    locale = load_locale(language)
    for identifier, factor, symbols in _MEASURES:
        unit, words = Unit(identifier, identifier.partition("-")[0], factor), symbols.split()
        for count in (1, 2, 5) if locale else ():  # One count for each common plural category.
            with suppress(UnknownUnitError):
                words.append(lowercase_text(format_unit(count, identifier, "long", locale=locale)))
        entries += [(re.sub(r"\d", "", word).strip(), unit) for word in words]
    units_by_word: dict[str, frozenset[Unit]] = {}
    for word, unit in entries:
        units_by_word[word] = units_by_word.get(word, frozenset()) | {unit}
    return units_by_word
