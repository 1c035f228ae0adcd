"""``mistranslation``: the translation renders a word or phrase with another meaning."""

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.detectors.base import DetectorContext, ErrorDetector


def create_mistranslation_detector(context: DetectorContext) -> ErrorDetector:
    raise UnsupportedError("needs a judge")
