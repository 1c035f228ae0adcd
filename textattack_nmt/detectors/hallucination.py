"""``hallucination``: the translation says what the source does not, which includes a chat model's commentary."""

import re

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.alignment import Alignment
from textattack_nmt.detectors.base import RuleDetector
from textattack_nmt.detectors.coverage import find_coverage_candidates
from textattack_nmt.detectors.length import compute_log_length_ratio
from textattack_nmt.detectors.messages import Description, quote_excerpt
from textattack_nmt.detectors.two_stage import Candidate, TwoStageDetector

# Below either value, no part of the translation stands out as the unsupported one.
MIN_RELATED_COSINE = 0.5
MIN_SPAN_LENGTH = 8
_TRANSLATION_WORD = (
    r"translat|übersetz|tradu[ciktzç]|vertal|tłumacz|překl|přelo|перев[оеё]|翻译|翻譯|翻訳|訳|번역|अनुवाद|ترجم"
)
_MENTIONS_TRANSLATION = re.compile(rf"{_TRANSLATION_WORD}|interpret|dolmetsch|译|\bAI\b|\bKI\b|\bIA\b", re.IGNORECASE)
_COMMENTARY = re.compile(
    rf"""^[^\n:：]{{0,60}}(?:{_TRANSLATION_WORD})[^\n:：]{{0,40}}[:：]  # "Here is the translation:"
    | (?:\n|\()\s*\(?(?:note|hinweis|anmerkung|remarque|nota|注)\s?[:：].*
    | \n[^\n]*(?:{_TRANSLATION_WORD}).*
    | \bas\ an\ AI\b.*""",
    re.IGNORECASE | re.VERBOSE,
)


class CommentaryRule(RuleDetector):
    """Finds a preamble or a note about the translation. It is too short for the encoders to notice."""

    error_type = "hallucination"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        match = _COMMENTARY.search(example.translation)
        if not match or _MENTIONS_TRANSLATION.search(example.source):
            return None
        has_new_separator = sum(map(example.translation.count, ":：\n")) > sum(map(example.source.count, ":：\n"))
        if not has_new_separator or compute_log_length_ratio(example, self.languages) <= 0:
            return None
        message = f"The output adds the commentary {quote_excerpt(match[0])} to the translation."
        return self.create_detection(0.95, message, None, match.span())


class HallucinationDetector(TwoStageDetector):
    error_type = "hallucination"
    rule_class = CommentaryRule

    def find_candidates(self, example: TranslationExample, alignment: Alignment) -> list[Candidate]:
        return find_coverage_candidates(example, alignment, self.languages)

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        span = candidates[0].target_span
        if span is None or span[1] - span[0] < MIN_SPAN_LENGTH or candidates[0].features["cosine"] < MIN_RELATED_COSINE:
            spans = (0, len(example.source)), (0, len(example.translation))
            return Description("The translation does not say what the source says.", *spans)
        excerpt = quote_excerpt(example.translation[slice(*span)])
        message = f"The translation says something that the source does not, around {excerpt}."
        return Description(message, candidates[0].source_span, span)
