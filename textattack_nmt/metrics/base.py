"""The metric protocol."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.core.registry import METRICS, load_file_component, parse_component_name

type FloatArray = NDArray[np.float64]


class Metric(Protocol):
    """A quality score, higher being better. ``name`` is its key in the results.

    A metric may also define ``compute_sentence_score(statistics)``, if a sentence is scored differently from a corpus,
    and ``get_signature(reference_count)``.
    """

    name: str

    def compute_statistics(self, examples: Sequence[TranslationExample]) -> FloatArray:
        """Return (examples, k) statistics that can be summed over sentences, as the bootstrap does."""

    def compute_score(self, statistics: FloatArray) -> float:
        """Return the score for the (k,) sum of some sentences' ``statistics``."""


class MeanMetric:
    """The base class of a metric whose corpus score is the mean of its sentence scores."""

    def score_examples(self, examples: Sequence[TranslationExample]) -> Sequence[float]:
        raise NotImplementedError

    def compute_statistics(self, examples: Sequence[TranslationExample]) -> FloatArray:
        return np.array([(score, 1) for score in self.score_examples(examples)], dtype=float)

    def compute_score(self, statistics: FloatArray) -> float:
        return float(statistics[0] / statistics[1])


def compute_sentence_score(metric: Metric, statistics: FloatArray) -> float:
    return getattr(metric, "compute_sentence_score", metric.compute_score)(statistics)


def compute_sentence_scores(metric: Metric, examples: Sequence[TranslationExample]) -> list[float]:
    return [compute_sentence_score(metric, statistics) for statistics in metric.compute_statistics(examples)]


def load_metric(
    name: str, language: str | None, config: MeasureConfig | None = None, device: str | None = None
) -> Metric:
    """Build a registered metric for the target ``language``, or the class in ``FILE.py^Name,key=value``."""
    if parse_component_name(name).is_file:
        return load_file_component(name, "compute_statistics")
    return resolve_name(METRICS[name])(language, config or MeasureConfig(), device)
