"""Fit the coefficients and thresholds of the model-based detectors on the fitting half of the labelled sets.

python benchmarks/fit_detectors.py DATA_DIRECTORY CACHE_DIRECTORY
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from detector_cache import DiskCachedModelSet, map_by_language
from detector_data import LabelledExample, read_fitting_sets
from sklearn.linear_model import LogisticRegression

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.calibration import COEFFICIENTS_FILE, Classifier
from textattack_nmt.detectors.hallucination import HallucinationDetector
from textattack_nmt.detectors.model_set import CONFIRMATION_ENCODERS, NLI_KEY, SCREENING_ENCODER
from textattack_nmt.detectors.name import NameDetector
from textattack_nmt.detectors.negation import NegationDetector
from textattack_nmt.detectors.omission import OmissionDetector
from textattack_nmt.detectors.two_stage import Candidate, TwoStageDetector


@dataclass(frozen=True)
class Task:
    """``false_alarm_rate`` sets the threshold, and ``gate_rate`` is the share of correct rows that is confirmed."""

    detector_class: type[TwoStageDetector]
    positive_labels: set[str]
    false_alarm_rate: float
    gate_rate: float
    # Whether Guerreiro's rows with other errors are negatives. Its annotators marked every error of these types.
    has_other_negatives: bool = False


TASKS = (
    Task(HallucinationDetector, {"hallucination", "repetition"}, 0.009, 0.10, has_other_negatives=True),
    Task(OmissionDetector, {"omission"}, 0.006, 0.10, has_other_negatives=True),
    Task(NameDetector, {"name", "name_removed"}, 0.008, 0.10),
    Task(NegationDetector, {"negation"}, 0.003, 0.06),
)
L2_PENALTY = 5.0
# Real translation errors count for more than synthetic ones.
DATASET_WEIGHTS = {"guerreiro": 1.0, "demetr": 0.6, "ntrex": 0.6, "dropped_clause": 0.2}


def select_rows(task: Task, rows: Sequence[LabelledExample]) -> list[LabelledExample]:
    return [
        row
        for row in rows
        if row.labels & {"correct", *task.positive_labels} or (task.has_other_negatives and row.dataset == "guerreiro")
    ]


def compute_row_logits(classifier: Classifier, candidate_lists: Sequence[list[Candidate]]) -> np.ndarray:
    return np.array(
        [max((classifier.compute_logit(item.features) for item in row), default=-99) for row in candidate_lists]
    )


def fit_classifier(
    task: Task, rows: Sequence[LabelledExample], candidate_lists: Sequence[list[Candidate]]
) -> Classifier:
    """Fit by multiple-instance learning: every candidate of a negative row, and the worst one of a positive row."""
    instances = [
        (row, candidate) for row, candidates in zip(rows, candidate_lists, strict=True) for candidate in candidates
    ]
    names = list(instances[0][1].features)
    features = np.array([[candidate.features[name] for name in names] for _, candidate in instances])
    labels = np.array([bool(row.labels & task.positive_labels) for row, _ in instances])
    row_weights = np.array([DATASET_WEIGHTS[row.dataset] for row, _ in instances])
    row_indices = np.repeat(np.arange(len(rows)), list(map(len, candidate_lists)))
    # The floor keeps a feature that barely varies from getting a huge weight.
    means, scales = features.mean(0), np.maximum(features.std(0), 0.03)
    inputs, is_selected = (features - means) / scales, np.ones(len(instances), bool)
    for _ in range(4):
        model = LogisticRegression(alpha=L2_PENALTY, max_iter=1000)
        model.fit(inputs[is_selected], labels[is_selected], row_weights[is_selected])
        logits, row_maxima = model.decision_function(inputs), np.full(len(rows), -np.inf)
        np.maximum.at(row_maxima, row_indices, logits)
        is_selected = ~labels | (logits == row_maxima[row_indices])
    weights = model.coef_[0] / scales
    bias = round(float(model.intercept_[0] - weights @ means), 4)
    return Classifier(dict(zip(names, weights.round(4).tolist(), strict=True)), bias, threshold=0.0)


def is_faithful(row: LabelledExample) -> bool:
    """NTREX was translated by document, so its references move names and clauses between sentences."""
    return "correct" in row.labels and row.dataset != "ntrex"


def select_threshold(logits: np.ndarray, rows: Sequence[LabelledExample], rate: float, correct_count: int) -> float:
    """Return the logit that ``rate`` of ``correct_count`` faithful rows exceed."""
    ranking = sorted((logit for logit, row in zip(logits, rows, strict=True) if is_faithful(row)), reverse=True)
    index = min(round(rate * correct_count), len(ranking) - 1)
    return round(max(float(ranking[index - 1] + ranking[index]) / 2, -20.0), 4)


def fit_task(
    task: Task, all_rows: Sequence[LabelledExample], keys: Sequence[str], cache_directory: Path
) -> dict[str, Classifier]:
    rows = select_rows(task, all_rows)
    correct_count = sum(map(is_faithful, rows))

    def fit_stage(key: str, stage_rows: list[LabelledExample]) -> tuple[Classifier, np.ndarray]:
        config = DetectorConfig(
            confirmation_encoder=key if key in CONFIRMATION_ENCODERS else "none",
            negation_model=key if key == NLI_KEY else "none",
        )
        models = DiskCachedModelSet(config, cache_directory)
        detectors = {
            languages: task.detector_class(DetectorContext(languages, models=models))
            for languages in {row.languages for row in stage_rows}
        }
        method = "find_screening_candidates" if key == SCREENING_ENCODER else "find_confirmation_candidates"
        candidates = map_by_language(lambda pair, examples: getattr(detectors[pair], method)(examples), stage_rows)
        classifier = fit_classifier(task, stage_rows, candidates)
        logits = compute_row_logits(classifier, candidates)
        threshold = select_threshold(logits, stage_rows, task.false_alarm_rate, correct_count)
        return replace(classifier, threshold=threshold), logits

    screen, logits = fit_stage(SCREENING_ENCODER, rows)
    screen = replace(screen, gate=select_threshold(logits, rows, task.gate_rate, correct_count))
    gated_rows = [row for row, logit in zip(rows, logits, strict=True) if logit >= screen.gate]
    keys = [key for key in keys if key != NLI_KEY or task.detector_class is NegationDetector]
    return {SCREENING_ENCODER: screen} | {key: fit_stage(key, gated_rows)[0] for key in keys}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument(
        "--models", nargs="*", default=[*CONFIRMATION_ENCODERS, NLI_KEY], help="confirmation models to fit"
    )
    arguments = parser.parse_args()
    rows = [row for row in read_fitting_sets(arguments.data_directory) if row.split == "fit"]
    coefficients = {
        task.detector_class.error_type: {
            key: asdict(classifier)
            for key, classifier in fit_task(task, rows, arguments.models, arguments.cache_directory).items()
        }
        for task in TASKS
    }
    Path(str(COEFFICIENTS_FILE)).write_text(json.dumps(coefficients, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
