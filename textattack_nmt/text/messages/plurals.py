"""The plural categories that CLDR gives a language."""

from collections.abc import Callable, Sequence
from functools import cache

from textattack_nmt.languages.profile import get_profile

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# Categories that only fractions or millions reach, such as the French "many", are not required.
SAMPLE_COUNTS = range(1001)
# French "one" stands for 0 and 1, and may be written without the number. Russian "one" also stands for 21.
MAX_IMPLIED_COUNTS = 2


def group_counts[T](select_form: Callable[[int], T]) -> dict[T, list[int]]:
    """Return the sample integers of each form that ``select_form`` returns."""
    counts: dict[T, list[int]] = {}
    for count in SAMPLE_COUNTS:
        counts.setdefault(select_form(count), []).append(count)
    return counts


@cache
def get_plural_categories(tag: str | None, kind: str = "plural") -> dict[str, list[int]]:
    """Return the sample integers of each category that a ``plural`` or ``selectordinal`` in ``tag`` requires."""
    if (locale := get_profile(tag).locale) is None:
        return {"other": list(SAMPLE_COUNTS)}
    counts = group_counts(locale.ordinal_form if kind == "selectordinal" else locale.plural_form)
    counts.setdefault("other", [])
    return {category: counts[category] for category in CATEGORIES if category in counts}


def is_count_optional(counts: Sequence[int]) -> bool:
    """Whether a form that stands for ``counts`` may omit the number, as "one file" does."""
    return 0 < len(counts) <= MAX_IMPLIED_COUNTS
