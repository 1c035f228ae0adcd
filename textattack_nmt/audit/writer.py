"""Builds ``audit.json``, and writes it with the files that are derived from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from textattack_nmt.audit.guard_trial import GuardTrial
from textattack_nmt.audit.rates import compute_clean_chrf, summarize_test
from textattack_nmt.audit.recommendations import RecommendationBuilder
from textattack_nmt.audit.regression import compare_systems
from textattack_nmt.audit.result import AUDIT
from textattack_nmt.audit.runner import AuditRunner
from textattack_nmt.audit.sentences import SentenceSample
from textattack_nmt.audit.verdict import assess_system, combine_audits, evaluate_gates, get_exit_status
from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.summaries import AuditSummary, BaselineSummary, Record
from textattack_nmt.metrics.regression import correct_p_values
from textattack_nmt.report.audit_html import write_audit_report
from textattack_nmt.report.audit_junit import format_junit
from textattack_nmt.report.audit_markdown import format_markdown
from textattack_nmt.report.audit_matrix import format_matrix_markdown, write_matrix_report
from textattack_nmt.report.findings import get_finding_id, is_tested, serialize_finding
from textattack_nmt.report.workbook import write_workbook
from textattack_nmt.storage.files import open_atomic, remove_temporary_files, write_json
from textattack_nmt.storage.identity import get_library_versions
from textattack_nmt.storage.output_directory import FORMAT_VERSION, lock_directory


@dataclass(frozen=True, kw_only=True)
class AuditWriter:
    """The finished tests of one language. ``guard_trial`` is a string if the guard was not tried, and says why."""

    runner: AuditRunner
    sample: SentenceSample
    gates: AuditGateConfig
    accepted_ids: frozenset[str]
    settings: Record
    differences: list[str]
    guard_trial: GuardTrial | str
    recommendations: RecommendationBuilder

    @cached_property
    def baseline(self) -> BaselineSummary | None:
        runner = self.runner
        if not (runner.baseline and runner.replays):
            return None
        search = runner.results.get("search")
        comparison = compare_systems(runner.baseline, runner.replays, search, self.sample.pairs, self.accepted_ids)
        return {**comparison, "differences": self.differences}

    def create_summary(self, comparison_count: int) -> AuditSummary:
        """``comparison_count`` is the number of comparisons with a baseline in all languages."""
        runner, victim, detectors, sample = (
            self.runner,
            self.runner.victim,
            self.runner.jobs.get_detectors(),
            self.sample,
        )
        trial, skip_reason = ({}, self.guard_trial) if isinstance(self.guard_trial, str) else (self.guard_trial, None)
        tests, findings, unjudged_rows = {}, [], Counter[str]()
        for name, test in runner.tests.items():
            rows = [row for row in runner.results.get(name, ()) if is_tested(row, test.kind)]
            tests[name] = summarize_test(runner, name, self.accepted_ids, trial.get(name, {}))
            unjudged_rows.update(row.unjudged_reason for row in rows if row.unjudged_reason)
            failed_rows = [row for row in rows if get_finding_id(row, test.kind)]
            findings += [
                serialize_finding(row, name, test.kind, sample.row_numbers.get(row.source), self.accepted_ids)
                for row in sorted(failed_rows, key=lambda row: (len(row.edits), len(row.adversarial_source)))
            ]
        is_sampling = bool(
            runner.jobs.victim_samples or (runner.baseline and runner.baseline.summary["victim_samples"])
        )
        assessment = runner.sanity_failure or assess_system(tests)
        gate = evaluate_gates(assessment, tests, self.baseline, self.gates, comparison_count, is_sampling=is_sampling)
        summary: AuditSummary = {
            "format_version": FORMAT_VERSION,
            "victim": victim.describe_victim(),
            "languages": {"source": victim.languages.source, "target": victim.languages.target},
            "exit_status": get_exit_status(assessment, gate),
            "assessment": assessment,
            "gate": gate,
            "input": {
                "row_count": sample.input_row_count,
                "sentence_count": len(sample.pairs),
                "is_complete": sample.is_complete,
            },
            "victim_samples": bool(runner.jobs.victim_samples),
            "detectors": detectors.get_signature(),
            "unjudged_types": detectors.unjudged_types,
            "limited_types": runner.results["clean"].summary["limited_types"],
            "unjudged_rows": dict(unjudged_rows),
            "tests": tests,
            "baseline": self.baseline,
            "next_steps": self.recommendations.create_next_steps(assessment, tests, gate, skip_reason),
            "findings": findings,
            "settings": self.settings,
            "versions": get_library_versions(),
        }
        if (clean_chrf := compute_clean_chrf(runner.results["clean"])) is not None:
            summary["clean_chrf"] = clean_chrf
        return summary


def write_audits(writers: Mapping[str, AuditWriter], output_directory: Path) -> None:
    """Write the files of each language and, if they have subdirectories, those of the whole audit."""
    comparisons = [item for w in writers.values() if w.baseline for item in w.baseline["comparisons"].values()]
    correct_p_values(comparisons)
    summaries = {tag: writer.create_summary(len(comparisons)) for tag, writer in writers.items()}
    directories = [writer.runner.output_directory for writer in writers.values()]
    with lock_directory(output_directory):
        write_workbook(output_directory, ((tag, f) for tag, summary in summaries.items() for f in summary["findings"]))
        for directory, summary in zip(directories, summaries.values(), strict=True):
            write_audit_report(directory, summary)
            _write_files(directory, summary, [summary], format_markdown(summary))
        if output_directory not in directories:
            combined = combine_audits(summaries)
            write_matrix_report(output_directory, combined)
            _write_files(output_directory, combined, list(summaries.values()), format_matrix_markdown(combined))


def _write_files(directory: Path, summary: object, audits: Sequence[AuditSummary], markdown: str) -> None:
    """Write ``audit.json`` last, since it marks the audit as finished."""
    for name, text in (("junit.xml", format_junit(*audits)), ("summary.md", markdown)):
        with open_atomic(directory / name) as file:
            file.write(text)
    write_json(directory / AUDIT, summary)
    remove_temporary_files(directory)
