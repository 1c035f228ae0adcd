"""The paper's future work (section 8): a statistical word aligner in place of attention."""

from collections.abc import Sequence

import numpy as np

from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.engine.context import SentenceContext, compute_overlaps
from textattack_nmt.engine.matches import find_matches
from textattack_nmt.engine.samplers import compute_logs
from textattack_nmt.text.segmentation import find_words

ITERATION_COUNT = 5
# How strongly alignments keep to the diagonal: fast_align's initial value (Dyer et al. 2013).
DIAGONAL_TENSION = 4.0
# Weights are raised to this power, which concentrates the draws on the best words.
WEIGHT_EXPONENT = 3.0


class AlignmentSampler:
    """Weights a source word by the BLEU contribution of the target words that are aligned to it."""

    required_capabilities = Capability.TRANSLATION

    def __init__(self) -> None:
        self.translation_table: dict[str, dict[str, float]] = {}

    def fit_corpus(self, victim: BaseVictim, sources: Sequence[str]) -> None:
        """Train IBM model 1 on the victim's translations of ``sources``."""
        from nltk.translate import AlignedSent, IBMModel1

        def split_words(text: str, language: str | None) -> list[str]:
            return [word.text.casefold() for word in find_words(text, language)]

        bitext = [
            AlignedSent(split_words(translation, victim.languages.target), split_words(source, victim.languages.source))
            for source, translation in zip(sources, victim.translate_texts(sources), strict=True)
        ]
        if bitext := [pair for pair in bitext if pair.words and pair.mots]:
            table = IBMModel1(bitext, ITERATION_COUNT).translation_table
            self.translation_table = {word: dict(row) for word, row in table.items()}

    def compute_log_weights(self, context: SentenceContext) -> list[float]:
        assert context.victim and context.translation is not None
        language = context.victim.languages.target
        target_words = find_words(context.translation, language)
        if not target_words:
            return [0.0] * len(context.words)
        source_words = [word.text.casefold() for word in context.words]
        rows = [self.translation_table.get(word.text.casefold(), {}) for word in target_words]
        lexical = np.array([[row.get(word, 0.0) for word in source_words] for row in rows]) + 1e-3  # (target, source)
        target_offsets, source_offsets = (np.linspace(0, 1, size) for size in lexical.shape)
        posterior = lexical * np.exp(-DIAGONAL_TENSION * np.abs(target_offsets[:, None] - source_offsets))
        posterior /= posterior.sum(1, keepdims=True)

        matches = find_matches(context.translation, context.references, language)
        target_spans = [(word.start, word.end) for word in target_words]
        is_in_match = compute_overlaps(target_spans, [match.span for match in matches]) > 0
        orders = np.array([match.order for match in matches], dtype=int)
        # Each order is a factor of BLEU, so a match counts by its share of the matches of its order.
        contributions = is_in_match @ (1 / np.bincount(orders)[orders]) + 0.01
        return compute_logs((contributions @ posterior) ** WEIGHT_EXPONENT)
