"""Measure the detectors' throughput in CPU time, on distinct pairs after a warm-up.

OMP_NUM_THREADS=1 python benchmarks/detector_speed.py SOURCE_FILE TRANSLATION_FILE en de [--models]
"""

import argparse
import time
from pathlib import Path

from detector_data import read_lines

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.suite import create_detector_suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("languages", nargs=2)
    parser.add_argument("--models", action="store_true")
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    examples = list(map(TranslationExample, *map(read_lines, arguments.files)))[: arguments.limit]
    suite = create_detector_suite(LanguagePair(*arguments.languages), DetectorConfig(), use_models=arguments.models)
    # The first pair passes every gate, so that all models are loaded before the timing starts.
    warm_up_count = len(examples) // 10
    suite.detect_errors([TranslationExample("Obama did not come.", "Merkel kam."), *examples[:warm_up_count]])
    start_time = time.process_time()
    suite.detect_errors(examples[warm_up_count:])
    rate = (len(examples) - warm_up_count) / (time.process_time() - start_time)
    print(f"{rate:,.1f} pairs per CPU second; {suite.get_signature()}")


if __name__ == "__main__":
    main()
