"""Selects, from CTranslate2's finished hypotheses, the one that Transformers' beam search returns.

The two libraries expand the same beams and differ in when they stop. CTranslate2 stops at a count of finished
hypotheses. Transformers stops at ``num_beams`` of them only with ``early_stopping=True``; by default it continues while
the best running beam, normalised by its current length, outscores the worst of the ``num_beams`` best finished ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

# CTranslate2 collects this multiple of ``num_beams`` hypotheses, which usually takes it past Transformers' stop.
PATIENCE = 2


class Hypothesis(NamedTuple):
    tokens: list[str]
    score: float  # The log-probability divided by ``len(tokens) ** length_penalty``.


@dataclass(frozen=True)
class StoppingRule:
    beam_count: int
    length_penalty: float
    early_stopping: bool

    def select_hypothesis(
        self, hypotheses: Sequence[Hypothesis], score_tokens: Callable[[list[str]], list[float]]
    ) -> Hypothesis | None:
        """Return Transformers' choice among ``hypotheses``, or None if they do not determine it.

        ``score_tokens`` returns the log-probability of each token of a hypothesis.
        """
        lengths = sorted(len(hypothesis.tokens) for hypothesis in hypotheses)
        first_stop = lengths[min(self.beam_count, len(lengths)) - 1]
        if self.early_stopping:
            hypotheses = [hypothesis for hypothesis in hypotheses if len(hypothesis.tokens) <= first_stop]
        best = max(hypotheses, key=lambda hypothesis: hypothesis.score)
        if self.early_stopping:
            return best
        if len(best.tokens) == lengths[-1]:
            return None  # Scores were still improving when CTranslate2 stopped.
        if len(best.tokens) > first_stop:
            # Transformers reaches ``best`` if its prefix, a running beam, keeps the search open at every step.
            prefix_scores = list(accumulate(score_tokens(best.tokens), initial=0.0))
            for step in range(first_stop, len(best.tokens)):
                finished_scores = sorted(score for tokens, score in hypotheses if len(tokens) <= step)
                if prefix_scores[step] / step**self.length_penalty <= finished_scores[-self.beam_count]:
                    return None
        return best
