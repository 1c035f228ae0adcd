"""The input and output records of a teacher-forced pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textattack_nmt.core.records import Edits, Tokens

Objective = Callable[[Any], Any]


@dataclass(frozen=True)
class TeacherForcingRequest:
    """A request for a pass. ``target_edits`` change what the decoder reads, never the labels.

    ``objective`` replaces the translation loss: it maps the labels' logit margins (T + 1,) to a scalar.
    """

    source: str
    target: str
    target_edits: Edits = ()
    objective: Objective | None = None


@dataclass(frozen=True)
class TeacherForcingOutput:
    """The result for one pair, with S source tokens, T real target tokens and width D."""

    source: Tokens
    target: Tokens
    loss: float = 0.0  # summed over the target and its end token
    correct_token_count: int = 0  # out of T
    attention: np.ndarray | None = None  # (T + 1, S): mean over heads; row t predicts target token t
    source_gradient: np.ndarray | None = None  # (S, D)
    target_gradient: np.ndarray | None = None  # (T, D): at the decoder input that holds token t
    top_k_logits: tuple[np.ndarray, np.ndarray] | None = None  # ids and logits, each (T + 1, k)
