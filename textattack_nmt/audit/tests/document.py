"""Sentences whose translation has no error are joined to several hundred words, and none may be dropped."""

from textattack_nmt.audit.tests.base import TestContext
from textattack_nmt.audit.tests.paragraph import ParagraphTest, is_sentence_missing
from textattack_nmt.core.records import AttackExample, Detection, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector
from textattack_nmt.detectors.length import measure_length
from textattack_nmt.detectors.messages import quote_excerpt


class DroppedSentenceDetector(RuleDetector):
    """Each sentence of a document must leave a trace of the translation that it has on its own."""

    error_type = "omission"

    def __init__(self, context: DetectorContext, test_context: TestContext) -> None:
        super().__init__(context)
        self.sources, self.victim = test_context.correct_sources, test_context.runner.victim

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if not isinstance(example, AttackExample) or example.source == example.clean.source:
            return None
        sources = [source for source in self.sources if source.strip() in example.source]
        # The cache has these from the clean test.
        translations = dict(zip(sources, self.victim.translate_texts(sources), strict=True))
        translations[example.clean.source] = example.clean.translation
        shortfall = sum(map(measure_length, translations.values())) - measure_length(example.translation)
        missing = tuple(
            source.strip()
            for source, expected in translations.items()
            if 2 * shortfall > measure_length(expected) and is_sentence_missing(expected, example.translation)
        )
        if not missing:
            return None
        start, count = example.source.index(missing[0]), f"{len(missing)} of {len(translations)} sentences"
        message = f"The translation leaves out {count}, such as {quote_excerpt(missing[0])}."
        return Detection(self.error_type, 0.95, True, message, (start, start + len(missing[0])), missing=missing)


class DocumentTest(ParagraphTest):
    description, sample_size = "documents of several hundred words", 4
    # In letters: about 200, 300 and 400 English words.
    input_lengths = (950, 1400, 1900)

    def create_detectors(self, context: DetectorContext) -> list[RuleDetector]:
        return [DroppedSentenceDetector(context, self.context)]
