"""Position samplers. A sampler gives each word a log weight, and ``draw_positions`` turns weights into an order."""

from collections.abc import Sequence
from math import log
from random import Random
from typing import Protocol

import numpy as np

from textattack_nmt.engine.context import SentenceContext

# The least weight. A word with zero weight is drawn last, so that the edit budget is still spent.
EPSILON = 1e-30


class PositionSampler(Protocol):
    """A sampler that learns from the victim's output also defines ``fit_corpus(victim, sources)``."""

    def compute_log_weights(self, context: SentenceContext) -> Sequence[float]:
        """Return an unnormalised log probability for each of ``context.words``."""


def compute_logs(weights: np.ndarray) -> list[float]:
    return np.log(weights.astype(float).clip(min=EPSILON)).tolist()


def compute_probabilities(log_weights: Sequence[float]) -> np.ndarray:
    weights = np.exp(np.array(log_weights) - max(log_weights))
    return weights / weights.sum()


def draw_positions(log_weights: Sequence[float], positions: Sequence[int], random: Random) -> list[int]:
    """Order ``positions`` by sampling without replacement (the Gumbel top-k trick)."""
    uniform = random.random
    if any(log_weights):
        keys = [log(-log(uniform() or EPSILON)) - weight for weight in log_weights]
    else:  # The same order, without the logarithms.
        keys = [-uniform() for _ in log_weights]
    return sorted(positions, key=keys.__getitem__)
