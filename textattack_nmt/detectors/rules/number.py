"""``number``: a number, date, amount or unit is changed, dropped or added."""

import re

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, create_detection
from textattack_nmt.detectors.messages import describe_mismatch, quote_items
from textattack_nmt.detectors.rules.leaked_noise import is_misspelling_copied
from textattack_nmt.detectors.rules.quantities.conflicts import find_conflicts
from textattack_nmt.detectors.rules.quantities.extraction import Certainty, Quantity, find_quantities
from textattack_nmt.detectors.rules.quantities.matching import has_counterpart
from textattack_nmt.detectors.tokens import split_tokens
from textattack_nmt.languages.profile import get_profile

# Languages whose inflected number words the vocabulary covers. In the others, a small number may be spelled out in a
# form that is not recognized, so it counts only if another number replaces it.
FULLY_SPELLED_LANGUAGES = frozenset("en de fr es it pt nl ro ru pl sv da zh ja".split())
MAX_USUALLY_SPELLED = 100
_DIGIT = re.compile(r"\d")


class NumberDetector(RuleDetector):
    error_type = "number"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        source, translation = example.source, example.translation
        source_language, target_language = self.languages.source, self.languages.target
        if self._has_nothing_required(example):
            return None
        source_quantities = find_quantities(source, self.languages.source_tag, is_source=True)
        target_quantities = find_quantities(translation, self.languages.target_tag)
        missing = _find_unmatched(source_quantities, source, target_quantities, translation, target_language)
        added = _find_unmatched(target_quantities, translation, source_quantities, source, source_language)
        if copied := [quantity for quantity in missing if _is_copied_misspelling(quantity, example)]:
            missing = [quantity for quantity in missing if quantity not in copied]
            # Without its misspelled word, "120 million" reads as the number 120.
            copied_text = " ".join(source[quantity.start : quantity.end] for quantity in copied).replace(",", ".")
            added = [q for q in added if translation[q.start : q.end].replace(",", ".") not in copied_text.split()]
        replaced_kinds = {quantity.kind for quantity in missing} & {quantity.kind for quantity in added}
        missing = [q for q in missing if q.kind in replaced_kinds or _is_required(q, source, target_language)]
        added = [
            quantity
            for quantity in added
            if quantity.kind in replaced_kinds
            or (_is_required(quantity, translation, source_language) and _is_plain_numeral(quantity, translation))
        ]
        source_spans = [(quantity.start, quantity.end) for quantity in missing]
        target_spans = [(quantity.start, quantity.end) for quantity in added]
        for source_span, target_span in find_conflicts(example, self.languages, source_quantities, target_quantities):
            source_spans.append(source_span)
            target_spans.append(target_span)
        if not source_spans and not target_spans:
            return None
        is_date = all(quantity.kind != "number" for quantity in missing + added) and bool(missing)
        description = describe_mismatch("date" if is_date else "number", example, source_spans, target_spans)
        if description.missing == description.added and (separator := self._find_misread_separator(description.added)):
            is_decimal = separator == get_profile(self.languages.target_tag).decimal_separator
            roles = ("thousands", "decimals") if is_decimal else ("decimals", "thousands")
            message = (
                f"The translation copies {quote_items(description.added)} unchanged, which changes the value: "
                f"“{separator}” separates {roles[0]} in the source's language and {roles[1]} in the translation's."
            )
            description = description._replace(message=message)
        return create_detection(self.error_type, 1 - 0.2 / len(source_spans + target_spans), description)

    def _find_misread_separator(self, numerals: tuple[str, ...]) -> str | None:
        source, target = map(get_profile, (self.languages.source_tag, self.languages.target_tag))
        match = re.search(r"(?<=\d)[.,](?=\d{3})", " ".join(numerals))
        return match[0] if match and source.decimal_separator != target.decimal_separator else None

    def _has_nothing_required(self, example: TranslationExample) -> bool:
        """A fast test that holds for most pairs: neither text has a digit, and the source has no number word."""
        number_words = get_profile(self.languages.source).numbers.significant_tokens
        return not _DIGIT.search(example.source + example.translation) and number_words.isdisjoint(
            split_tokens(example.source)
        )


def _find_unmatched(
    quantities: list[Quantity], text: str, others: list[Quantity], other_text: str, other_language: str | None
) -> list[Quantity]:
    return [
        quantity
        for quantity in quantities
        if quantity.certainty and not has_counterpart(quantity, text, others, other_text, other_language)
    ]


def _is_required(quantity: Quantity, text: str, other_language: str | None) -> bool:
    """Whether it is an error that ``quantity`` of ``text`` has no counterpart, although no number replaces it."""
    value = next(iter(quantity.values), MAX_USUALLY_SPELLED + 1)
    if quantity.certainty < Certainty.REQUIRED or value in (0, 1):  # "1 day" is "a day", and 8:00 is "8 o'clock".
        return False
    if quantity.start and text[quantity.start - 1] == ":" and value in (15, 30, 45):  # "half past"
        return False
    return other_language in FULLY_SPELLED_LANGUAGES or (value > MAX_USUALLY_SPELLED and not quantity.is_spelled)


def _is_copied_misspelling(quantity: Quantity, example: TranslationExample) -> bool:
    """Whether the translation has a misspelling of a word of ``quantity``, which is ``leaked_noise``."""
    text = example.source[quantity.start : quantity.end]
    return is_misspelling_copied(text, example) and all(d in example.translation for d in re.findall(r"\d+", text))


def _is_plain_numeral(quantity: Quantity, text: str) -> bool:
    """False for number words, which idioms add, and for the digits of a name such as COVID-19."""
    prefix = text[max(0, quantity.start - 2) : quantity.start].removesuffix("-")[-1:]
    return not quantity.is_spelled and not (prefix.isascii() and prefix.isalpha())
