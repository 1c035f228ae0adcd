"""Fit the coefficients and thresholds of the model-based detectors on the fitting split.

python benchmarks/fit_detectors.py DATA_DIRECTORY CACHE_DIRECTORY

Thresholds are set on cross-validated logits. The first run encodes every row, which takes half an hour on one core.
"""

import argparse
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np
from detector_cache import DiskCachedModelSet, map_by_language
from detector_data import LabelledExample, read_fitting_sets
from detector_noise import read_noisy_rows, read_rewordings
from detector_synthesis import synthesize_errors
from sklearn.linear_model import LogisticRegression

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.learned.calibration import COEFFICIENTS_FILE, Classifier
from textattack_nmt.detectors.learned.hallucination import HallucinationDetector
from textattack_nmt.detectors.learned.mistranslation import MistranslationDetector
from textattack_nmt.detectors.learned.model_set import (
    CONFIRMATION_ENCODER,
    ENCODERS,
    NLI_KEY,
    SCREENING_ENCODER,
    ModelSet,
)
from textattack_nmt.detectors.learned.name import NameDetector
from textattack_nmt.detectors.learned.negation import NegationDetector, add_contradiction
from textattack_nmt.detectors.learned.omission import OmissionDetector
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector

type CandidateLists = Sequence[list[Candidate]]


@dataclass(frozen=True)
class Task:
    """The threshold is the lowest that keeps each of ``false_alarm_rates``, on the rows of ``get_reference_set``."""

    detector_class: type[TwoStageDetector]
    positive_labels: set[str]
    false_alarm_rates: dict[str, float]
    # The share of the correct rows that screening passes on to confirmation.
    gate_rate: float
    # The data sets whose rows with other errors are negatives, since their annotators marked every error of this type.
    negative_sets: set[str] = field(default_factory=set)
    l2_penalty: float = 5.0


def create_rates(sentences: float, wmt24: float) -> dict[str, float]:
    return {"sentences": sentences, "wmt24": wmt24, "catalogs": 0.005}


TASKS = (
    Task(HallucinationDetector, {"hallucination", "repetition"}, create_rates(0.008, 0.004), 0.04, {"guerreiro"}),
    Task(OmissionDetector, {"omission"}, create_rates(0.007, 0.008), 0.04, {"guerreiro"}),
    Task(NameDetector, {"name", "name_removed"}, create_rates(0.012, 0.004), 0.04, l2_penalty=10),
    Task(NegationDetector, {"negation"}, create_rates(0.004, 0.003), 0.04),
    Task(MistranslationDetector, {"mistranslated", "changed"}, {"rewording": 0.0005, "noise": 0.025}, 0.02),
)
# Each segment of a paragraph is another chance of a false alarm, so a logit falls by this times log(segment count).
SEGMENT_PENALTY = 1.0
FOLD_COUNT = 5
MAX_NLI_LENGTH = 250
MIN_GATE = -20.0  # Above the logit of a row without candidates.
# Real translation errors count for more than synthetic ones.
DATASET_WEIGHTS = {
    "wmt24": 0.5,
    "demetr": 0.6,
    "ntrex": 0.6,
    "catalogs": 0.3,
    "dropped_clause": 0.2,
    "dropped_sentence": 0.3,
    "added_sentence": 0.1,
}


def get_fold(row: LabelledExample) -> int:
    return zlib.crc32(row.group.encode()) // 6 % FOLD_COUNT


def select_rows(task: Task, rows: Sequence[LabelledExample]) -> list[LabelledExample]:
    if task.detector_class is MistranslationDetector:
        return [row for row in rows if row.dataset in ("noise", "rewording") and "garbled" not in row.labels]
    labels = {"correct", *task.positive_labels}
    return [
        row for row in rows if row.dataset != "rewording" and (row.labels & labels or row.dataset in task.negative_sets)
    ]


def get_reference_set(row: LabelledExample) -> str | None:
    """Name the set of error-free rows that ``row`` is in. NTREX is none, as it moves clauses between sentences."""
    is_correct = bool(row.labels & {"correct", "other"})
    return {"guerreiro": "sentences", "demetr": "sentences"}.get(row.dataset, row.dataset) if is_correct else None


def find_candidates(task: Task, rows: Sequence[LabelledExample], key: str, models: ModelSet) -> list[list[Candidate]]:
    """A row has no candidates if the model ``key`` cannot judge its languages."""

    @cache
    def create_detector(languages: LanguagePair) -> TwoStageDetector | None:
        try:
            detector = task.detector_class(DetectorContext(languages, models=models))
        except UnsupportedError:
            return None
        return detector if key != SCREENING_ENCODER or detector.screening_aligner.key == key else None

    def find_batch(languages: LanguagePair, examples: list[TranslationExample]) -> list[list[Candidate]]:
        if not (detector := create_detector(languages)):
            return [[] for _ in examples]
        return detector.find_aligned_candidates(examples, models.aligners[key])

    return map_by_language(find_batch, rows)


def compute_row_logits(classifier: Classifier, candidate_lists: CandidateLists) -> np.ndarray:
    logit_lists = ([classifier.compute_logit(c.features) for c in row if c.is_reportable] for row in candidate_lists)
    return np.array([max(logits, default=-99.0) for logits in logit_lists])


def fit_classifier(task: Task, rows: Sequence[LabelledExample], candidate_lists: CandidateLists) -> Classifier:
    """Fit by multiple-instance learning: every candidate of a negative row, and the worst one of a positive row."""
    instances = [(row, item) for row, candidates in zip(rows, candidate_lists, strict=True) for item in candidates]
    names = list(dict.fromkeys(name for _, candidate in instances for name in candidate.features))
    features = np.array([[candidate.features.get(name, 0) for name in names] for _, candidate in instances], float)
    labels = np.array([bool(row.labels & task.positive_labels) for row, _ in instances])
    row_weights = np.array([row.weight * DATASET_WEIGHTS.get(row.dataset, 1.0) for row, _ in instances])
    row_indices = np.repeat(np.arange(len(rows)), list(map(len, candidate_lists)))
    # The floor keeps a feature that barely varies from getting a huge weight.
    means, scales = features.mean(0), np.maximum(features.std(0), 0.02)
    inputs, is_selected = (features - means) / scales, np.ones(len(instances), bool)
    for _ in range(4):
        model = LogisticRegression(alpha=task.l2_penalty, max_iter=1000)
        model.fit(inputs[is_selected], labels[is_selected], row_weights[is_selected])
        logits, row_maxima = model.decision_function(inputs), np.full(len(rows), -np.inf)
        np.maximum.at(row_maxima, row_indices, logits)
        is_selected = ~labels | (logits == row_maxima[row_indices])
    weights = model.coef_[0] / scales
    bias = round(float(model.intercept_[0] - weights @ means), 4)
    weights -= SEGMENT_PENALTY * (np.array(names) == "log_segment_count")
    return Classifier(dict(zip(names, weights.round(4).tolist(), strict=True)), bias, threshold=0.0)


def select_threshold(task: Task, rows: Sequence[LabelledExample], logits: np.ndarray) -> float:
    sets = np.array(list(map(get_reference_set, rows)))
    quantiles = [float(np.quantile(logits[sets == name], 1 - rate)) for name, rate in task.false_alarm_rates.items()]
    return round(max(quantiles), 4)


def fit_stage(
    task: Task, rows: Sequence[LabelledExample], candidate_lists: CandidateLists
) -> tuple[Classifier, np.ndarray]:
    """Return the classifier of all ``rows``, and each row's logit from a classifier that did not see its fold."""
    folds, logits = np.array(list(map(get_fold, rows))), np.zeros(len(rows))
    for fold in set(folds):
        others = [[] if own == fold else candidates for own, candidates in zip(folds, candidate_lists, strict=True)]
        held_out = [candidate_lists[index] for index in np.flatnonzero(folds == fold)]
        logits[folds == fold] = compute_row_logits(fit_classifier(task, rows, others), held_out)
    return replace(fit_classifier(task, rows, candidate_lists), threshold=select_threshold(task, rows, logits)), logits


def fit_stages(
    task: Task, rows: Sequence[LabelledExample], candidates: dict[str, CandidateLists]
) -> tuple[dict[str, Classifier], np.ndarray]:
    """Return the classifier of each encoder, and the cross-validated logits of the two stages together."""
    screen, screening_logits = fit_stage(task, rows, candidates[SCREENING_ENCODER])
    confirmation, logits = fit_stage(task, rows, candidates[CONFIRMATION_ENCODER])
    is_screened = np.array(
        [{row.languages.source, row.languages.target} <= ENCODERS[SCREENING_ENCODER].languages for row in rows]
    )
    is_correct = np.array([get_reference_set(row) is not None for row in rows])
    gate = round(max(float(np.quantile(screening_logits[is_correct], 1 - task.gate_rate)), MIN_GATE), 4)
    gated_logits = np.where(screening_logits < gate, -99.0, logits)
    confirmation = replace(confirmation, confirmation_threshold=select_threshold(task, rows, gated_logits))
    # A row that only the confirmation encoder supports is held to its higher threshold.
    logits = np.where(is_screened, gated_logits, logits - confirmation.threshold + confirmation.confirmation_threshold)
    return {SCREENING_ENCODER: replace(screen, gate=gate), CONFIRMATION_ENCODER: confirmation}, logits


def fit_nli_stage(
    task: Task, rows: Sequence[LabelledExample], screen: Classifier, candidate_lists: CandidateLists, models: ModelSet
) -> Classifier:
    """The model is slow, so it reads only the short rows that pass the gate, and a third of the errors among them."""
    is_gated = compute_row_logits(screen, candidate_lists) >= screen.gate
    indices = [
        index
        for index, row in enumerate(rows)
        if is_gated[index] and len(row.example.source) <= MAX_NLI_LENGTH and ("correct" in row.labels or index % 3 == 0)
    ]
    candidates: list[list[Candidate]] = [[] for _ in rows]
    for index, probability in zip(
        indices, models.compute_contradictions([rows[i].example for i in indices]), strict=True
    ):
        candidates[index] = [add_contradiction(item, screen, probability) for item in candidate_lists[index]]
    classifier = fit_stage(task, rows, candidates)[0]
    return replace(classifier, confirmation_threshold=classifier.threshold)


def read_rows(data_directory: Path, cache_directory: Path) -> list[LabelledExample]:
    rows = read_fitting_sets(data_directory)
    return [
        *rows,
        *synthesize_errors(rows),
        *read_noisy_rows(data_directory, cache_directory),
        *read_rewordings(data_directory),
    ]


def save_classifiers(classifiers: dict[str, dict[str, Classifier]]) -> None:
    Path(str(COEFFICIENTS_FILE)).write_text(json.dumps(classifiers, default=asdict, indent=1) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("cache_directory", type=Path)
    arguments = parser.parse_args()
    models = DiskCachedModelSet(DetectorConfig(), arguments.cache_directory)
    all_rows = [row for row in read_rows(arguments.data_directory, arguments.cache_directory) if row.split == "fit"]
    classifiers = {}
    for task in TASKS:
        rows = select_rows(task, all_rows)
        candidates = {key: find_candidates(task, rows, key, models) for key in ENCODERS}
        stages = classifiers[task.detector_class.error_type] = fit_stages(task, rows, candidates)[0]
        if task.detector_class is NegationDetector:
            screening = stages[SCREENING_ENCODER], candidates[SCREENING_ENCODER]
            stages[NLI_KEY] = fit_nli_stage(task, rows, *screening, models)
    save_classifiers(classifiers)


if __name__ == "__main__":
    main()
