"""Matches the language labels of a file, such as ``en-US`` or ``Deutsch``, to the requested languages."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import langcodes

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language

NO_MATCH, SAME_LANGUAGE, SAME_SCRIPT, SAME_TAG = range(4)
LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:[-_ ](?:[a-z]{4}|[a-z]{2}|\d{3})){0,2}", re.IGNORECASE)


@lru_cache(maxsize=1024)
def parse_label(label: str, code: str) -> langcodes.Language | None:
    """Return ``label`` as a tag if it is a tag or a name of the language of ``code``, else None."""
    label, base_language = label.strip(), str(get_base_language(code))
    if LANGUAGE_TAG.fullmatch(label) or label == code:
        with suppress(InputError):
            if get_base_language(tag := label.replace(" ", "-")) == base_language:
                return langcodes.Language.get(tag)
    words = split_words(label)
    for name in _get_language_names(code):
        remaining_words = [word for word in words if word not in name]
        if set(name) <= set(words) and (subtag := _get_subtags().get(" ".join(remaining_words))) is not None:
            return langcodes.Language.get(f"{base_language}-{subtag}".rstrip("-"))
    return None


@lru_cache(maxsize=1024)
def rank_label(label: str, code: str | None) -> int:
    """Return how closely ``label`` matches ``code``, from ``NO_MATCH`` to ``SAME_TAG``."""
    if code is None or (actual := parse_label(label, code)) is None:
        return NO_MATCH
    expected = langcodes.Language.get(code)
    if (actual.script, actual.territory) == (expected.script, expected.territory):
        return SAME_TAG
    if actual.maximize().script == expected.maximize().script:
        return SAME_SCRIPT
    # zh accepts zh-TW, but zh-CN does not.
    is_explicit = all(language.script or language.territory for language in (actual, expected))
    return NO_MATCH if is_explicit else SAME_LANGUAGE


def select_language(labels: Sequence[str], code: str | None) -> list[int]:
    """Return the indices of the ``labels`` closest to ``code``; raise ``InputError`` if two locales are as close."""
    ranks = [rank_label(label, code) for label in labels]
    best_rank = max(ranks, default=NO_MATCH)
    indices = [index for index, rank in enumerate(ranks) if rank == best_rank != NO_MATCH]
    if len(indices) > 1 and len(tags := sorted({str(parse_label(labels[index], code)) for index in indices})) > 1:
        raise InputError(f"{code} matches {' and '.join(tags)}; name one of them with --src-lang or --tgt-lang")
    return indices


def is_language_label(label: str) -> bool:
    """Return whether ``label`` is the tag or the English name of any common language."""
    names = _get_english_locale().languages
    return re.split("[-_]", label.strip())[0] in names or label.strip().title() in names.values()


def split_words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s_\-.,:/()\[\]]+", text.casefold()) if word]


# Babel's names take 5 MB of memory; those of langcodes take 400 MB.
@cache
def _get_english_locale() -> Any:
    from babel import Locale

    return Locale("en")


@cache
def _get_language_names(code: str) -> list[list[str]]:
    from babel import Locale, UnknownLocaleError

    names = []
    for language in dict.fromkeys((str(get_base_language(code)), str(langcodes.Language.get(code).language))):
        names.append(_get_english_locale().languages.get(language))
        with suppress(UnknownLocaleError):
            names.append(Locale(language).language_name)
    return [split_words(name) for name in names if name]


@cache
def _get_subtags() -> dict[str, str]:
    """Map the words that may accompany a language's name, as in ``English (US)``, to a script or region subtag."""
    subtags = {"": "", "uk": "GB", "simplified": "Hans", "traditional": "Hant", "latin": "Latn", "cyrillic": "Cyrl"}
    for territory, name in _get_english_locale().territories.items():
        subtags |= dict.fromkeys((territory.lower(), " ".join(split_words(name))), territory)
    return subtags
