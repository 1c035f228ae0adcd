"""Measure the detectors on the test split of the labelled sets.

python benchmarks/detector_quality.py DATA_DIRECTORY CACHE_DIRECTORY
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from detector_cache import DiskCachedModelSet, map_by_language
from detector_data import LabelledExample, read_fitting_sets, read_wmt21
from detector_noise import read_noisy_rows
from detector_synthesis import synthesize_errors
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import Detection, LanguagePair
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.suite import DetectorSuite, assemble_suite

SYNTHETIC_DATASETS = ("dropped_clause", "dropped_sentence", "negation_word", "negation_affix", "negation_verb")
DATASETS = ("wmt24", "guerreiro", "demetr", "ntrex", "catalogs", "wmt21", "noise", *SYNTHETIC_DATASETS)

type Result = tuple[LabelledExample, dict[str, Detection]]


def detect_rows(rows: Sequence[LabelledExample], config: DetectorConfig, cache_directory: Path) -> list[Result]:
    """Run the suite. A row of a synthetic error is judged for the type of that error only."""
    models = DiskCachedModelSet(config, cache_directory)

    @cache
    def create_suite(languages: LanguagePair, error_type: str | None) -> DetectorSuite:
        context = DetectorContext(languages, models=models)
        return assemble_suite(context, error_types=[error_type]) if error_type else assemble_suite(context)

    results: list[Result] = []
    for error_type in (None, "number", "negation", "name", "omission"):
        group = [row for row in rows if get_synthetic_type(row) == error_type]
        detections = map_by_language(
            lambda pair, batch, only=error_type: create_suite(pair, only).detect_errors(batch), group
        )
        results += zip(group, detections, strict=True)
    return results


def get_synthetic_type(row: LabelledExample) -> str | None:
    is_synthetic = row.dataset in ("demetr", *SYNTHETIC_DATASETS) and "correct" not in row.labels
    return min(row.labels).removesuffix("_removed") if is_synthetic else None


def get_error_types(detections: dict[str, Detection]) -> list[str]:
    return [error_type for error_type, detection in detections.items() if detection.is_error]


def print_flagged_rate(title: str, results: Sequence[Result]) -> None:
    flagged = [error_types for _, detections in results if (error_types := get_error_types(detections))]
    counts = dict(Counter(error_type for error_types in flagged for error_type in error_types).most_common())
    print(f"{title}: {len(flagged)}/{len(results)} flagged ({len(flagged) / max(1, len(results)):.1%}) {counts}")


def print_report(dataset: str, results: Sequence[Result]) -> None:
    if dataset in ("ntrex", "wmt21"):
        for language in dict.fromkeys(row.languages.target for row, _ in results):
            subset = [(row, detections) for row, detections in results if row.languages.target == language]
            print_flagged_rate(f"{dataset}, {language}, correct", select_results(subset, "correct"))
            if dataset == "wmt21":
                labels = ["critical" in row.labels for row, _ in subset]
                correlation = matthews_corrcoef(labels, [bool(get_error_types(detections)) for _, detections in subset])
                print(f"wmt21, {language}: MCC {correlation:.2f} ({sum(labels)}/{len(labels)} critical)")
        return
    for label in sorted({label for row, _ in results for label in row.labels}):
        print_flagged_rate(f"{dataset}, {label}", select_results(results, label))
    if dataset == "noise":
        counts = Counter(min(row.labels) for row, detections in results if detections["mistranslation"].is_error)
        print(f"noise, labels of the mistranslation findings: {dict(counts)}")
    if dataset == "wmt24":
        labels = ["major" in row.labels for row, _ in results]
        scores = [max(detection.score for detection in detections.values()) for _, detections in results]
        print(f"wmt24: AUROC {100 * roc_auc_score(labels, scores):.1f}")
        for pair in dict.fromkeys(row.languages for row, _ in results):
            subset = [(row, detections) for row, detections in results if row.languages == pair]
            for label in ("major", "correct"):
                print_flagged_rate(f"wmt24, {pair.source}-{pair.target}, {label}", select_results(subset, label))
    if dataset == "guerreiro":
        print_flagged_rate(
            "guerreiro, hallucination or repetition", select_results(results, "hallucination", "repetition")
        )
        for error_types in (("hallucination", "repetition"), ("omission",)):
            labels = [bool(row.labels & {*error_types}) for row, _ in results]
            scores = [max(detections[name].score for name in error_types) for _, detections in results]
            print(f"guerreiro, {' or '.join(error_types)}: AUROC {100 * roc_auc_score(labels, scores):.1f}")


def select_results(results: Sequence[Result], *labels: str) -> list[Result]:
    return [(row, detections) for row, detections in results if row.labels.intersection(labels)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument("--split", choices=("fit", "test"), default="test")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument("--confirmation-encoder", default="labse")
    parser.add_argument("--negation-model", default="auto")
    arguments = parser.parse_args()
    config = DetectorConfig.from_mapping(vars(arguments))
    all_rows = read_fitting_sets(arguments.data_directory)
    all_rows += [*synthesize_errors(all_rows), *read_wmt21(arguments.data_directory)]
    all_rows += read_noisy_rows(arguments.data_directory, arguments.cache_directory)
    for dataset in arguments.datasets:
        rows = [row for row in all_rows if row.dataset == dataset and row.split == arguments.split]
        print_report(dataset, detect_rows(rows, config, arguments.cache_directory))


if __name__ == "__main__":
    main()
