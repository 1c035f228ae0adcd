"""Countries, regions and large cities, by their names in Unicode CLDR."""

from collections.abc import Iterator
from functools import cached_property

import regex
from babel.core import Locale, get_global

from textattack_nmt.core.records import Span

# "World", "Unknown Region" and the pseudo-locales.
_NON_PLACES = frozenset({"001", "ZZ", "XA", "XB"})
_CITY_CONTINENTS = ("Africa/", "America/", "Asia/", "Australia/", "Europe/")


class PlaceNames:
    """``names`` maps a territory code or a time zone, which is the same in every language, to its name."""

    def __init__(self, locale: Locale | None, is_spaced: bool) -> None:
        self.is_spaced, self.names = is_spaced, dict(_read_names(locale)) if locale else {}
        # A country precedes a city of the same name.
        self.keys = {name: key for key, name in reversed(self.names.items())}

    def find_places(self, text: str) -> list[tuple[Span, str]]:
        """Return the span and the key of each uninflected place name of ``text``."""
        return [(match.span(), self.keys[match[0]]) for match in self._pattern.finditer(text)] if self.keys else []

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        boundary = r"\b" if self.is_spaced else ""
        # A short name in katakana is often part of another word.
        pattern = rf"{boundary}(?<![\p{{Katakana}}ー])\L<names>(?![\p{{Katakana}}ー]){boundary}"
        return regex.compile(pattern, names=list(self.keys))


def _read_names(locale: Locale) -> Iterator[tuple[str, str]]:
    yield from ((code, name) for code, name in locale.territories.items() if code not in _NON_PLACES)
    for zone in get_global("zone_territories"):
        if zone.startswith(_CITY_CONTINENTS) and zone.count("/") == 1:
            yield zone, locale.time_zones.get(zone, {}).get("city") or zone.partition("/")[2].replace("_", " ")
