"""Whether a number is negative."""

import re
from functools import cache

from textattack_nmt.detectors.rules.quantities.units import UnitMatch
from textattack_nmt.detectors.tokens import lowercase_text
from textattack_nmt.languages.numbers import get_spellings
from textattack_nmt.languages.profile import get_profile

# A dash after a number or its unit is a range, and one after a Latin or Cyrillic letter is a hyphen.
_MINUS_SIGN = re.compile(r"(?<![\d%°℃℉A-Za-zÀ-ɏЀ-ԯ)\]/_.‐-―-])(?<![\d%] )[-−–－][\u200e\u200f]?\Z|−\Z")
_RANGE_START = re.compile(r"\d ?[^\s\d]{1,3} ?[-–－]\Z")
# Hebrew joins a preposition to a number with a hyphen.
_POSSIBLE_SIGN = re.compile(r"(?<![א-ת])[-−–—－‐‑(▲△±][\s\u200e\u200f]?\Z")
MAX_CUE_DISTANCE = 24
_TWO_WORDS = re.compile(r" ([\w-]+) (\w{1,4})\b")


def read_sign(text: str, start: int, end: int, unit: UnitMatch, tag: str | None) -> int:
    """Return -1 if the number at ``text[start:end]`` is negative, 0 if it may be, and otherwise 1."""
    outer_start, outer_end = (unit.start, unit.end) if unit.units else (start, end)
    prefixes = [text[max(0, position - 8) : position] for position in {start, outer_start}]
    # Accounts put a negative sum or percentage in parentheses, but not a temperature or a weight.
    is_physical = bool(unit.units) and not unit.has_dimension("currency") and "%" not in text[outer_start:outer_end]
    for prefix in prefixes if not text[start].isalpha() else ():
        if _POSSIBLE_SIGN.search(prefix[-2:]) and not (is_physical and prefix.endswith("(")):
            is_bullet = len(prefix) == 1 and not unit.units
            return -1 if _MINUS_SIGN.search(prefix) and not _RANGE_START.search(prefix) and not is_bullet else 0
    before = lowercase_text(text[max(0, outer_start - MAX_CUE_DISTANCE) : outer_start]).rstrip()
    after = lowercase_text(text[outer_end : outer_end + MAX_CUE_DISTANCE])
    (minus_words, cues, zeros), profile = _load_cues(tag), get_profile(tag)
    is_temperature = unit.has_dimension("temperature")
    if before.endswith(minus_words):
        previous_word, last_word = ["", "", *before.split()][-2:]
        if previous_word in profile.get_words("quantities", "minus_idioms"):  # "au moins" is "at least".
            return 1
        # Elsewhere "minus" can be a subtraction, which has many translations.
        is_sign = last_word in minus_words and previous_word in profile.get_words("quantities", "minus_contexts")
        return -1 if is_temperature or is_sign else 0
    if (match := _TWO_WORDS.match(after)) and match[2].startswith(zeros):  # "below zero"
        return 1 if match[1] in profile.get_words("quantities", "above_zero") else -is_temperature
    if is_temperature:
        if not profile.get_words("quantities", "minus_suffixes").isdisjoint(re.findall(r"\w+", after)[:1]):
            return -1
        if any(cue in before or cue in after for cue in cues):
            return 0
    return 0 if after.lstrip().startswith(("minus", "mínus")) or text[end : end + 1] in ("-", "−") else 1


def states_decrease(text: str, tag: str | None) -> bool:
    """Whether ``text`` has a word such as "fell" or "discount", which can take the place of a minus sign."""
    stems = get_profile(tag).get_words("quantities", "decrease")
    text = lowercase_text(text)
    return any(re.search((r"\b" if stem[0] < "\u3000" else "") + stem, text) for stem in stems)


@cache
def _load_cues(tag: str | None) -> tuple[tuple[str, ...], ...]:
    """Return the words that precede a negative number, the stems of phrases such as "below zero", and of "zero"."""
    language = get_profile(tag).language
    positive = get_spellings(7, language)
    minus_words = {
        spelling.removesuffix(seven).strip(" \u200b")
        for spelling in get_spellings(-7, language)
        for seven in positive
        if spelling.endswith(seven)
    } - {""}
    stems = get_profile(tag).get_words("quantities", "below_zero")
    zeros = {
        zero[: max(3, len(zero) - 1)] for zero in get_spellings(0, language) if len(zero) > 2 or not zero.isascii()
    }
    zeros |= get_profile(tag).get_words("quantities", "zero_stems")
    return (*minus_words, *stems), (*stems, *zeros), tuple(zeros)
