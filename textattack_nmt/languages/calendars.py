"""The Gregorian readings of years and days in the Japanese, Taiwanese, Thai and Persian calendars."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, lru_cache

from textattack_nmt.core.records import Span
from textattack_nmt.languages.profile import get_profile

BUDDHIST_OFFSET = -543
SOLAR_HIJRI_OFFSET = 621
_YEAR_RANGES = {BUDDHIST_OFFSET: range(1000, 3000), SOLAR_HIJRI_OFFSET: range(1000, 1600)}
MAX_ABBREVIATED_YEAR = 2050
_NUMERIC_SOLAR_DATE = re.compile(r"(?<!\d)[1۱][34۳۴]\d\d/(?P<month>\d\d?)/(?P<day>\d\d?)(?!\d)")
_ERA_YEAR_RANGE = range(1, 200)
# The Solar Hijri year starts on one of these days of March.
_NEW_YEAR_DAYS = (20, 21)
FIRST_ERA_YEAR = re.compile("元(?=年)")


@cache
def _load_eras() -> dict[str, int]:
    """A name in capitals is case-sensitive, and the others may also be capitalized."""
    return {
        spelling: int(offset)
        for offset, name in get_profile(None).get_keyed_words("eras")
        for spelling in (name, name[0].upper() + name[1:])
    }


@lru_cache(16)
def find_eras(text: str) -> list[tuple[Span, int]]:
    """Return the span of each era name in ``text``, and the Gregorian year before the era's first year."""
    eras = _load_eras()
    return [
        (match.span(), eras[name])
        for name in filter(text.__contains__, eras)
        # A long name is a stem.
        for match in re.finditer(rf"(?<![A-Za-z]){re.escape(name)}{'(?![A-Za-z])' * (len(name) < 4)}", text)
    ]


def read_year(value: float, span: Span, text: str, tag: str | None, is_source: bool) -> list[float]:
    """Return the readings of the number ``value`` at ``span``. It is not among them if it certainly has an era."""
    (start, end), readings = span, [value]
    if not float(value).is_integer() or value >= 3000:
        return readings
    for (era_start, era_end), offset in find_eras(text):
        if int(value) in _YEAR_RANGES.get(offset, _ERA_YEAR_RANGE):
            is_adjacent = 0 <= start - era_end <= 1 or (offset in _YEAR_RANGES and 0 <= era_start - end <= 6)
            # A name in Latin letters may also be that of a company or a person.
            if is_adjacent and not text[era_start].isascii():
                return _add_offset(value, offset)
            readings += _add_offset(value, offset)
    section = get_profile(tag).get_section("quantities")
    if text[end : end + 1] == "年" and (initial_offset := section.get("era_initials", {}).get(text[start - 1 : start])):
        return _add_offset(value, initial_offset)
    era = section.get("default_era")
    if not era or any(word in text[max(0, start - 12) : end + 14] for word in era["other_calendars"].split()):
        return readings
    is_year = text[max(0, start - 12) : start].rstrip().endswith(_load_year_words(tag))
    if era["first_year"] <= value <= era["last_year"]:
        return _add_offset(value, era["offset"]) + ([] if is_year and is_source else readings)
    if is_year and end - start == 2:  # The year of the last hundred that has these digits.
        latest_year = MAX_ABBREVIATED_YEAR - era["offset"]
        readings += _add_offset(latest_year - (latest_year - value) % 100, era["offset"])
    return readings


@cache
def _load_year_words(tag: str | None) -> tuple[str, ...]:
    """Return the words after which a number is a year of the default era: "year", and the months of that era."""
    profile = get_profile(tag)
    section = profile.get_section("quantities")
    months = section.get("solar_months", "").split()
    if section["default_era"]["offset"] == BUDDHIST_OFFSET and profile.locale:
        months = [name for names in profile.locale.months["format"].values() for name in names.values()]
    return (*section["default_era"]["year_words"].split(), *months)


def _add_offset(year: float, offset: int) -> list[float]:
    # A Solar Hijri year starts in March, and so overlaps two Gregorian years.
    return [year + offset, year + offset + 1] if offset == SOLAR_HIJRI_OFFSET else [year + offset]


def find_solar_dates(text: str, tag: str | None) -> Iterator[tuple[Span | None, Span, list[date]]]:
    """Yield the spans of a Solar Hijri day and month, and the Gregorian dates that they can be in some year.

    Without a day, the dates are the first and the last of the month.
    """
    months = get_profile(tag).get_section("quantities").get("solar_months", "").split()
    if not months:
        return
    named_dates = re.finditer(rf"(?:\b(?P<day>\d\d?) )?\b(?P<month>{'|'.join(months)})\b", text)
    for match in (*named_dates, *_NUMERIC_SOLAR_DATE.finditer(text)):
        index = int(match["month"]) - 1 if match["month"].isdigit() else months.index(match["month"])
        days = [int(match["day"])] if match["day"] else [1, 29]
        # The first six months have 31 days, and the others 30.
        offsets = [timedelta(30 * index + min(index, 6) + day - 1) for day in days]
        dates = [date(year, 3, day) + offset for year in (2001, 2003) for day in _NEW_YEAR_DAYS for offset in offsets]
        yield match.span("day") if match["day"] else None, match.span("month"), dates
