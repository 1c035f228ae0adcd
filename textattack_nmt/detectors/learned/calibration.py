"""The fitted logistic regressions. ``benchmarks/fit_detectors.py`` writes their coefficients."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import xxhash

COEFFICIENTS_FILE = files("textattack_nmt") / "data/detector_coefficients.json"


@dataclass(frozen=True)
class Classifier:
    """``threshold`` is the logit from which a candidate is an error; ``gate``, from which the next stage judges it.

    ``confirmation_threshold`` replaces ``threshold`` for the rows that passed another stage's gate.
    """

    weights: dict[str, float]
    bias: float
    threshold: float
    gate: float = 0.0
    confirmation_threshold: float = 0.0

    def compute_logit(self, features: Mapping[str, float]) -> float:
        return self.bias + sum(self.weights.get(name, 0.0) * value for name, value in features.items())

    def compute_score(self, logit: float) -> float:
        """Map ``logit`` to (0, 1), such that ``threshold`` maps to 0.5."""
        return (1 + math.tanh((logit - self.threshold) / 2)) / 2


@cache
def load_classifier(error_type: str, model_key: str) -> Classifier:
    return Classifier(**json.loads(COEFFICIENTS_FILE.read_text("utf-8"))[error_type][model_key])


@cache
def compute_coefficients_version() -> str:
    return xxhash.xxh32_hexdigest(COEFFICIENTS_FILE.read_text("utf-8").encode())
