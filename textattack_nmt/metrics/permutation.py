"""A paired permutation test of corpus scores, which holds its level at every sample size.

If two systems are equivalent, swapping their outputs on any rows leaves the distribution of the difference unchanged.
``Bootstrap`` sums the rows in buckets, and permutation ``j`` swaps bucket ``b`` if ``j & b`` has an odd bit count.
These permutations form a group, so the test is exact. Up to ``BUCKET_BITS`` rows, they are all the permutations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from textattack_nmt.metrics.bootstrap import BUCKET_BITS, Bootstrap, score_resamples, summarize_samples


@dataclass(frozen=True)
class CorpusScore:
    """A score of additive row statistics. ``totals`` and ``buckets`` are their sums, as in ``Bootstrap``."""

    compute_score: Callable[[np.ndarray], float]
    totals: np.ndarray
    buckets: np.ndarray

    @classmethod
    def from_bootstrap(
        cls, bootstrap: Bootstrap, compute_score: Callable[[np.ndarray], float], *names: str
    ) -> "CorpusScore":
        """``compute_score`` receives the concatenated statistics of ``names``."""
        totals, buckets = (np.hstack([sums[name] for name in names]) for sums in (bootstrap.totals, bootstrap.buckets))
        return cls(compute_score, totals, buckets)

    @cached_property
    def samples(self) -> np.ndarray:
        return score_resamples(self.compute_score, self.totals)


@dataclass(frozen=True)
class Difference:
    """Each array starts with the observed difference. Its bootstrap resamples or its permutations follow."""

    samples: np.ndarray
    permutations: np.ndarray


def compute_ratio(statistics: np.ndarray) -> float:
    """The ``compute_score`` of ``(numerator, denominator)`` statistics."""
    return statistics[0] / statistics[1] if statistics[1] else np.nan


@cache
def _create_swap_matrix() -> np.ndarray:
    indices = np.arange(2**BUCKET_BITS)
    return (np.bitwise_count(indices[:, None] & indices) % 2).astype(float)


def subtract_scores(first: CorpusScore, second: CorpusScore) -> Difference:
    """Return ``first`` less ``second``, which were measured on the same rows."""
    swapped = _create_swap_matrix() @ (second.buckets - first.buckets)
    first_scores = score_resamples(first.compute_score, first.totals[0] + swapped)
    second_scores = score_resamples(second.compute_score, second.totals[0] - swapped)
    return Difference(first.samples - second.samples, first_scores - second_scores)


def compare_with_zero(bootstrap: Bootstrap, name: str) -> Difference:
    """Return the mean of a paired difference whose statistics, called ``name``, are ``(sum, count)``."""
    mean = CorpusScore.from_bootstrap(bootstrap, compute_ratio, name)
    return subtract_scores(mean, CorpusScore(compute_ratio, mean.totals * (0, 1), mean.buckets * (0, 1)))


def compute_p_value(difference: Difference) -> float | None:
    """Return the two-sided p-value of the hypothesis that the two systems are exchangeable."""
    magnitudes = np.abs(difference.permutations)
    if np.isnan(magnitudes[0]):
        return None
    # Ties within rounding error count, and so do undefined scores.
    return round(float(np.mean(~(magnitudes < magnitudes[0] - 1e-9))), 6)


def summarize_difference(difference: Difference) -> dict[str, Any]:
    return {**summarize_samples(difference.samples), "p": compute_p_value(difference)}
