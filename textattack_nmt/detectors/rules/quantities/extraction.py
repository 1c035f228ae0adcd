"""Finding the quantities of a text, each with every value that it can have."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import compress, count, pairwise, product
from typing import NamedTuple

from textattack_nmt.detectors.rules.quantities import numerals
from textattack_nmt.detectors.rules.quantities.signs import read_sign
from textattack_nmt.detectors.rules.quantities.units import NO_UNIT, UnitMatch, find_rate_units, find_units
from textattack_nmt.detectors.tokens import (
    CACHE_SIZE,
    find_token_spans,
    lowercase_text,
    mask_protected_spans,
    split_tokens,
)
from textattack_nmt.languages import calendars
from textattack_nmt.languages.measures import CENT, UNITS, convert_value
from textattack_nmt.languages.numbers import SCALE_STEM_LENGTH, NumberVocabulary
from textattack_nmt.languages.profile import LanguageProfile, get_profile

MAX_PHRASE_TOKENS = 4
MAX_DENOMINATOR = 8
_ROMAN_NUMERAL = re.compile(r"[IVXL](?<![A-Za-z].)[IVXL]*(?=(?:e|ème)?\b)")
_FRACTION_CHARACTER = re.compile("[¼-¾⅐-⅞²³₂₃Ⅰ-Ⅻ①-⑳]")
_JOINER = re.compile(r"[ \xa0\u202f-]?(?:(?:and|und|et|y|e|de|și|多|余) ?)?")
_RANGE_JOINER = re.compile(r" ?(?:[-–~〜～至到x×х]|から| [^\W\d]{1,3} ) ?")
_ROUND_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d\d0")
_SCALE_LETTER = re.compile(r" ?([kmb])(?![a-z])")
_LONG_WORD = re.compile(rf"\s(\w{{{SCALE_STEM_LENGTH}}})\w{{0,7}}\b")
_IOTATED_SUFFIX = re.compile("['’ʼ][яюєї]")  # Ukrainian "сім’я" is one word.
_SCALE_LETTERS = {"k": 1e3, "m": 1e6, "b": 1e9}
_TIME_SUFFIX = re.compile(r" ?(?:[ap]\.? ?m\b|uhr|h\b|h\d|heures?|o['’]clock|[:時时点點시]|час|बजे|horas|uur)")
_COMPACT_TIME = re.compile(r"[01]?\d[0-5]\d ?[ap]\.? ?m\b")  # "603 am" is 6:03.
# Often rendered without a number, as "rund um die Uhr".
_AROUND_THE_CLOCK = re.compile(r"(?<![\d/])24(?:/7(?![\d/])|[ -]hours a day)")
# 8.30, 05.03 and 5.3. can be times or dates, and 0.99 cannot.
_TIME_OR_DATE = re.compile(r"(?:[0-2]?\d|3[01])\.[0-5]\d(?!\d)|\d\d?\.\d\d?\.(?! *\Z)")


class Certainty(IntEnum):
    """What it means if a quantity has no counterpart in the other text."""

    OPTIONAL = 0  # Nothing: "one" and "half" are often not numbers.
    PROBABLE = 1  # An error if the other text has an unmatched quantity of the same kind.
    REQUIRED = 2  # An error.


@dataclass(slots=True)
class Quantity:
    """``values`` are alternative readings. ``parts`` is the reading as several numbers, as in a date or time."""

    start: int
    end: int
    values: list[float]
    certainty: Certainty
    kind: str = "number"
    parts: list[float] = field(default_factory=list)
    is_spelled: bool = False
    is_time: bool = False
    unit: UnitMatch = NO_UNIT
    rate_unit: UnitMatch = NO_UNIT
    # ``values`` are absolute. The sign is 0 if the text allows both.
    sign: int = 0
    # The sum that this quantity is a term of, as in "1 h 30 min".
    total: "Quantity | None" = None

    def is_measure(self) -> bool:
        """Whether the quantity is an amount of something, and so no year, date or time."""
        return bool(self.unit.units) and not self.is_time and not self.unit.has_dimension("duration")


class _Term(NamedTuple):
    quantity: Quantity
    is_scale: bool = False


@lru_cache(CACHE_SIZE)
def find_quantities(text: str, tag: str | None, is_source: bool = False) -> list[Quantity]:
    """Return the quantities outside protected spans. Callers must not modify the result, which is cached."""
    profile, masked_text = get_profile(tag), mask_protected_spans(text)
    base_profile, lowercase = get_profile(profile.language), lowercase_text(masked_text)
    terms = list(_find_digit_terms(lowercase, profile.decimal_separator))
    others = list(_find_symbols(masked_text))
    if base_profile.has_han_numerals:
        terms += _find_han_terms(lowercase)
        for match in calendars.FIRST_ERA_YEAR.finditer(text):
            terms.append(_Term(Quantity(*match.span(), [1], Certainty.PROBABLE, is_spelled=True)))
    terms += _find_word_terms(text, base_profile, others)
    quantities = _merge_terms(sorted(terms, key=lambda term: term.quantity.start), lowercase)
    has_half = any(0.5 in other.values for other in others)
    idioms = [range(*match.span()) for match in _AROUND_THE_CLOCK.finditer(lowercase)] if "24" in text else ()
    for quantity in quantities:
        if any(quantity.start in idiom for idiom in idioms):
            quantity.certainty = Certainty.PROBABLE
        quantity.is_time = _TIME_SUFFIX.match(lowercase, quantity.end) is not None
        if quantity.is_time and _COMPACT_TIME.match(lowercase, quantity.start):
            quantity.parts = list(divmod(quantity.values[0], 100))
        quantity.unit = find_units(masked_text, quantity.start, quantity.end, tag)
        if quantity.unit.units or not quantity.is_spelled:
            quantity.rate_unit = find_rate_units(masked_text, quantity.unit, tag)
            quantity.sign = read_sign(masked_text, quantity.start, quantity.end, quantity.unit, tag)
            _restrict_parts(quantity, lowercase, profile.decimal_separator)
        _add_readings(quantity, lowercase, has_half, base_profile.numbers)
        if quantity.values and not quantity.is_measure():
            span = quantity.start, quantity.end
            quantity.values[:1] = calendars.read_year(quantity.values[0], span, text, tag, is_source)
    for other in others if has_half else ():
        other.unit = find_units(masked_text, other.start, other.end, tag)
    for quantity, following in pairwise(quantities):
        others += _link_neighbors(quantity, following, lowercase)
    for day_span, month_span, dates in calendars.find_solar_dates(text, tag):
        others += [Quantity(*month_span, [month], Certainty.OPTIONAL, "month") for month in {d.month for d in dates}]
        for quantity in quantities:
            quantity.values += {date.day for date in dates if (quantity.start, quantity.end) == day_span}
            quantity.values += {date.month for date in dates if (quantity.start, quantity.end) == month_span}
    return quantities + others


def _find_digit_terms(text: str, decimal_separator: str | None) -> Iterator[_Term]:
    for match in numerals.NUMERAL.finditer(text):
        values, groups = numerals.read_numeral(match[0], decimal_separator), numerals.read_digit_groups(match[0])
        parts = groups if len(groups) > 1 else []
        yield _Term(Quantity(*match.span(), values, Certainty.REQUIRED, parts=parts))


def _find_symbols(text: str) -> Iterator[Quantity]:
    for match in _ROMAN_NUMERAL.finditer(text):
        yield Quantity(*match.span(), [numerals.read_roman_numeral(match[0])], Certainty.OPTIONAL)
    for match in () if text.isascii() else _FRACTION_CHARACTER.finditer(text):
        digits = re.findall(r"\d+", unicodedata.normalize("NFKC", match[0]))
        yield Quantity(*match.span(), [unicodedata.numeric(match[0]), *map(float, digits)], Certainty.OPTIONAL)


def _find_han_terms(text: str) -> Iterator[_Term]:
    for match in numerals.HAN_NUMERAL.finditer(text):
        if all(character in numerals.HAN_SCALES for character in match[0]):
            for index, character in enumerate(match[0], match.start()):
                scale = Quantity(
                    index, index + 1, [numerals.HAN_SCALES[character]], Certainty.OPTIONAL, is_spelled=True
                )
                yield _Term(scale, is_scale=True)
        else:
            values = numerals.read_han_numeral(match[0])
            # These characters are also parts of ordinary words and of weekdays.
            is_number = values[0] > 2 and text[match.start() - 1 : match.start()] not in ("周", "週", "期")
            yield _Term(Quantity(*match.span(), values, Certainty(is_number), is_spelled=True))


def _find_word_terms(text: str, profile: LanguageProfile, others: list[Quantity]) -> list[_Term]:
    """Return the number and scale words, and append implied numbers, months and weekdays to ``others``."""
    vocabulary, tokens, terms, next_index = profile.numbers, split_tokens(text), [], 0
    # Han numerals are read separately.
    candidates = vocabulary.implied_numbers if profile.has_han_numerals else vocabulary.first_tokens
    for index in compress(count(), map(candidates.__contains__, tokens)):
        token, spans = tokens[index], find_token_spans(text)
        start, end = spans[index]
        if token in vocabulary.implied_numbers:
            others.append(Quantity(start, end, vocabulary.implied_numbers[token], Certainty.OPTIONAL))
        if index < next_index or profile.has_han_numerals or _IOTATED_SUFFIX.match(text, end):
            continue
        if token in vocabulary.weekdays:
            others.append(Quantity(start, end, [vocabulary.weekdays[token]], Certainty.PROBABLE, "weekday"))
        elif token in vocabulary.months:
            is_verb = token in vocabulary.verb_months and not (index and text[start:end].istitle())
            others.append(Quantity(start, end, [vocabulary.months[token]], Certainty(not is_verb), "month"))
        elif token in vocabulary.scales or vocabulary.cardinals.get(token) == 100:
            scale = vocabulary.scales.get(token, 100)
            terms.append(_Term(Quantity(start, end, [scale], Certainty.OPTIONAL, is_spelled=True), is_scale=True))
        else:
            for stop in range(min(index + MAX_PHRASE_TOKENS, len(tokens)), index, -1):
                phrase, end = " ".join(tokens[index:stop]), spans[stop - 1][1]
                value = vocabulary.cardinals.get(phrase, vocabulary.ordinals.get(phrase))
                if value is not None and end - start == len(phrase):
                    certainty = _get_word_certainty(phrase, value, vocabulary)
                    if index and text[start].isupper():  # Probably part of a name.
                        certainty = min(certainty, Certainty.PROBABLE)
                    terms.append(_Term(Quantity(start, end, [value], certainty, is_spelled=True)))
                    next_index = stop
                    break
    return terms


def _get_word_certainty(phrase: str, value: int, vocabulary: NumberVocabulary) -> Certainty:
    if value < 2 or (value == 2 and phrase not in vocabulary.cardinals):
        return Certainty.OPTIONAL
    is_ambiguous = value == 2 or phrase in vocabulary.homographs or phrase not in vocabulary.cardinals
    return Certainty.PROBABLE if is_ambiguous else Certainty.REQUIRED


def _merge_terms(terms: list[_Term], text: str) -> list[Quantity]:
    """Join adjacent terms that form one number, such as "2.5 million", "3億5000万" and "two hundred and five"."""
    groups: list[list[_Term]] = []
    for term in terms:
        if groups and _continues_number(groups[-1][-1], term, text):
            groups[-1].append(term)
        else:
            groups.append([term])
    quantities: list[Quantity] = []
    for group in groups:
        first, last = group[0].quantity, group[-1].quantity
        if len(group) == 1:
            quantities.append(first)
            continue
        is_scale = [term.is_scale for term in group]
        readings = product(*(term.quantity.values[: 2 if index < 3 else 1] for index, term in enumerate(group)))
        values = [numerals.combine_terms(list(zip(reading, is_scale, strict=True))) for reading in readings]
        certainty = max(term.quantity.certainty for term in group)
        # "5 million 20 years ago" is two numbers.
        terms_before_last = [(term.quantity.values[0], term.is_scale) for term in group[:-1]]
        parts = [] if is_scale[-1] else [numerals.combine_terms(terms_before_last), last.values[0]]
        # The first number of "5 to 10 million" shares the scale of the second.
        if quantities and first.start - quantities[-1].end <= 8 and is_scale[-1] and values and first.values[0]:
            previous = quantities[-1]
            previous.values = previous.values + [value * values[0] / first.values[0] for value in previous.values]
        quantities.append(Quantity(first.start, last.end, values, certainty, "number", parts, first.is_spelled))
    return quantities


def _continues_number(previous: _Term, term: _Term, text: str) -> bool:
    left, right = previous.quantity, term.quantity
    if not (left.values and right.values and _JOINER.fullmatch(text, left.end, right.start)):
        return False
    if term.is_scale:
        return True
    is_round = previous.is_scale or (left.is_spelled and left.values[0] >= 100 and left.values[0] % 100 == 0)
    return is_round and right.values[0] < left.values[0] and (right.is_spelled or right.start == left.end)


def _link_neighbors(quantity: Quantity, following: Quantity, text: str) -> list[Quantity]:
    """Share the unit of a range such as "2 to 3 inches", and return the value of "6 ft 2" or "1/2"."""
    has_slash = text[quantity.end : following.start] == "/" and quantity.values and following.values
    if has_slash and 0 < quantity.values[0] < following.values[0] <= MAX_DENOMINATOR:
        return _link_total(quantity, following, [quantity.values[0] / following.values[0]], following.unit)
    if not quantity.unit.units:
        if following.unit.units and _RANGE_JOINER.fullmatch(text, quantity.end, following.start):
            quantity.unit = UnitMatch(following.unit.units, quantity.start, quantity.end)
        return []
    if not (quantity.values and following.values and _JOINER.fullmatch(text, quantity.unit.end, following.start)):
        return []
    minor_units = {UNITS["inch"]} if UNITS["foot"] in quantity.unit.units else following.unit.units
    if not minor_units and quantity.unit.has_dimension("currency"):  # "4 € 50"
        minor_units = {CENT}
    fractions = {
        convert_value(following.values[0], minor, unit) for minor in minor_units for unit in quantity.unit.units
    }
    values = [round(quantity.values[0] + fraction, 9) for fraction in fractions if fraction and 0 < fraction < 1]
    return _link_total(quantity, following, sorted(values), quantity.unit) if values else []


def _link_total(quantity: Quantity, following: Quantity, values: list[float], unit: UnitMatch) -> list[Quantity]:
    total = Quantity(quantity.start, following.end, values, Certainty.OPTIONAL, unit=unit)
    quantity.total = following.total = total
    return [total]


def _restrict_parts(quantity: Quantity, text: str, decimal_separator: str | None) -> None:
    """Remove the reading as several numbers from a decimal: 0.5 mg is not 0 and 5."""
    numeral = text[quantity.start : quantity.end]
    if not quantity.parts or not quantity.values or not numerals.NUMERAL.fullmatch(numeral):
        return
    if quantity.is_time or not quantity.unit.units:
        is_list = decimal_separator is None or decimal_separator not in numeral
        is_several_numbers = is_list or _TIME_OR_DATE.match(text, quantity.start)
        if is_several_numbers and (quantity.parts[0] or (quantity.is_time and len(numeral) > 3)):
            return
    quantity.parts = []


def _add_readings(quantity: Quantity, text: str, has_half: bool, vocabulary: NumberVocabulary) -> None:
    """Add the readings that the surrounding ``text`` allows."""
    end, values = quantity.end, quantity.values
    readings = list(values)
    # 1,500 in German text is more often a copied English numeral than 1.5, unless it is a measurement.
    if not quantity.is_measure() and _ROUND_THOUSANDS.fullmatch(text, quantity.start, end) and values[0] < 1000:
        readings.append(round(values[0] * 1000))
    if match := _SCALE_LETTER.match(text, end):
        readings += [value * _SCALE_LETTERS[match[1]] for value in values]
    if (match := _LONG_WORD.match(text, end)) and (scale := vocabulary.scale_stems.get(match[1])):
        readings += [value * scale for value in values]
    if text[end : end + 1] in ("割", "成", "折"):  # Tenths, and a price in tenths.
        readings += [reading for value in values for reading in (value * 10, 100 - value * 10)]
    if has_half:
        readings += [
            reading for value in values for reading in ((value / 2, value * 1.5) if value >= 100 else (value + 0.5,))
        ]
    quantity.values = readings
