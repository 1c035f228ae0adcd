"""A differentiable estimate of the BLEU that the victim's own translation keeps under an edit."""

from collections.abc import Sequence

import numpy as np
import torch

from textattack_nmt.core.records import Span
from textattack_nmt.engine.context import compute_overlaps
from textattack_nmt.engine.matches import MAX_ORDER, Match

# The logit margin around which a token's survival probability is most sensitive.
TEMPERATURE = 1.5
# An early error propagates (the paper's section 6): a match also depends, with this weight, on each token before it.
PREFIX_WEIGHT = 0.15
SMOOTHING = 0.3


class SoftBleuLoss:
    """A token survives with probability sigmoid(margin / TEMPERATURE), and a matched n-gram if all its tokens do."""

    def __init__(self, matches: Sequence[Match], token_spans: Sequence[Span]) -> None:
        spans = [match.span for match in matches]
        is_inside = compute_overlaps(spans, token_spans) > 0
        is_before = compute_overlaps([(0, start) for start, _ in spans], token_spans) > 0
        weights = np.maximum(is_inside, PREFIX_WEIGHT * is_before)
        self.token_weights = torch.from_numpy(weights.astype(np.float32))  # (matches, T)
        credits = [[match.credit * (match.order == n + 1) for match in matches] for n in range(MAX_ORDER)]
        self.credits = torch.tensor(credits).reshape(MAX_ORDER, len(matches))

    def __call__(self, margins: torch.Tensor) -> torch.Tensor:
        """Map the logit ``margins`` (T + 1,) to the negative mean log of the expected match counts."""
        log_survival = torch.nn.functional.logsigmoid(margins[:-1].float() / TEMPERATURE)
        match_probabilities = (self.token_weights.to(margins.device) @ log_survival).exp()
        return -(self.credits.to(margins.device) @ match_probabilities + SMOOTHING).log().mean()
