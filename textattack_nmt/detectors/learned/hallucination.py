"""``hallucination``: the translation says what the source does not."""

from textattack_nmt.core.records import TranslationExample
from textattack_nmt.detectors.learned.alignment import Aligner, Alignment
from textattack_nmt.detectors.learned.coverage import find_coverage_candidates
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector
from textattack_nmt.detectors.messages import Description, quote_excerpt


class HallucinationDetector(TwoStageDetector):
    error_type = "hallucination"

    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        return find_coverage_candidates(example, alignment, self.languages)

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        span = candidates[0].target_span
        assert span is not None
        excerpt = quote_excerpt(example.translation[slice(*span)])
        message = f"The translation says something that the source does not, around {excerpt}."
        return Description(message, candidates[0].source_span, span)
