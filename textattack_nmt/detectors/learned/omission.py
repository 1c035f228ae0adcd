"""``omission``: the translation drops a clause or a sentence."""

import math
from collections.abc import Iterator

import numpy as np

from textattack_nmt.core.records import TranslationExample
from textattack_nmt.detectors.learned.alignment import Aligner, Alignment, Segment
from textattack_nmt.detectors.learned.coverage import find_coverage_candidates
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector, prefix_features
from textattack_nmt.detectors.length import compute_log_length_ratio
from textattack_nmt.detectors.messages import Description, quote_excerpt

# A sentence of which a larger fraction of the tokens is mutually aligned was merged with its neighbour.
MAX_MUTUAL_FRACTION = 0.5


class OmissionDetector(TwoStageDetector):
    error_type = "omission"

    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        sentence_candidates = [
            item for segment in alignment for item in self._find_dropped_sentences(segment, alignment)
        ]
        return find_coverage_candidates(example, alignment, self.languages) + sentence_candidates

    def _find_dropped_sentences(self, segment: Segment, alignment: Alignment) -> Iterator[Candidate]:
        """A short sentence is too small a part of its segment for the coverage features."""
        source, target = segment.source, segment.target
        if len(source.sentences) <= len(target.sentences):
            return
        log_ratio = compute_log_length_ratio(TranslationExample(source.excerpt, target.excerpt), self.languages)
        for span in source.sentences:
            indices = source.select_tokens(span)
            similarities, is_mutual = source.similarities[indices], source.is_mutual[indices]
            if is_mutual.mean() <= MAX_MUTUAL_FRACTION and any(map(str.isalpha, source.text[slice(*span)])):
                features = {
                    "similarity": similarities.mean(),
                    "max_similarity": similarities.max(),
                    "other_similarity": np.delete(source.similarities, indices).mean(),
                    "mutual": is_mutual.mean(),
                    "has_mutual": is_mutual.any(),
                    "target_similarity": target.similarities.mean(),
                    "log_token_count": math.log(len(indices)),
                    "log_length_ratio": max(-0.5, min(0.5, log_ratio)),
                    "has_fewer_sentences": sum(len(s.source.sentences) - len(s.target.sentences) for s in alignment)
                    > 0,
                }
                yield Candidate(prefix_features("sentence", features), span)

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        span = candidates[0].source_span or (0, len(example.source))
        excerpt = quote_excerpt(example.source[slice(*span)])
        return Description(f"The translation leaves out the part of the source around {excerpt}.", span)
