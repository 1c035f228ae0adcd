"""Each command calls its Python function, prints the result and returns the exit status."""

import io
import json as json_module
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import textattack_nmt
from textattack_nmt.cli.files import get_file_argument
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import escape_control_characters, replace_line_breaks

type Summary = Mapping[str, Any]


def call_workflow(workflow: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Redirect what libraries print to stderr, so that stdout holds only our result."""
    with redirect_stdout(sys.stderr):
        return workflow(**options)


def print_result(blocks: Sequence[object], json_summary: Summary | None = None) -> None:
    from textattack_nmt.storage.shards import get_worker_rank

    if get_worker_rank()[0] == 0:
        text = escape_control_characters("\n\n".join(map(str, filter(None, blocks))))
        text = json_module.dumps(json_summary, indent=2) if json_summary else text
        print(text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def format_report_path(options: Mapping[str, Any]) -> str:
    return f"Report: {Path(options['out']) / 'report.html'}" if "out" in options else ""


def _execute_job(workflow: Callable[..., Any], *, json: bool, **options: Any) -> int:
    """Print the summary of a results directory, and the verdict of its gate on stderr."""
    from textattack_nmt.metrics.gate import EXIT_STATUSES
    from textattack_nmt.report.run import create_tables, format_coverage, format_verdicts

    result = call_workflow(workflow, options)
    summary = getattr(result, "summary", result)
    headline, *verdicts = format_verdicts(summary)
    gate_verdict = verdicts.pop() if summary["gate"] else None
    coverage = [line for line in format_coverage(summary) if line in verdicts]
    blocks = ["\n".join([headline, *coverage]), *create_tables(summary), *verdicts[len(coverage) :]]
    print_result([*blocks, format_report_path(options)], summary if json else None)
    if gate_verdict is None:
        return 0
    sys.stdout.flush()
    print(gate_verdict, file=sys.stderr)
    return EXIT_STATUSES[summary["gate"]["verdict"]]


def execute_audit(*, json: bool, **options: Any) -> int:
    result = call_workflow(textattack_nmt.audit, options)
    print_result([result, format_report_path(options)], result.summary if json else None)
    if result.exit_status:
        sys.stdout.flush()
        print(escape_control_characters(result.headline), file=sys.stderr)
    return result.exit_status


def execute_run(**options: Any) -> int:
    return _execute_job(textattack_nmt.attack_corpus, **options)


def execute_score(**options: Any) -> int:
    return _execute_job(textattack_nmt.score_files, **options)


def execute_replay(**options: Any) -> int:
    return _execute_job(textattack_nmt.replay, **options)


def execute_check(**options: Any) -> int:
    return _execute_job(textattack_nmt.check_translations, **options)


def execute_compare(*, json: bool, **options: Any) -> int:
    from textattack_nmt.report.comparison import create_comparison_table, format_comparison_verdicts

    comparison = call_workflow(textattack_nmt.compare, options)
    verdicts = "\n".join(format_comparison_verdicts(comparison))
    print_result(
        [verdicts, create_comparison_table(comparison), format_report_path(options)], comparison if json else None
    )
    if not comparison["recipes"]:
        raise InputError("none of the recipes could run")
    return 0


def execute_study(*, json: bool, **options: Any) -> int:
    from textattack_nmt.report.study import create_study_tables, format_study_verdict

    study = call_workflow(textattack_nmt.study, {"model": None} | options)
    print_result(
        [*create_study_tables(study), format_study_verdict(study), format_report_path(options)], study if json else None
    )
    return 0


def execute_train(**options: Any) -> int:
    from textattack_nmt.report.training import format_training_result

    print_result(format_training_result(call_workflow(textattack_nmt.train, options)))
    return 0


def execute_augment(**options: Any) -> int:
    line_count = call_workflow(textattack_nmt.augment_corpus, options)
    print_result([f"{line_count} lines in {Path(options['out']) / 'source.txt'}"])
    return 0


def execute_translate(**options: Any) -> int:
    from textattack_nmt.workflows.translate import translate_lines

    def warn(message: str) -> None:
        print(f"nmt-attack: {escape_control_characters(replace_line_breaks(message))}", file=sys.stderr)

    # Unlike the stdout that ``launch`` installs, this file reports a closed pipe, at which the command stops.
    stdout = sys.stdout.buffer
    is_file = isinstance(stdout, io.BufferedWriter)
    try:
        with open(stdout.fileno(), "wb", closefd=False) if is_file else nullcontext(stdout) as output:
            counts = call_workflow(translate_lines, options | {"output": output, "warn": warn})
    except BrokenPipeError:
        return 0
    if counts.with_errors:
        location = f"see {options['log']}" if "log" in options else "--log FILE lists them"
        warn(f"{counts.with_errors:,} of {counts.lines:,} lines still have errors; {location}")
    if counts.failed:
        raise ModelError(f"{counts.failed:,} of {counts.lines:,} lines could not be translated, and are empty")
    return 0


def execute_path(name: str) -> int:
    print(get_file_argument(name))
    return 0
