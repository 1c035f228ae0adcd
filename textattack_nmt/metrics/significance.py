"""Intervals and tests for counts, where a bootstrap of few events is too narrow."""

from collections.abc import Mapping
from math import exp, lgamma, log, sqrt
from statistics import NormalDist

SIGNIFICANCE_LEVEL = 0.05


def compute_wilson_interval(count: int, total: int) -> list[float]:
    """Return the 95% Wilson score interval of ``count`` out of ``total``, in percent."""
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)
    center = (count + z * z / 2) / (total + z * z)
    half_width = z * sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return [round(100 * max(0.0, center - half_width), 4), round(100 * min(1.0, center + half_width), 4)]


def compute_sign_test(worse_count: int, better_count: int) -> float:
    """Return the one-sided p-value that paired rows get worse no more often than better (McNemar's exact test)."""
    total = worse_count + better_count
    logs = (lgamma(total + 1) - lgamma(k + 1) - lgamma(total - k + 1) for k in range(worse_count, total + 1))
    return min(1.0, sum(exp(value - total * log(2)) for value in logs))


def adjust_p_values[K](p_values: Mapping[K, float]) -> dict[K, float]:
    """Apply Holm's correction for the number of tests."""
    adjusted, running_maximum = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        running_maximum = max(running_maximum, min(1.0, (len(p_values) - rank) * p_values[key]))
        adjusted[key] = running_maximum
    return {key: adjusted[key] for key in p_values}
