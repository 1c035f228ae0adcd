"""The base class of judges that score a whole translation without a reference."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import batched
from math import isfinite
from typing import NamedTuple

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import Span, Translation
from textattack_nmt.detectors.judges.base import Annotation, JudgeRequest, Verdict
from textattack_nmt.detectors.messages import quote_excerpt
from textattack_nmt.wrappers.judges.base import ReplyCallback

CHUNK_SIZE = 256
# A rewording moves the score too, so an error is new only if the risk rises by this share of the default threshold.
MIN_RISK_INCREASE = 0.5

type TextPair = tuple[str, str]


class Estimate(NamedTuple):
    """``risk`` runs from 0 to 1. ``span`` is the worst part of the translation, if the model marks one."""

    risk: float
    span: Span | None = None


class QualityEstimationModel(ABC):
    """A reply holds the estimate of the translation and, in a comparison, that of the baseline."""

    error_types: tuple[str, ...] = ("mistranslation",)
    default_threshold: float
    location = "in this process"

    def __init__(self) -> None:
        self._estimates: LRUCache[TextPair, Estimate] = LRUCache(4096)

    @abstractmethod
    def describe_identity(self) -> list[object]: ...

    @abstractmethod
    def is_within_limit(self, pair: TextPair) -> bool:
        """Return whether the model reads all of a source and its translation."""

    @abstractmethod
    def estimate_risks(self, pairs: list[TextPair]) -> list[Estimate]: ...

    def request_replies(self, requests: Sequence[JudgeRequest], on_reply: ReplyCallback) -> None:
        for chunk in batched(requests, CHUNK_SIZE):
            pairs = {request: _get_text_pairs(request) for request in chunk}
            readable = (pair for items in pairs.values() for pair in items if self.is_within_limit(pair))
            estimates = get_or_compute(self._estimates, readable, self.estimate_risks)
            for request, items in pairs.items():
                values = [estimates.get(pair) for pair in items]
                on_reply(request, Translation(json.dumps(values), is_truncated=None in values))

    def parse_reply(self, request: JudgeRequest, reply: Translation) -> Verdict:
        if reply.is_truncated:
            return Verdict(unjudged_reason="the text exceeds the judge's input limit")
        (risk, span), *baselines = estimates = json.loads(reply.text)
        if not all(isfinite(value) for value, _ in estimates):
            return Verdict(unjudged_reason="the judge's score was not a number")
        risk = min(max(risk, 0.0), 1.0)
        message = f"A quality-estimation model gives the translation a risk of {risk:.2f}"
        message += f", and marks {quote_excerpt(request.translation[slice(*span)])}." if span else "."
        is_new = risk - baselines[0][0] >= MIN_RISK_INCREASE * self.default_threshold if baselines else None
        target_span = (span[0], span[1]) if span else None
        return Verdict((Annotation("mistranslation", risk, message, None, target_span, is_new, is_localized=False),))


def _get_text_pairs(request: JudgeRequest) -> list[TextPair]:
    pairs = [(request.source, request.translation), (request.baseline_source, request.baseline_translation)]
    return [(source, translation) for source, translation in pairs if source is not None and translation is not None]
