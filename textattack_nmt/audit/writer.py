"""Builds ``audit.json``, and writes it with the files that are derived from it."""

from dataclasses import dataclass

from textattack_nmt.audit.findings import get_finding_id, serialize_finding
from textattack_nmt.audit.rates import summarize_test
from textattack_nmt.audit.recommendations import RecommendationBuilder
from textattack_nmt.audit.regression import compare_systems
from textattack_nmt.audit.result import AUDIT
from textattack_nmt.audit.runner import AuditRunner
from textattack_nmt.audit.sentences import SentenceSample
from textattack_nmt.audit.verdict import assess_system, evaluate_gates, get_exit_status
from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.summaries import AuditSummary, Record
from textattack_nmt.report.audit_html import write_audit_report
from textattack_nmt.report.audit_junit import format_junit
from textattack_nmt.report.audit_markdown import format_markdown
from textattack_nmt.storage.files import open_atomic, remove_temporary_files, write_json
from textattack_nmt.storage.identity import get_library_versions
from textattack_nmt.storage.output_directory import FORMAT_VERSION, lock_directory


@dataclass(frozen=True, kw_only=True)
class AuditWriter:
    runner: AuditRunner
    sample: SentenceSample
    gates: AuditGateConfig
    accepted_ids: frozenset[str]
    settings: Record
    differences: list[str]
    recommendations: RecommendationBuilder

    def write_audit(self) -> None:
        """Write every file, and ``audit.json`` last."""
        summary, output_directory = self._create_summary(), self.runner.output_directory
        with lock_directory(output_directory):
            write_audit_report(output_directory, summary)
            for name, text in (("junit.xml", format_junit(summary)), ("summary.md", format_markdown(summary))):
                with open_atomic(output_directory / name) as file:
                    file.write(text)
            write_json(output_directory / AUDIT, summary)
            remove_temporary_files(output_directory)

    def _create_summary(self) -> AuditSummary:
        runner, victim, detectors, sample = self.runner, self.runner.victim, self.runner.detectors, self.sample
        tests, findings = {}, []
        for test in runner.tests.values():
            rows = list(runner.results.get(test.name, ()))
            tests[test.name] = summarize_test(runner, test.name, rows, self.accepted_ids)
            failed_rows = [row for row in rows if get_finding_id(row, test.kind)]
            findings += [
                serialize_finding(row, test.name, test.kind, sample.row_numbers.get(row.source), self.accepted_ids)
                for row in sorted(failed_rows, key=lambda row: (len(row.edits), len(row.adversarial_source)))
            ]
        baseline, is_sampling = None, bool(runner.jobs.victim_samples)
        if runner.baseline and runner.replays:
            baseline = compare_systems(
                runner.baseline, runner.replays, runner.results.get("search"), sample.pairs, self.accepted_ids
            )
            baseline["differences"] = self.differences
            is_sampling |= runner.baseline.summary["victim_samples"]
        assessment = runner.sanity_failure or assess_system(tests)
        gate = evaluate_gates(assessment, tests, baseline, self.gates, is_sampling=is_sampling)
        return {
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
            "tests": tests,
            "baseline": baseline,
            "next_steps": self.recommendations.create_next_steps(assessment, tests, gate),
            "findings": findings,
            "settings": self.settings,
            "versions": get_library_versions(),
        }
