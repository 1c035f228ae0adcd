"""Measures a judge on WMT24's human labels, through the product's prompt, calibration and detectors.

python benchmarks/judge_quality.py wmt24.jsonl.gz DIR --judge NAME --judge-endpoint URL
python benchmarks/judge_quality.py wmt24.jsonl.gz DIR --export   # writes the prompts to DIR, without labels
python benchmarks/judge_quality.py wmt24.jsonl.gz DIR            # scores DIR/*.replies.jsonl: {"id", "reply"}

Choose the threshold with --split dev, which prints a sweep, and then score --split test once.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from judge_data import LabelledRequest, compute_request_id, create_sets
from scipy.stats import binomtest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.records import AttackExample, Detection, LanguagePair, Translation, TranslationExample
from textattack_nmt.detectors.judges import prompt
from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.calibration import load_calibration_set, score_calibration
from textattack_nmt.detectors.judges.suite import Detections, JudgedSuite
from textattack_nmt.detectors.new_errors import find_new_errors
from textattack_nmt.detectors.suite import DetectorSuite, create_detector_suite
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.wrappers.judges.base import ChatJudgeModel, ReplyCallback
from textattack_nmt.wrappers.judges.session import Judge

SWEPT_THRESHOLDS = [percent / 100 for percent in (*range(50, 85, 5), *range(85, 96))]


class StoredReplyModel(ChatJudgeModel):
    """Serves the replies that a model gave to the exported prompts. A missing reply is unreadable."""

    location = "from stored replies"

    def __init__(self, directory: Path) -> None:
        lines = (line for path in directory.glob("*.replies.jsonl") for line in path.read_bytes().splitlines())
        self.replies = {record["id"]: record["reply"] for record in map(json.loads, filter(bytes.strip, lines))}

    def request_replies(self, requests: Sequence[JudgeRequest], on_reply: ReplyCallback) -> None:
        for request in requests:
            reply = self.replies.get(compute_request_id(request), "")
            on_reply(request, Translation(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)))


def export_prompts(sets: dict[str, list[LabelledRequest]], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, rows in sets.items():
        records = (
            {"id": compute_request_id(row.request), "user": prompt.format_user_message(row.request)} for row in rows
        )
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (directory / f"{name}.jsonl").write_text(text, "utf-8")
    for name, is_comparison in (("instructions.md", False), ("instructions-comparison.md", True)):
        schema = json.dumps(prompt.create_reply_schema(is_comparison))
        text = f"# System prompt\n\n{prompt.get_system_prompt(is_comparison)}\n\n# Reply schema\n\n{schema}\n"
        (directory / name).write_text(text, "utf-8")


def create_example(request: JudgeRequest) -> TranslationExample:
    if request.baseline_translation is None:
        return TranslationExample(request.source, request.translation)
    clean = TranslationExample(request.source, request.baseline_translation)
    return AttackExample(request.source, request.translation, clean=clean, adversarial_source=request.source)


def select_findings(local_suite: DetectorSuite, example: TranslationExample, detections: Detections) -> list[Detection]:
    """Return the critical errors, and in a comparison only the new ones."""
    errors = [detection for detection in detections.values() if detection.is_error]
    if isinstance(example, AttackExample):
        [baseline] = local_suite.detect_errors([example.clean])
        errors = find_new_errors(example.clean, baseline, example, detections, local_suite.graded_types)
    return [error for error in errors if error.is_critical]


def detect_findings(rows: list[LabelledRequest], judge: Judge, use_models: bool) -> dict[str, list[list[Detection]]]:
    """Return the findings of each row without and with ``judge``."""
    findings: dict[str, list[list[Detection]]] = defaultdict(list)
    suites: dict[LanguagePair, DetectorSuite] = {}
    for row in rows:
        languages = LanguagePair(row.request.source_language, row.request.target_language)
        if languages not in suites:
            suites[languages] = create_detector_suite(languages, DetectorConfig(), use_models=use_models)
        suite, example = suites[languages], create_example(row.request)
        for name, item in (("without the judge", suite), ("with the judge", JudgedSuite.from_suite(suite, judge))):
            findings[name].append(select_findings(suite, example, item.detect_errors([example])[0]))
    return findings


def format_rate(flags: Sequence[bool]) -> str:
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)}/{len(flags)} = {sum(flags) / len(flags):.1%} ({low:.1%} to {high:.1%})"


def print_rates(label: str, rows: list[LabelledRequest], flags: Sequence[bool]) -> None:
    found, false_alarms = (
        [flag for row, flag in zip(rows, flags, strict=True) if row.has_error == has_error]
        for has_error in (True, False)
    )
    print(f"{label}: major errors found {format_rate(found)}; false alarms {format_rate(false_alarms)}")


def print_span_f1(rows: list[LabelledRequest], findings: list[list[Detection]]) -> None:
    """Compare the characters of the translations that are reported with those marked as a major error."""
    expected = {(index, offset) for index, row in enumerate(rows) for offset in row.error_offsets}
    reported = {
        (index, offset)
        for index, errors in enumerate(findings)
        for error in errors
        for offset in range(*error.target_span or (0,))
    }
    overlap = len(expected & reported)
    print(
        f"  span F1 {200 * overlap / (len(expected) + len(reported)):.1f} "
        f"(precision {100 * overlap / max(1, len(reported)):.1f}, recall {100 * overlap / len(expected):.1f})"
    )


def print_report(rows: list[LabelledRequest], judge: Judge, split: str, use_models: bool) -> None:
    print("calibration:", score_calibration(judge.get_verdicts(list(load_calibration_set())), judge.threshold))
    verdicts = judge.get_verdicts([row.request for row in rows])
    print(f"not judged: {sum(bool(verdict.unjudged_reason) for verdict in verdicts)} of {len(rows)}")
    risks = [max((item.risk for item in v.annotations if item.is_new is not False), default=0) for v in verdicts]
    for threshold in SWEPT_THRESHOLDS if split == "dev" else [judge.threshold]:
        print_rates(f"the judge alone at {threshold:.2f}", rows, [risk >= threshold for risk in risks])
    for name, findings in detect_findings(rows, judge, use_models).items():
        print_rates(f"{'all detectors' if use_models else 'the rules'} {name}", rows, list(map(bool, findings)))
        print_span_f1(rows, findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--export", action="store_true")
    parser.add_argument("--split", choices=("dev", "test", "comparison"), default="dev")
    parser.add_argument("--rules-only", action="store_true", help="run no local model")
    for flag in ("--judge", "--judge-endpoint", "--judge-threshold"):
        parser.add_argument(flag)
    arguments = parser.parse_args()
    sets = create_sets(arguments.data)
    if arguments.export:
        export_prompts(sets, arguments.directory)
        return
    names = [name for name in sets if name.startswith(arguments.split)]
    config = JudgeConfig.from_mapping(vars(arguments))
    with TemporaryDirectory() as temporary_directory:
        journal_directory = arguments.directory
        if not (judge := load_judge(config)):
            judge, journal_directory = (
                Judge(StoredReplyModel(arguments.directory), replace(config, judge="a model")),
                Path(temporary_directory),
            )
            names = [name for name in names if (arguments.directory / f"{name}.replies.jsonl").exists()]
        rows = [row for name in names for row in sets[name]]
        judge.start(journal_directory, len(rows))
        print_report(rows, judge, arguments.split, not arguments.rules_only)


if __name__ == "__main__":
    main()
