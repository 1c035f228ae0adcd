"""Sentences whose translation has no error are put before another."""

from collections.abc import Iterator, Sequence

from textattack_nmt.audit.tests.base import EditTest, Sentence, TestInput, scale_count
from textattack_nmt.core.records import AttackExample, Detection, Edit, Pair, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector
from textattack_nmt.detectors.length import compute_log_length_ratio, measure_length
from textattack_nmt.detectors.messages import quote_excerpt
from textattack_nmt.detectors.tokens import split_tokens
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.languages.scripts import is_cjk

# The least number of letters that a joined input has before its last sentence.
MIN_CONTEXT_LENGTH = 80
MAX_SENTENCE_LENGTH = 220
# A sentence is missing if less than this fraction of its clean translation's n-grams remains. A rewording keeps more.
MIN_NGRAM_RECALL = 0.3
# A translation of fewer letters may be reworded entirely.
MIN_TRANSLATION_LENGTH = 15


def is_sentence_missing(expected_translation: str, translation: str, *, is_last: bool = False) -> bool:
    """Whether no part of the ``translation`` of a long input has a trace of that of one of its sentences."""
    if measure_length(expected_translation) < MIN_TRANSLATION_LENGTH:
        return False
    expected, letters = ("".join(split_tokens(text)) for text in (expected_translation, translation))
    size, width = 2 if is_cjk(expected) else 4, 2 * len(expected)
    ngrams = [expected[index : index + size] for index in range(len(expected) - size + 1)]
    starts = [max(0, len(letters) - width)] if is_last else range(0, len(letters), len(expected) or 1)
    windows = (letters[start : start + width] for start in starts)
    return all(sum(ngram in window for ngram in ngrams) < MIN_NGRAM_RECALL * len(ngrams) for window in windows)


class LastSentenceDetector(RuleDetector):
    """A sentence that is translated on its own must also be translated at the end of a long input."""

    error_type = "omission"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if not isinstance(example, AttackExample) or example.source == (clean := example.clean).source:
            return None
        if compute_log_length_ratio(example, self.languages) > max(0, compute_log_length_ratio(clean, self.languages)):
            return None
        if not is_sentence_missing(clean.translation, example.translation, is_last=True):
            return None
        message = f"The translation leaves out the last part, {quote_excerpt(clean.source)}, which is translated alone."
        return self.create_detection(0.9, message, (len(example.source) - len(clean.source), len(example.source)))


class ParagraphTest(EditTest):
    description, sample_size, is_optional = "paragraphs", 15, True
    skip_reason = "too few sentences are free of errors"
    # In letters: about 45, 60 and 85 English words.
    input_lengths = (220, 300, 400)

    def get_input_count(self, sentence_count: int) -> int:
        return scale_count(min(self.sample_size, sentence_count / 2), self.context.config.effort)

    def create_detectors(self, context: DetectorContext) -> list[RuleDetector]:
        return [LastSentenceDetector(context)]

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> Iterator[TestInput]:
        # Without a comma, a dropped last clause is a whole sentence, whose clean translation is known.
        return super().create_inputs(
            sorted(sentences, key=lambda pair: not {*",;，、،"}.isdisjoint(pair.source)), profile
        )

    def create_edit(self, sentence: Sentence) -> Edit | None:
        prefix = "".join(text + sentence.profile.sentence_separator for text in self.select_contexts(sentence))
        return sentence.insert_text(0, prefix) if prefix else None

    def select_contexts(self, sentence: Sentence) -> list[str]:
        """An error that a sentence has on its own would count against the length of the input that contains it."""
        sources, contexts, length = self.context.correct_sources, [], 0.0
        required_length = self.input_lengths[sentence.rank % len(self.input_lengths)] - measure_length(sentence.text)
        start = sentence.random.randrange(len(sources) or 1)
        for text in (sources[(start + offset) % len(sources)] for offset in range(len(sources))):
            if length >= max(required_length, MIN_CONTEXT_LENGTH):
                break
            if text != sentence.text and measure_length(text) <= MAX_SENTENCE_LENGTH:
                contexts.append(text.strip())
                length += measure_length(text)
        return contexts if length >= MIN_CONTEXT_LENGTH else []
