"""Bootstrap intervals over sentences, in constant memory.

Each sentence gets a Poisson weight in each resample, so totals can be summed as rows stream by. The weights depend
only on the row's index, which pairs any two systems that ran on the same rows.

An array of ``samples`` holds a figure for the real corpus, followed by one for each resample.
"""

from collections.abc import Callable, Mapping, Sequence
from math import exp, factorial

import numpy as np

RESAMPLE_COUNT = 1000
BUCKET_BITS = 10
type Statistics = Mapping[str, Sequence[float]]
type Totals = dict[str, np.ndarray]

# The inverse CDF of Poisson(1) at 16 bits. A table lookup is ten times as fast as NumPy's Poisson sampler.
_POISSON_TABLE = np.searchsorted(
    np.cumsum([exp(-1) / factorial(count) for count in range(12)]), (np.arange(2**16) + 0.5) / 2**16
).astype(float)
# The bucket of each row index, cyclically. The powers of two come first, so that the first rows swap independently.
_BUCKET_ORDER = np.array(
    sorted(np.random.default_rng(0).permutation(range(1, 2**BUCKET_BITS)), key=lambda bucket: bucket.bit_count() > 1)
)


class Bootstrap:
    """``totals[name]`` is (1 + RESAMPLE_COUNT, k): the weighted sums of the statistics called ``name``.

    ``buckets[name]`` is (2 ** BUCKET_BITS, k): their sums over disjoint sets of rows, for the permutation test.
    """

    def __init__(self, totals: Totals | None = None, buckets: Totals | None = None) -> None:
        self.totals, self.buckets = totals or {}, buckets or {}
        self._random, self._row_count = np.random.default_rng(0), 0

    def add_rows(self, rows: Sequence[Statistics]) -> None:
        weights = np.ones((len(rows), 1 + RESAMPLE_COUNT))
        weights[:, 1:] = _POISSON_TABLE[self._random.integers(2**16, size=(len(rows), RESAMPLE_COUNT), dtype=np.uint16)]
        row_buckets = _BUCKET_ORDER[(self._row_count + np.arange(len(rows))) % len(_BUCKET_ORDER)]
        self._row_count += len(rows)
        for name in dict.fromkeys(name for row in rows for name in row):
            indices = [index for index, row in enumerate(rows) if name in row]
            values = np.array([rows[index][name] for index in indices], dtype=float)
            row_weights = weights if len(indices) == len(rows) else weights[indices]
            self.totals[name] = self.totals.get(name, 0) + row_weights.T @ values
            buckets = self.buckets.setdefault(name, np.zeros((2**BUCKET_BITS, values.shape[1])))
            np.add.at(buckets, row_buckets[indices], values)


def average_runs(runs: Sequence[Bootstrap]) -> Bootstrap:
    """Average several ``runs`` on the same rows. Each resample also draws its runs with replacement."""
    counts = np.random.default_rng(1).multinomial(len(runs), np.full(len(runs), 1 / len(runs)), RESAMPLE_COUNT)
    weights = np.vstack([np.ones(len(runs)), counts]) / len(runs)
    names = [name for name in runs[0].totals if all(name in run.totals for run in runs)]
    return Bootstrap(
        {name: np.einsum("br,rbw->bw", weights, np.stack([run.totals[name] for run in runs])) for name in names},
        {name: np.mean([run.buckets[name] for run in runs], axis=0) for name in names},
    )


def score_resamples(compute_score: Callable[[np.ndarray], float], totals: np.ndarray) -> np.ndarray:
    """Score each row of ``totals``. A resample that drew no sentence gets NaN."""
    return np.array([compute_score(row) if row.any() else np.nan for row in totals])


def divide_samples(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    numerator, denominator = numerator.ravel(), denominator.ravel()
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator != 0)


def get_point_estimate(samples: np.ndarray) -> float | None:
    return None if np.isnan(samples[0]) else round(float(samples[0]), 4)


def compute_interval(samples: np.ndarray) -> list[float] | None:
    """Return the central 95% of the resamples."""
    if np.isnan(samples[1:]).all():
        return None
    return np.nanpercentile(samples[1:], [2.5, 97.5]).round(4).tolist()


def summarize_samples(samples: np.ndarray) -> dict[str, object]:
    return {"value": get_point_estimate(samples), "interval": compute_interval(samples)}
