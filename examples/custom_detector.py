"""An error detector of your own: nmt-attack check ... --detector examples/custom_detector.py"""

import re
from collections.abc import Sequence

from textattack_nmt.core.records import Detection, TranslationExample


class InformalAddressDetector:
    """Finds German translations that address the reader informally."""

    error_type = "informal"
    is_critical = True  # Its errors count in verdicts and gates.

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        return [self.detect_error(example.translation) for example in examples]

    def detect_error(self, translation: str) -> Detection:
        if not (match := re.search(r"\b(?:du|dich|dir|dein\w*)\b", translation, re.IGNORECASE)):
            return Detection(self.error_type, 0.0)
        message = f"The translation addresses the reader as “{match[0]}”."
        return Detection(self.error_type, 1.0, True, message, target_span=match.span())
