"""``leaked_noise``: the translation copies a misspelled word."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import RuleDetector
from textattack_nmt.detectors.messages import quote_items
from textattack_nmt.detectors.tokens import find_token_spans, lowercase_text, split_tokens

# A shorter misspelling is too often a word of the target language ("die", "den").
MIN_WORD_LENGTH = 4
# From this length on, a misspelling also counts as part of a compound or with an inflection.
MIN_SUBSTRING_LENGTH = 6
# Kana and Han characters delimit a word as a space does.
_WORD_LETTER = re.compile(r"[^\W\d_\u3040-\u9fff]")


class LeakedNoiseDetector(RuleDetector):
    error_type = "leaked_noise"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        leaks = [(word, span) for word in example.noisy_words if (span := _find_leak(word, example))]
        if not leaks:
            return None
        copies = tuple(example.translation[slice(*span)] for _, span in leaks)
        word, target_span = leaks[0]
        original = process.extractOne(lowercase_text(word), split_tokens(example.source), scorer=OSA.distance)
        source_span = find_token_spans(example.source)[original[2]] if original else None
        message = f"The translation copies the misspelling {quote_items(copies)} from its input."
        return Detection(self.error_type, 1 - 0.25 / len(leaks), True, message, source_span, target_span, added=copies)


def is_misspelling_copied(text: str, example: TranslationExample) -> bool:
    """Whether a word of ``text`` is, or was mistyped as, a misspelling that this detector reports for ``example``.

    The other detectors skip such a word, so that the copy counts as one error.
    """
    copies = [token for word in example.noisy_words if _find_leak(word, example) for token in split_tokens(word)]
    return any(OSA.distance(copy, token) <= 1 for copy in copies for token in split_tokens(text))


def _find_whole_word(word: str, text: str) -> Span | None:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        end = start + len(word)
        if not (start and _WORD_LETTER.match(text, start - 1)) and not _WORD_LETTER.match(text, end):
            return start, end
    return None


def _find_leak(word: str, example: TranslationExample) -> Span | None:
    word, source = lowercase_text(word), lowercase_text(example.source)
    translation = lowercase_text(example.translation)
    if len(word) < MIN_WORD_LENGTH or word not in translation:
        return None
    if _find_whole_word(word, source):
        return None
    if span := _find_whole_word(word, translation):
        return span
    # "Johnso" is a substring of the correct "Johnson".
    if len(word) >= MIN_SUBSTRING_LENGTH and word not in source and word[:-1] not in source:
        return translation.index(word), translation.index(word) + len(word)
    return None
