"""Countries, regions and large cities, by their names in Unicode CLDR."""

from functools import cache
from typing import NamedTuple

import regex
from babel.core import get_global

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.quantities.vocabulary import load_locale
from textattack_nmt.detectors.tokens import UNSPACED_LANGUAGES

# "World", "Unknown Region" and the pseudo-locales.
_NON_PLACES = frozenset({"001", "ZZ", "XA", "XB"})
_CITY_CONTINENTS = ("Africa/", "America/", "Asia/", "Australia/", "Europe/")


class Place(NamedTuple):
    """``key`` is a territory code or a time zone, so it is the same in every language."""

    span: Span
    key: str


def find_places(text: str, language: str | None) -> list[Place]:
    """Return the uninflected place names of ``text``."""
    pattern, keys = _compile_pattern(language)
    return [Place(match.span(), keys[match[0]]) for match in pattern.finditer(text)]


@cache
def load_place_names(language: str | None) -> dict[str, str]:
    """Map each place's key to its name in ``language``. A language without CLDR data has none."""
    if (locale := load_locale(language)) is None:
        return {}
    names = {code: name for code, name in locale.territories.items() if code not in _NON_PLACES}
    for zone in get_global("zone_territories"):
        if zone.startswith(_CITY_CONTINENTS) and zone.count("/") == 1:
            names[zone] = locale.time_zones.get(zone, {}).get("city") or zone.partition("/")[2].replace("_", " ")
    return names


@cache
def _compile_pattern(language: str | None) -> tuple[regex.Pattern[str], dict[str, str]]:
    """Return the pattern of all names, and each name's key. A country precedes a city of the same name."""
    boundary = "" if language in UNSPACED_LANGUAGES else r"\b"
    # A short name in katakana is often part of another word.
    pattern = rf"{boundary}(?<![\p{{Katakana}}ー])\L<names>(?![\p{{Katakana}}ー]){boundary}"
    keys = {name: key for key, name in reversed(load_place_names(language).items())}
    return (regex.compile(pattern, names=list(keys)) if keys else regex.compile("(?!)")), keys
