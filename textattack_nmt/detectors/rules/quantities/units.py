"""Finding the unit or currency of a number."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from textattack_nmt.detectors.tokens import lowercase_text
from textattack_nmt.languages.measures import UNITS, Unit
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.languages.unit_names import UnitName, read_unit_names

MAX_NAME_LENGTH = 40
MAX_PREFIX_LENGTH = 10
MIN_STEM_LENGTH = 4
# An inflected name is its stem and a suffix, which can be as long as the stem allows.
MAX_SUFFIX_LENGTH = 5
# Spaces, and the apostrophes and Hebrew abbreviation marks that keyboards replace.
_VARIANTS = dict.fromkeys("\xa0\u202f\u2009・-", " ") | dict.fromkeys("‘’ʻʼ׳", "'") | {"״": '"'}
_VARIANT = re.compile(f"[{re.escape(''.join(_VARIANTS))}]")
_WORD = re.compile(r"[^\s\d.,;:!?()/\"'’“”«»।،。、，]+")
_SCALE_LETTER = re.compile(r"[kmb] ")
_ABBREVIATION_DOT = re.compile(r"(?<=[^\W\d])\. \w")  # "5 тыс. руб."
_ATTACHED_INCH = re.compile(r"(?<=\d)in\b")
_DECADE = re.compile(r"0s\b")
_DEGREE_SPACE = re.compile(r"(?<=[°º]) (?=[CF]\b)")


class UnitMatch(NamedTuple):
    """The possible units of a number, the span of both, and whether the unit can be an ordinary word."""

    units: frozenset[Unit] = frozenset()
    start: int = 0
    end: int = 0
    is_certain: bool = False

    def has_dimension(self, dimension: str) -> bool:
        return any(unit.dimension == dimension for unit in self.units)


NO_UNIT = UnitMatch()
type _Table = dict[str, list[UnitName]]


@dataclass
class _Index:
    """Unit names by exact symbol, by lower-case name, by the stem of each word, and by the text before a number."""

    is_unspaced: bool
    linker: re.Pattern[str]
    symbols: _Table = field(default_factory=dict)
    names: _Table = field(default_factory=dict)
    stems: _Table = field(default_factory=dict)
    prefixes: _Table = field(default_factory=dict)
    beginnings: set[str] = field(default_factory=set)
    prefix_endings: set[str] = field(default_factory=set)


def find_units(text: str, start: int, end: int, tag: str | None) -> UnitMatch:
    """Return the unit of the number at ``text[start:end]``."""
    index = _load_index(tag)
    prefix, suffix = _match_prefix(text, start, end, index), _match_suffix(text, start, end, index)
    if not prefix.units:
        return suffix
    # The code in "$5 CAD" narrows the symbol.
    shared_units = prefix.units & suffix.units
    if not shared_units and text[prefix.start] == "$" and suffix.has_dimension("currency"):  # "$5 MXN"
        shared_units = suffix.units | prefix.units
    return prefix._replace(units=shared_units, end=suffix.end) if shared_units else prefix


def find_rate_units(text: str, match: UnitMatch, tag: str | None) -> UnitMatch:
    """Return the denominator after ``match``, such as the kilogram of "mg/kg"."""
    has_slash = match.units and text[match.end : match.end + 1] == "/"
    return _match_suffix(text, match.start, match.end + 1, _load_index(tag)) if has_slash else NO_UNIT


def _match_prefix(text: str, start: int, end: int, index: _Index) -> UnitMatch:
    offset = max(0, start - MAX_PREFIX_LENGTH)
    window = text[offset:start].rstrip(" \xa0\u202f-−")
    if window[-2:] not in index.prefix_endings and window[-1:] not in index.prefix_endings:
        return NO_UNIT
    for position in range(window.rfind(" ") + 1, len(window)):
        if names := index.prefixes.get(window[position:]):
            before = text[max(0, offset + position - 2) : offset + position]
            is_inside_word = window[position].isalpha() and _is_word_character(before[-1:], index)
            is_suffix_of_previous = before.rstrip()[-1:].isdigit() and offset + len(window) < start
            if not is_inside_word and not is_suffix_of_previous:
                return _create_match(names, offset + position, end)
    return NO_UNIT


def _match_suffix(text: str, start: int, end: int, index: _Index) -> UnitMatch:
    end += bool(_ABBREVIATION_DOT.match(text, end)) and text[end + 2].islower()
    window = _normalize_text(text[end : end + MAX_NAME_LENGTH])
    if _ATTACHED_INCH.match(text, end):
        return UnitMatch(frozenset([UNITS["inch"]]), start, end + 2)
    offset = len(window) - len(window.lstrip(" "))
    if offset > 1 or _DECADE.match(text, end - 1):
        return NO_UNIT
    names, length = _match_name(window[offset:], index)
    # "5m euros" and "5 millions de dollars" have a word before the unit.
    if skipped := _SCALE_LETTER.match(window, offset) or (not names and index.linker.match(window, offset)):
        next_names, next_length = _match_name(window[skipped.end() :], index)
        if next_names:
            names, length = [name._replace(is_certain=False) for name in next_names], next_length
            offset = skipped.end()
    # The symbol in "2018 $5" belongs to the second number.
    if not names or (offset and window[offset + length : offset + length + 1].isdigit() and names[0].can_precede):
        return NO_UNIT
    return _create_match(names, start, end + offset + length)


def _match_name(window: str, index: _Index) -> tuple[list[UnitName], int]:
    """Return the entries of the longest name at the start of ``window``, and its length."""
    if window[1:2] == " " and _DEGREE_SPACE.match(window, 1):
        names, length = _match_name(window[0] + window[2:], index)
        return names, length + 1
    lowercase = lowercase_text(window)
    names, length = [], 0
    for stop in range(1, len(window) + 1):
        if lowercase[:stop] not in index.beginnings:
            break
        entries = index.symbols.get(window[:stop]) or index.names.get(lowercase[:stop])
        if entries and not all(_is_word_character(window[i : i + 1], index) for i in (stop, stop - 1)):
            names, length = entries, stop
    if index.is_unspaced or lowercase[:MIN_STEM_LENGTH] not in index.beginnings:
        return names, length
    inflected_names, inflected_length = _match_stems(lowercase, index)
    return (inflected_names, inflected_length) if inflected_length > length else (names, length)


def _match_stems(window: str, index: _Index) -> tuple[list[UnitName], int]:
    names, length, position, keys = [], 0, 0, [""]
    while keys and (match := _WORD.match(window, position)):
        word = match[0]
        shortest = min(len(word), max(MIN_STEM_LENGTH, len(word) - MAX_SUFFIX_LENGTH, len(word) // 2 + 1))
        stems = [word[:stop] for stop in range(len(word), shortest - 1, -1)]
        keys = [key + " " + stem for stem in stems for key in keys if key + " " + stem in index.stems]
        if entries := next(filter(None, map(index.stems.get, keys)), None):
            names, length = entries, match.end()
        position = match.end() + 1
    return names, length


def _is_word_character(character: str, index: _Index) -> bool:
    """In a language without spaces, only Latin letters form words."""
    if index.is_unspaced:
        return character.isalpha() and character.isascii()
    return character.isalpha() or (bool(character) and unicodedata.category(character)[0] == "M")


def _create_match(names: Iterable[UnitName], start: int, end: int) -> UnitMatch:
    return UnitMatch(frozenset(name.unit for name in names), start, end, any(name.is_certain for name in names))


def _normalize_text(text: str) -> str:
    return _VARIANT.sub(lambda match: _VARIANTS[match[0]], text)


def _get_stem(word: str) -> str:
    return word[: max(MIN_STEM_LENGTH, len(word) - 1)]


@cache
def _load_index(tag: str | None) -> _Index:
    linkers = (
        re.escape(word) + ("" if word[-1] in "'’" else " ")
        for word in sorted(get_profile(tag).get_words("quantities", "unit_linkers"))
    )
    # Korean attaches particles to a unit.
    index = _Index(not get_profile(tag).has_delimited_words, re.compile("|".join(linkers)))
    suffixes, unit_names = get_profile(tag).get_words("quantities", "unit_suffixes"), list(read_unit_names(tag))
    # These names are too short to have a stem.
    short_names = {name for name in unit_names if len(name.text) < MIN_STEM_LENGTH and not name.is_symbol}
    unit_names += [name._replace(text=name.text + end, is_certain=False) for end in suffixes for name in short_names]
    for name in dict.fromkeys(unit_names):
        text = _normalize_text(name.text)
        # Without its dot, a one-letter abbreviation would match the start of any word in a language without spaces.
        undotted = text if index.is_unspaced and len(text) == 2 else text.rstrip(".")
        for spelling in {text, undotted, text.replace(" ", "")} - {""}:
            lowercase = lowercase_text(spelling)
            index.beginnings.update(lowercase[:stop] for stop in range(1, len(lowercase) + 1))
            if name.can_precede:
                index.prefixes.setdefault(spelling, []).append(name)
                index.prefix_endings.add(spelling[-2:])
            if name.is_symbol:
                index.symbols.setdefault(spelling, []).append(name)
            # "5 gb" has a unit, but "5 a" and "5 all" do not.
            if not name.is_symbol or (len(spelling) > 1 and name.unit.dimension != "currency"):
                index.names.setdefault(lowercase, []).append(name)
        if not name.is_symbol:
            key = ""
            for word in lowercase_text(text).split():
                key += " " + _get_stem(word)
                entries = index.stems.setdefault(key, [])
            if key:
                entries.append(name._replace(is_certain=name.is_certain and len(key) > 6))
    # A symbol and a name can have one spelling.
    for spelling, entries in index.symbols.items():
        entries += [name for name in index.names.get(lowercase_text(spelling), []) if not name.is_symbol]
    return index
