"""Estimates the mix of noise types and the misspellings from raw and corrected sentences."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from textattack_nmt.core.records import apply_edits
from textattack_nmt.text.noise.alignment import extract_changes
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.classification import classify_change
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.noise.word_lists import normalize_key
from textattack_nmt.text.segmentation import find_words, segment_text
from textattack_nmt.text.word_swaps import is_word_swap

_FITTING_ITERATIONS = 5
_FITTING_SENTENCE_COUNT = 500
# A type with too few sites never reaches its share, so its weight would grow without bound.
_MAX_WEIGHT_RATIO = 20


@dataclass(frozen=True)
class NoiseStatistics:
    """``replacements`` maps ``misspelling`` and ``abbreviation`` to the observed forms of each word or phrase."""

    word_count: int
    type_counts: Counter[str]
    replacements: dict[str, dict[str, list[str]]]

    @property
    def edit_rate(self) -> float:
        return self.type_counts.total() / max(self.word_count, 1)


def compute_statistics(pairs: Iterable[tuple[str, str]], language: str | None) -> NoiseStatistics:
    """Count the changes by type in the ``(raw, corrected)`` ``pairs``."""
    word_count, type_counts = 0, Counter[str]()
    replacements: dict[str, dict[str, list[str]]] = {"misspelling": {}, "abbreviation": {}}
    for raw, corrected in pairs:
        word_count += len(find_words(corrected, language))
        for old, new in extract_changes(corrected, raw, language):
            name = classify_change(old, new, language)
            type_counts[name] += 1
            if name in replacements and not is_word_swap(old, new, language):
                replacements[name].setdefault(normalize_key(old), []).append(new.lower())
    return NoiseStatistics(word_count, type_counts, replacements)


def fit_weights(
    statistics: NoiseStatistics, sentences: Sequence[str], noise_types: Mapping[str, NoiseType], language: str | None
) -> dict[str, float]:
    """Return percentage weights of ``noise_types`` under which noise on ``sentences`` has the mix of ``statistics``.

    Types differ in how often a sentence has a site for them, so the weights are scaled iteratively.
    """
    expected_shares = _normalize_counts({name: statistics.type_counts[name] for name in noise_types})
    weights = dict(expected_shares)
    stride = len(sentences) // (_FITTING_SENTENCE_COUNT + 1) + 1
    sample = [segment_text(text, language) for text in sentences[::stride]]
    for iteration in range(_FITTING_ITERATIONS if weights else 0):
        generator, pairs = NoiseGenerator(language, noise_types, weights), []
        for index, sentence in enumerate(sample):
            edit_count = max(1, round(statistics.edit_rate * len(sentence.words)))
            edits = generator.generate_edits(sentence, edit_count, f"{iteration} {index}")
            pairs.append((apply_edits(sentence.text, edits), sentence.text))
        counts = compute_statistics(pairs, language).type_counts
        shares = _normalize_counts({name: counts[name] + 1 for name in weights})
        weights = _normalize_counts(
            {
                name: min(weight * expected_shares[name] / shares[name], _MAX_WEIGHT_RATIO * expected_shares[name])
                for name, weight in weights.items()
            }
        )
    return {name: 100 * weight for name, weight in weights.items()}


def _normalize_counts(counts: Mapping[str, float]) -> dict[str, float]:
    total = sum(counts.values())
    return {name: count / total for name, count in counts.items() if count}
