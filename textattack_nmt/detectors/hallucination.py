"""``hallucination``: the translation says what the source does not, which includes a chat model's commentary."""

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.detectors.alignment import Alignment
from textattack_nmt.detectors.base import DetectorContext, ErrorDetector
from textattack_nmt.detectors.commentary import CommentaryRule
from textattack_nmt.detectors.coverage import find_coverage_candidates
from textattack_nmt.detectors.messages import Description, quote_excerpt
from textattack_nmt.detectors.two_stage import Candidate, TwoStageDetector

# Below either value, no part of the translation stands out as the unsupported one.
MIN_RELATED_COSINE = 0.5
MIN_SPAN_LENGTH = 8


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


def create_hallucination_detector(context: DetectorContext) -> ErrorDetector:
    """Fall back on ``CommentaryRule`` alone if no encoder can judge the languages."""
    try:
        return HallucinationDetector(context)
    except UnsupportedError:
        return CommentaryRule(context)
