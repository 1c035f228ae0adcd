"""The names and symbols of units and currencies in a language, from Unicode CLDR."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from babel import Locale
from babel.numbers import list_currencies
from icu4py.messageformat import MessageFormat

from textattack_nmt.languages.measures import UNITS, Unit
from textattack_nmt.languages.profile import get_profile

# The other codes that start with X are metals and accounting units.
_REGIONAL_CURRENCIES = ("XAF", "XCD", "XCG", "XOF", "XPF")
_CURRENCIES = {
    code: Unit(code, "currency") for code in sorted(list_currencies()) if code[0] != "X" or code in _REGIONAL_CURRENCIES
}
_PARENTHESIS = re.compile(r"\s*[(（].*")
_NAME_SEPARATOR = re.compile(r"[\s\u200b・-]+")
_HAN = re.compile(r"[\u3400-\u9fff]")
# English symbols that are more often words.
_AMBIGUOUS_SYMBOLS = ("in", "c", "st", "tn", "dec", "pt", "d", "a", "b", "cm³")


class UnitName(NamedTuple):
    """A symbol is case-sensitive and not inflected. A name that is not ``is_certain`` is also an ordinary word."""

    text: str
    unit: Unit
    is_symbol: bool = False
    is_certain: bool = True
    can_precede: bool = False


def read_unit_names(tag: str | None) -> Iterator[UnitName]:
    english, locales = Locale("en"), get_profile(tag).script_locales
    yield from _read_measure_names(english, "short")
    yield from _read_currency_symbols()
    # Many languages borrow the English name of a currency.
    yield from (name._replace(is_certain=False) for name in _read_currency_names(english))
    for locale in locales:
        for width in ("short", "long"):
            yield from _read_measure_names(locale, width)
        yield from _read_currency_names(locale)
        yield from _read_inflected_durations(locale)
        for code, symbol in locale.currency_symbols.items():
            if code in _CURRENCIES:
                yield _create_currency_symbol(symbol, code)
    for name, word in get_profile(tag).get_keyed_words("units"):
        yield UnitName(word, UNITS[name], is_certain=len(word) > 1 and name != "cent")
    for name, symbol in get_profile(tag).get_keyed_words("unit_symbols"):
        yield UnitName(symbol, UNITS[name], True, symbol not in ("C", "F", "s", "h", "m"))
    for codes, word in get_profile(tag).get_keyed_words("currencies"):
        yield from (UnitName(word, _CURRENCIES[code], False, False, can_precede=True) for code in codes.split())


def _read_measure_names(locale: Locale, width: str) -> Iterator[UnitName]:
    # Babel's public functions give one plural form for each call, and no table.
    for identifier, widths in locale._data["unit_patterns"].items():
        name = identifier.partition("-")[2]
        is_degree = identifier == "angle-degree"
        if name not in UNITS and not is_degree:
            continue
        # A speed is also read as its length, since "per hour" has many translations.
        names = ["celsius", "fahrenheit"] if is_degree else [name, name.partition("-per-")[0]]
        units = {UNITS[name] for name in names if name in UNITS}
        for count, pattern in widths.get(width, {}).items():
            prefix, placeholder, suffix = (part.strip() for part in pattern.partition("{0}"))
            text = prefix if prefix and identifier.startswith("temperature") else suffix or prefix
            if count == "per" or not placeholder or not text or text[0] == "/" or text in _AMBIGUOUS_SYMBOLS:
                continue
            is_symbol = width == "short" and (len(text) <= 4 or not text.isalpha())
            is_certain = not is_degree and (len(text) > 1 or not text.isalpha())
            yield from (UnitName(text, unit, is_symbol, is_certain, text == prefix) for unit in units)


def _read_inflected_durations(locale: Locale) -> Iterator[UnitName]:
    """Unit patterns are in the nominative. Those of relative times, such as "{0} tunnin päästä", have other cases."""
    for name in ("second", "minute", "hour", "day", "week", "month", "year"):
        for patterns in locale._data["date_fields"].get(name, {}).values():
            for pattern in patterns.values():
                for word in pattern.partition("{0} ")[2].split()[:1]:
                    if len(word) > 3:
                        yield UnitName(word, UNITS[name], is_certain=False)


@cache
def _read_currency_symbols() -> list[UnitName]:
    """Return the codes, and the symbols that every language uses. A bare ``$`` is a dollar, not a peso."""
    english, names = Locale("en"), []
    for code in _CURRENCIES:
        narrow_format = MessageFormat(f"{{n, number, ::currency/{code} unit-width-narrow precision-integer}}", "en")
        for symbol in {code, english.currency_symbols.get(code, code), narrow_format.format({"n": 1}).strip("1\xa0")}:
            is_letter = len(symbol) == 1 and symbol.isascii() and symbol.isalpha()
            if not is_letter and (symbol != "$" or "Dollar" in english.currencies.get(code, "")):
                names.append(_create_currency_symbol(symbol, code))
        if "Dollar" in english.currencies.get(code, ""):
            names += [_create_currency_symbol(symbol, code) for symbol in (f"{code[:2]}$", f"${code[:2]}")]
    return names


def _create_currency_symbol(symbol: str, code: str) -> UnitName:
    return UnitName(symbol.strip("\u200e\u200f"), _CURRENCIES[code], True, not symbol.isalpha(), can_precede=True)


def _read_currency_names(locale: Locale) -> Iterator[UnitName]:
    """Yield the full names, such as "Swiss francs", and their nouns, such as "francs"."""
    plural_names = locale._data["currency_names_plural"]
    names = [
        (unit, _NAME_SEPARATOR.split(_PARENTHESIS.sub("", name).lower()))
        for code, unit in _CURRENCIES.items()
        for name in {locale.currencies.get(code, code), *plural_names.get(code, {}).values()} - {code}
    ]
    # The noun is at the end of the name where more currencies share a word, such as "dollar".
    shared_counts = {
        index: Counter(word for _, word in {(unit, words[index]) for unit, words in names if len(words) > 1})
        for index in (-1, 0)
    }
    noun_index = max(shared_counts, key=lambda index: max(shared_counts[index].values(), default=0))
    nouns = {words[noun_index] for _, words in names}
    unspaced_nouns = _find_unspaced_nouns(locale, [words[0] for _, words in names if len(words) == 1])
    can_precede = locale._data["currency_unit_patterns"].get("other", "").startswith("{1}")
    for unit, words in names:
        yield UnitName(" ".join(words), unit, is_certain=len(words) > 1)
        shared_nouns = {*nouns.intersection(words), *filter(words[-1].endswith, unspaced_nouns)}
        yield from (UnitName(noun, unit, False, False, can_precede) for noun in shared_nouns)


def _find_unspaced_nouns(locale: Locale, names: list[str]) -> set[str]:
    """Return what follows a country in names without spaces, such as 卢比 in 印度卢比."""
    countries = defaultdict(list)
    for country in locale.territories.values():
        countries[country[0]].append(country)
    nouns = {
        name.removeprefix(country)
        for name in names
        if _HAN.match(name)
        for country in countries[name[0]]
        if name.startswith(country)
    }
    return {noun for noun in nouns if len(noun) > 1}
