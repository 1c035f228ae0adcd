"""The words that negate a clause, and those that a translator may use in their place, by language."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

from textattack_nmt.core.records import Span
from textattack_nmt.detectors.tokens import CACHE_SIZE, UNSPACED_LANGUAGES, lowercase_text

CUES = tomllib.loads((files("textattack_nmt") / "data/negation_cues.toml").read_text("utf-8"))


class Cues(NamedTuple):
    explicit: list[Span]
    implicit: list[Span]
    optional: list[Span]


@lru_cache(CACHE_SIZE)
def find_cues(text: str, language: str) -> Cues:
    if language not in UNSPACED_LANGUAGES:
        return _match_cues(text, language)
    # Tokenized text has spaces inside its cues.
    offsets = [index for index, character in enumerate(text) if character != " "]
    cues = _match_cues(text.replace(" ", ""), language)
    return Cues(*([(offsets[start], offsets[end - 1] + 1) for start, end in spans] for spans in cues))


def _match_cues(text: str, language: str) -> Cues:
    explicit, implicit, idioms, optional = _compile_patterns(language)
    text = lowercase_text(text).replace("’", "'")
    idiom_spans = [match.span() for match in idioms.finditer(text)]
    explicit_spans = [
        match.span()
        for match in explicit.finditer(text)
        if not any(start <= match.start() < end for start, end in idiom_spans)
    ]
    implicit_spans = [match.span() for match in implicit.finditer(text) if match.span() not in explicit_spans]
    return Cues(explicit_spans, implicit_spans + idiom_spans, [match.span() for match in optional.finditer(text)])


@cache
def _compile_patterns(language: str) -> list[regex.Pattern[str]]:
    boundary = "" if language in UNSPACED_LANGUAGES else r"\b"
    keys = ("explicit", "implicit", "idioms", "optional")
    expressions = ["|".join(CUES[language].get(key, "(?!)").split()) for key in keys]
    expanded = [regex.sub(r"(?<!\\[wd])\*", r"\\w*", expression).replace("_", " ") for expression in expressions]
    return [regex.compile(rf"{boundary}(?:{expression})(?:{boundary}|(?<=\W))") for expression in expanded]
