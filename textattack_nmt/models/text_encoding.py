"""An encoder's output for one text. This module does not import torch."""

from dataclasses import dataclass

import numpy as np

from textattack_nmt.core.records import Span


@dataclass(frozen=True)
class TextEncoding:
    """Unit vectors for a text, (D,), and for its tokens, (tokens, D), with the tokens' character spans."""

    embedding: np.ndarray
    token_states: np.ndarray
    token_spans: list[Span]
