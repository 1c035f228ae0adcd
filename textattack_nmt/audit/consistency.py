"""Detectors for the behavioural tests. They know the edit and the clean translation, so they need no model."""

import langcodes

from textattack_nmt.audit.behaviors import MIN_CONTEXT_LENGTH, NAMES
from textattack_nmt.core.records import AttackExample, Detection, LanguagePair, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector, create_detection
from textattack_nmt.detectors.length import compute_log_length_ratio, measure_length
from textattack_nmt.detectors.messages import describe_mismatch, quote_excerpt
from textattack_nmt.detectors.name import MIN_SPELLING_SIMILARITY
from textattack_nmt.detectors.name_spans import compute_spelling_similarity
from textattack_nmt.detectors.tokens import split_tokens
from textattack_nmt.text.segmentation import is_cjk

# A sentence is missing if less than this fraction of its clean translation's n-grams remains. A rewording keeps more.
MIN_NGRAM_RECALL = 0.3
# A translation of fewer letters may be reworded entirely.
MIN_TRANSLATION_LENGTH = 15


class AddedNameDetector(RuleDetector):
    """The name that the ``name`` test put into the source must be in the translation."""

    error_type = "name"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if not isinstance(example, AttackExample):
            return None
        for name in NAMES:
            is_added = name in example.source and name not in example.clean.source
            # In a joined input, the name may be part of another sentence.
            if is_added and len(example.source) - len(example.clean.source) <= len(f"{name}: "):
                if compute_spelling_similarity(name, example.translation) >= MIN_SPELLING_SIMILARITY:
                    return None
                start = example.source.index(name)
                description = describe_mismatch("name", example, [(start, start + len(name))], [])
                return create_detection(self.error_type, 0.9, description)
        return None


class LastSentenceDetector(RuleDetector):
    """A sentence that is translated on its own must also be translated at the end of a long input."""

    error_type = "omission"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if not isinstance(example, AttackExample) or not example.source.endswith(example.clean.source[1:]):
            return None
        clean, start = example.clean, len(example.source) - len(example.clean.source)
        # The margin allows for tokens that merge or split where the sentences are joined.
        if measure_length(example.source[:start]) < MIN_CONTEXT_LENGTH / 2:
            return None
        if compute_log_length_ratio(example, self.languages) > max(0, compute_log_length_ratio(clean, self.languages)):
            return None
        if measure_length(clean.translation) < MIN_TRANSLATION_LENGTH:
            return None
        size = 2 if is_cjk(clean.translation) else 4
        expected = "".join(split_tokens(clean.translation))
        ending = "".join(split_tokens(example.translation))[-2 * len(expected) :]
        ngrams = [expected[index : index + size] for index in range(len(expected) - size + 1)]
        if sum(ngram in ending for ngram in ngrams) >= MIN_NGRAM_RECALL * len(ngrams):
            return None
        message = f"The translation leaves out the last part, {quote_excerpt(clean.source)}, which is translated alone."
        return self.create_detection(0.9, message, (start, len(example.source)))


def keeps_name_spelling(languages: LanguagePair) -> bool:
    """Whether the target language is written in Latin script, so that a name in that script is not transcribed."""
    return langcodes.Language.get(languages.target or "und").maximize().script == "Latn"


def create_consistency_detectors(context: DetectorContext) -> list[RuleDetector]:
    name_detectors = [AddedNameDetector(context)] if keeps_name_spelling(context.languages) else []
    return [*name_detectors, LastSentenceDetector(context)]
