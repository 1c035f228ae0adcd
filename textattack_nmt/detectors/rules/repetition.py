"""``repetition``: the translation loops, and the source does not."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, scale_score
from textattack_nmt.detectors.messages import quote_excerpt
from textattack_nmt.detectors.rules.doubling import find_doubled_phrase
from textattack_nmt.detectors.tokens import CACHE_SIZE, join_token_spans, split_tokens
from textattack_nmt.languages.profile import get_profile

# Loops inside a word, or of digits or symbols, which the token comparison does not see.
_CHARACTER_LOOP = re.compile(r"(\S.{0,11}?)\1{4,}")
MIN_CHARACTER_LOOP_LENGTH = 16
STRETCHED_LETTER = re.compile(r"([^\W\d_])\1{3,}", re.IGNORECASE)
# Characters that carry about as much as one word, in a language without spaces.
CHARACTERS_PER_WORD = 2
MAX_PERIOD = 60


class Loop(NamedTuple):
    """``severity`` is 1 for the smallest loop that is an error. ``unit`` spans one repetition, ``span`` all."""

    severity: float
    unit: Span = (0, 0)
    span: Span = (0, 0)


class RepetitionDetector(RuleDetector):
    error_type = "repetition"
    has_graded_score = True

    def detect_error(self, example: TranslationExample) -> Detection | None:
        loop = find_loop(example.translation, self.languages.target)
        if loop.severity < 2 and (span := find_doubled_phrase(example.source, example.translation, self.languages)):
            loop = Loop(2.0, span, (span[0], len(example.translation.rstrip())))
        if not loop.severity or _renders_stretched_letter(example, loop):
            return None
        # A source that repeats itself may be translated with somewhat more repetition than it has.
        severity = max(0.0, loop.severity - 2 * find_loop(example.source, self.languages.source).severity)
        unit = quote_excerpt(example.translation[slice(*loop.unit)])
        return self.create_detection(
            scale_score(severity, 1), f"The translation repeats {unit}, and the source does not.", None, loop.span
        )


def _renders_stretched_letter(example: TranslationExample, loop: Loop) -> bool:
    """Whether ``loop`` is one letter, as in "いやぁぁぁぁ", and at most twice as long as the source's "nooOOoo"."""
    letters = example.translation[slice(*loop.span)].lower()
    runs = STRETCHED_LETTER.finditer(example.source) if len(set(letters)) == 1 else ()
    return any(2 * len(run[0]) >= len(letters) for run in runs)


@lru_cache(CACHE_SIZE)
def find_loop(text: str, language: str | None) -> Loop:
    tokens = split_tokens(text)
    loops = [Loop(0.0), _find_character_loop(text)]
    if len(set(pairwise(tokens))) < len(tokens) - 1:
        tokens_per_word = 1 if get_profile(language).is_spaced else CHARACTERS_PER_WORD
        loops += [_find_adjacent_loop(text, tokens_per_word), _find_scattered_loop(text, tokens_per_word)]
    return max(loops)


def _find_character_loop(text: str) -> Loop:
    # A loop that is an error starts with at least ten 4-grams that recur within 12 characters.
    if not any(text[index : index + 4] in text[index + 1 : index + 16] for index in range(0, len(text) - 4, 10)):
        return Loop(0.0)
    match = max(_CHARACTER_LOOP.finditer(text), key=lambda match: len(match[0]), default=None)
    if not match:
        return Loop(0.0)
    unit_start = match.start() + match[1].find(" ") + 1  # The match may start inside a word.
    unit = unit_start, unit_start + len(match[1]) - (" " in match[1])
    return Loop(len(match[0]) / MIN_CHARACTER_LOOP_LENGTH, unit, match.span())


def _find_adjacent_loop(text: str, tokens_per_word: int) -> Loop:
    """Find the worst run of tokens that is immediately repeated: a word 4 times, 2 or 3 words 3 times, more twice."""
    tokens = split_tokens(text)
    last_indices: dict[tuple[str, str], int] = {}
    periods = set()
    for index, bigram in enumerate(pairwise(tokens)):
        periods.add(index - last_indices.get(bigram, index))
        last_indices[bigram] = index
    worst = Loop(0.0)
    for period in sorted(period for period in periods if 0 < period <= MAX_PERIOD):
        word_count = period / tokens_per_word
        min_excess = (3 if word_count <= 1 else 4 if word_count <= 2 else 5) * tokens_per_word
        run_length = 0
        for index in range(period, len(tokens)):
            run_length = run_length + 1 if tokens[index] == tokens[index - period] else 0
            if run_length >= period and run_length / min_excess > worst.severity:
                start = index + 1 - run_length - period
                span = join_token_spans(text, start, index + 1)
                unit = join_token_spans(text, start, start + period)
                # "1 km, 2 km, 3 km" repeats its letters only.
                numbers = re.findall(r"\d+", text[slice(*span)])
                if 2 * len(set(numbers)) <= len(numbers):
                    worst = Loop(run_length / min_excess, unit, span)
    return worst


def _find_scattered_loop(text: str, tokens_per_word: int) -> Loop:
    """Find a three-word phrase that recurs with variation in between. Four occurrences are an error."""
    tokens, size = split_tokens(text), 3 * tokens_per_word
    ngrams = list(zip(*(tokens[offset:] for offset in range(size)), strict=False))
    ngram, count = max(Counter(ngrams).items(), key=lambda item: item[1], default=((), 0))
    if count < 2:
        return Loop(0.0)
    # In a long text, a phrase may recur without being a loop.
    severity = (count - 1) / 3 * min(1.0, 4 * count * size / len(tokens))
    first, last = ngrams.index(ngram), len(ngrams) - 1 - ngrams[::-1].index(ngram)
    return Loop(severity, join_token_spans(text, first, first + size), join_token_spans(text, first, last + size))
