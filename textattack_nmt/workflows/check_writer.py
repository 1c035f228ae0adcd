"""Writes the files of a ``check`` results directory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.records import (
    LanguagePair,
    replace_line_breaks,
)
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.error_rates import CRITICAL, ErrorCounter
from textattack_nmt.metrics.gate import FAILED, INCONCLUSIVE, PASSED, create_verdict
from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.page import write_report
from textattack_nmt.report.run import create_check_tables, format_check_verdicts
from textattack_nmt.report.spreadsheet import CHECK_COLUMNS, open_spreadsheet
from textattack_nmt.storage.files import encode_json_line, open_atomic, write_json
from textattack_nmt.storage.identity import get_library_versions
from textattack_nmt.storage.output_directory import FORMAT_VERSION
from textattack_nmt.storage.results import ROWS, SUMMARY, Results
from textattack_nmt.storage.serialization import deserialize_row


@dataclass(frozen=True)
class CheckWriter:
    output_directory: Path
    languages: LanguagePair
    detectors: DetectorSuite
    settings: dict[str, Any]
    max_error_rate: float | None

    def write_results(self, shards: Iterator[list[dict[str, Any]]]) -> None:
        counter, examples = ErrorCounter(), ExampleCollector(self.languages)
        counts = {"total": 0, "checked": 0, "skipped": 0, "empty": 0}
        with (
            open_atomic(self.output_directory / ROWS) as rows_file,
            open_atomic(self.output_directory / "filtered.source.txt") as source_file,
            open_atomic(self.output_directory / "filtered.translation.txt") as translation_file,
            open_spreadsheet(self.output_directory / "results.csv", CHECK_COLUMNS) as write_csv_row,
        ):
            for record in (record for records in shards for record in records):
                row = deserialize_row(record)
                rows_file.write(encode_json_line(record))
                write_csv_row(row)
                counts["total"] += 1
                counts[row.status] += 1
                counts["empty"] += not row.source.strip()
                if row.errors:
                    counter.add_errors("errors", row.errors)
                    examples.add_row(row)
                if row.status == "checked" and not any(error.is_critical for error in row.errors):
                    source_file.write(replace_line_breaks(row.source) + "\n")
                    translation_file.write(replace_line_breaks(row.translation or "") + "\n")
        counter.row_count = counts["checked"]
        summary = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings,
            "versions": get_library_versions(),
            "rows": counts,
            **counter.summarize_rates(["errors"], self.detectors),
        }
        self._write_summary(summary, examples)

    def update_gate(self) -> None:
        results = Results(self.output_directory)
        if self._evaluate_gate(results.summary) != results.summary["gate"]:
            examples = ExampleCollector(self.languages)
            for row in (row for row in results if row.errors):
                examples.add_row(row)
            self._write_summary(results.summary, examples)

    def _evaluate_gate(self, summary: dict[str, Any]) -> dict[str, Any] | None:
        limit, rate, counts = self.max_error_rate, summary["errors"][CRITICAL], summary["rows"]
        if limit is None:
            return None
        config = GateConfig(max_error_rate=limit)
        if rate is None or 2 * counts["checked"] < counts["total"] - counts["empty"]:
            return create_verdict(
                INCONCLUSIVE, f"only {counts['checked']} of {counts['total']} rows were checked", config
            )
        reason = f"{rate:.2f}% of rows have a critical error, and the limit is {limit:g}%"
        return create_verdict(FAILED if rate > limit else PASSED, reason, config)

    def _write_summary(self, summary: dict[str, Any], examples: ExampleCollector) -> None:
        summary = summary | {"gate": self._evaluate_gate(summary)}
        write_report(
            self.output_directory,
            title=f"check: {self.languages.source} to {self.languages.target}",
            verdicts=format_check_verdicts(summary),
            tables=create_check_tables(summary),
            settings=summary["settings"],
            examples=examples,
        )
        write_json(self.output_directory / SUMMARY, summary)
