"""Writes the files of a results directory from scored rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.records import Row, replace_line_breaks
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.gate import evaluate_gate
from textattack_nmt.metrics.sanity import SAMPLE_SIZE
from textattack_nmt.metrics.scorer import RowScorer, ScoredRow
from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.page import write_report
from textattack_nmt.report.run import create_run_tables, format_run_verdicts
from textattack_nmt.report.spreadsheet import open_spreadsheet
from textattack_nmt.storage.files import encode_json_line, open_atomic, write_json
from textattack_nmt.storage.identity import get_library_versions
from textattack_nmt.storage.output_directory import FORMAT_VERSION
from textattack_nmt.storage.results import ROWS, SUMMARY, Results
from textattack_nmt.storage.serialization import serialize_row


@dataclass(frozen=True, kw_only=True)
class ResultWriter:
    output_directory: Path
    victim: BaseVictim
    label: str
    settings: Mapping[str, Any]
    scorer: RowScorer
    gate: GateConfig

    def write_results(self, batches: Iterable[Sequence[ScoredRow]]) -> None:
        """Write every file, and ``summary.json`` last."""
        accumulator, examples = MetricAccumulator(self.scorer), ExampleCollector(self.victim.languages)
        leading_rows: list[Row] = []
        with (
            open_atomic(self.output_directory / ROWS) as rows_file,
            open_atomic(self.output_directory / "adversarial.txt") as sources_file,
            open_spreadsheet(self.output_directory / "results.csv") as write_csv_row,
        ):
            for batch in batches:
                accumulator.add_rows(batch)
                for row in (scored.row for scored in batch):
                    rows_file.write(encode_json_line(serialize_row(row)))
                    sources_file.write(replace_line_breaks(row.adversarial_source) + "\n")
                    write_csv_row(row)
                    examples.add_row(row)
                    if row.status != "skipped" and len(leading_rows) < SAMPLE_SIZE:
                        leading_rows.append(row)
        summary = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings,
            "versions": get_library_versions(),
            "runtime": self.victim.get_runtime_info(),
            **accumulator.create_summary(),
        }
        summary["gate"] = evaluate_gate(summary, leading_rows, self.victim.languages, self.gate)
        self._write_summary(summary, examples)

    def update_gate(self) -> None:
        """Judge finished results under this job's limits, and rewrite the summary and report if the verdict differs."""
        results = Results(self.output_directory)
        gate = evaluate_gate(results.summary, results, self.victim.languages, self.gate)
        if gate != results.summary.get("gate"):
            examples = ExampleCollector(self.victim.languages)
            for row in results:
                examples.add_row(row)
            self._write_summary(results.summary | {"gate": gate}, examples)

    def _write_summary(self, summary: dict[str, Any], examples: ExampleCollector) -> None:
        write_report(
            self.output_directory,
            title=f"{self.label}: {self.victim.describe_victim()}",
            verdicts=format_run_verdicts(summary),
            tables=create_run_tables(summary),
            settings={**summary["settings"], **summary.get("runtime", {})},
            examples=examples,
        )
        write_json(self.output_directory / SUMMARY, summary)
