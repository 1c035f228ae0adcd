"""The n-grams of a translation that contribute to its BLEU."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textattack_nmt.core.records import Span
from textattack_nmt.metrics.ngram import Bleu

MAX_ORDER = 4


@dataclass(frozen=True)
class Match:
    """An n-gram that a reference has too. Repeats beyond the reference's count share their ``credit``."""

    span: Span
    order: int
    credit: float


def _list_ngrams(tokens: Sequence[str]) -> list[tuple[int, tuple[str, ...]]]:
    return [(i, tuple(tokens[i : i + n])) for n in range(1, MAX_ORDER + 1) for i in range(len(tokens) - n + 1)]


def find_matches(translation: str, references: Sequence[str], language: str | None) -> list[Match]:
    tokenize = Bleu(language).tokenize_text
    tokens, spans, cursor = tokenize(translation), [], 0
    for token in tokens:
        start = translation.find(token, cursor)
        cursor = cursor if start < 0 else start + len(token)
        spans.append((cursor if start < 0 else start, cursor))
    reference_counts: Counter[tuple[str, ...]] = Counter()
    for reference in references:
        reference_counts |= Counter(ngram for _, ngram in _list_ngrams(tokenize(reference)))
    ngrams = _list_ngrams(tokens)
    counts = Counter(ngram for _, ngram in ngrams)
    return [
        Match(
            (spans[i][0], spans[i + len(ngram) - 1][1]), len(ngram), min(1.0, reference_counts[ngram] / counts[ngram])
        )
        for i, ngram in ngrams
        if ngram in reference_counts
    ]
