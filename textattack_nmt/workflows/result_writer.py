"""Finishes a sharded job of ``run``, ``replay`` or ``check``, and writes the files of its results directory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from typing import Any, cast

from textattack_nmt.core.config.gate import ErrorGateConfig
from textattack_nmt.core.records import LanguagePair, Row, replace_line_breaks
from textattack_nmt.core.summaries import Finding, Record, ResultSummary
from textattack_nmt.metrics.accumulator import ErrorAccumulator
from textattack_nmt.metrics.gate import evaluate_gate
from textattack_nmt.metrics.sanity import is_sampled
from textattack_nmt.metrics.scorer import ScoredRow, has_critical_error
from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.findings import serialize_finding
from textattack_nmt.report.page import write_report
from textattack_nmt.report.run import create_tables, format_verdicts
from textattack_nmt.report.spreadsheet import open_spreadsheet
from textattack_nmt.report.workbook import MAX_FINDING_COUNT, write_workbook
from textattack_nmt.storage.files import encode_json_line, open_atomic, write_json
from textattack_nmt.storage.output_directory import create_summary_header, lock_directory
from textattack_nmt.storage.results import ROWS, SUMMARY, Results
from textattack_nmt.storage.serialization import deserialize_row
from textattack_nmt.storage.shards import ShardedJob


@dataclass(frozen=True, kw_only=True)
class ResultWriter:
    """``text_files`` maps the name of each line-aligned file to a row's line in it, or to None to omit the row.

    With ``accepted_ids``, the errors of the clean translations are findings: they go to the workbook, and those that
    are accepted are not counted.
    """

    job: ShardedJob[Any]
    title: str
    languages: LanguagePair
    settings: Record
    get_runtime_info: Callable[[], dict[str, str]] = dict
    accumulator: ErrorAccumulator
    gate: ErrorGateConfig
    columns: Sequence[str]
    text_files: Mapping[str, Callable[[Row], str | None]]
    accepted_ids: frozenset[str] | None = None
    findings: list[Finding] = field(default_factory=list)

    def finish_job(self, process_rows: Callable[[], None]) -> None:
        """Call ``process_rows`` and write every file. A finished job is only judged again under ``gate``."""
        if self.job.is_finished:
            with lock_directory(self.job.output_directory):
                results = Results(self.job.output_directory)
                if self.accepted_ids is not None:
                    self._write_results(map(list, batched(results.read_records(), 2048)))
                elif self.gate.is_enabled or results.summary.get("gate"):
                    self._write_summary(results, partial(cast, ResultSummary, results.summary))
        else:
            process_rows()
        self.job.finalize_job(self._write_results)

    def _write_results(self, shards: Iterable[list[Record]]) -> None:
        self._write_summary(self._write_rows(shards), self._create_summary)

    def _review_row(self, row: Row) -> Row:
        """Collect the finding of ``row``, and return it without its critical errors if that is accepted."""
        if self.accepted_ids is None or not has_critical_error(row.errors):
            return row
        finding = serialize_finding(row, "check", "clean", row.index + 1, self.accepted_ids)
        if len(self.findings) < MAX_FINDING_COUNT:
            self.findings.append(finding)
        self.accumulator.counts["accepted"] += finding["accepted"]
        return replace(row, errors=tuple(e for e in row.errors if not e.is_critical)) if finding["accepted"] else row

    def _write_rows(self, shards: Iterable[list[Record]]) -> Iterable[Row]:
        directory = self.job.output_directory
        with ExitStack() as stack:
            files = {name: stack.enter_context(open_atomic(directory / name)) for name in (ROWS, *self.text_files)}
            write_csv_row = stack.enter_context(open_spreadsheet(directory / "results.csv", self.columns))
            for records in shards:
                scored_rows = [
                    ScoredRow(self._review_row(deserialize_row(record)), record.pop("statistics", {}))
                    for record in records
                ]
                self.accumulator.add_rows(scored_rows)
                files[ROWS].writelines(map(encode_json_line, records))
                for row in (scored.row for scored in scored_rows):
                    write_csv_row(row)
                    for name, get_line in self.text_files.items():
                        if (line := get_line(row)) is not None:
                            files[name].write(replace_line_breaks(line) + "\n")
                    yield row

    def _create_summary(self) -> ResultSummary:
        header = create_summary_header(self.settings)
        return cast(ResultSummary, header | {"runtime": self.get_runtime_info()} | self.accumulator.create_summary())

    def _write_summary(self, rows: Iterable[Row], create_summary: Callable[[], ResultSummary]) -> None:
        """Write the report, and ``summary.json`` last."""
        examples, sample = ExampleCollector(self.languages), []
        for row in rows:
            # ``check`` shows only the rows that need a review.
            if row.errors or row.unjudged_reason or "adversarial_source" in self.columns:
                examples.add_row(row)
            if is_sampled(row, len(self.job.items)):
                sample.append(row)
        summary = create_summary()
        summary["gate"] = evaluate_gate(summary, sample, self.languages, self.gate)
        if self.accepted_ids is not None:
            write_workbook(self.job.output_directory, ((str(self.languages.target_tag), f) for f in self.findings))
        write_report(
            self.job.output_directory,
            title=self.title,
            verdicts=format_verdicts(summary),
            tables=create_tables(summary),
            settings=summary["settings"] | summary.get("runtime", {}),
            examples=examples,
        )
        write_json(self.job.output_directory / SUMMARY, summary)
