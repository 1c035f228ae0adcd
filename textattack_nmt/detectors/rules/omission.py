"""The rule of ``omission``: the translation is empty, truncated or far too short."""

import math

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, scale_score
from textattack_nmt.detectors.length import compute_log_length_ratio, measure_length

MIN_LENGTH_RATIO = 0.5


class OmissionRule(RuleDetector):
    """Finds empty and truncated translations, and those shorter than ``MIN_LENGTH_RATIO`` of the expected length."""

    error_type = "omission"
    has_graded_score = True

    def detect_error(self, example: TranslationExample) -> Detection | None:
        source_span = (0, len(example.source))
        if not measure_length(example.translation) and measure_length(example.source):
            return self.create_detection(1.0, "The translation is empty or has no words.", source_span)
        if example.is_truncated:
            return self.create_detection(1.0, "The translation is cut off at the output token limit.")
        log_ratio = compute_log_length_ratio(example, self.languages)
        if log_ratio >= 0:
            return None
        score = scale_score(log_ratio**2, math.log(MIN_LENGTH_RATIO) ** 2)
        message = "The translation is less than half as long as expected, so part of the source is missing."
        return self.create_detection(score, message, source_span, (0, len(example.translation)))
