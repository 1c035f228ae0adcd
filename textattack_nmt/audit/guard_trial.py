"""Translates an audit's findings again behind the guard, to measure what ``--guard`` would fix."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

import xxhash

from textattack_nmt.audit.fixed_edits import create_fixed_recipe
from textattack_nmt.audit.runner import AuditRunner
from textattack_nmt.audit.tests.base import TestPlan
from textattack_nmt.core.config.audit import AuditRuntimeConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.progress import create_progress
from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.summaries import Kind
from textattack_nmt.metrics.regression import get_critical_types
from textattack_nmt.report.findings import get_finding_id, get_row_errors
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.wrappers.loading import load_victim

TRIAL_DIRECTORY = "guarded"
MAX_TRIAL_COUNT = 50

# For each test, the id of each finding that was tried, and whether an error remains.
type GuardTrial = Mapping[str, Mapping[str, bool]]


def find_trial_skip_reason(jobs: JobRunner, runtime: AuditRuntimeConfig) -> str | None:
    if jobs.victim.config.guard:
        return "the system is guarded"
    if runtime.try_guard:
        return None if runtime.try_guard == "yes" else "--try-guard is no"
    if jobs.victim.is_metered or jobs.judge:
        return "it costs requests; add `--try-guard yes` to measure its effect"
    return None if jobs.measures.uses_models else "it needs models; add `--try-guard yes` to measure its effect"


def try_guard(runner: AuditRunner, *, progress: bool) -> GuardTrial | str:
    """Return the outcome on the first ``MAX_TRIAL_COUNT`` findings of each test, or why the guard cannot run."""
    findings = {
        name: list(islice((row for row in results if get_finding_id(row, runner.tests[name].kind)), MAX_TRIAL_COUNT))
        for name, results in runner.results.items()
    }
    if runner.sanity_failure or not any(findings.values()):
        return {}
    options = {"guard": True, "glossary": runner.jobs.detection.glossary, "protect": runner.config.protect}
    outcomes: dict[str, dict[str, bool]] = {}
    try:
        jobs = replace(runner.jobs, victim=load_victim(runner.victim, VictimConfig.from_mapping(options)))
        jobs.scorer = runner.jobs.scorer
        with create_progress(sum(map(len, findings.values())), label="trying the guard", enabled=progress) as bar:
            for name, rows in findings.items():
                outcomes |= {name: _try_findings(runner, jobs, name, rows)} if rows else {}
                bar.update(len(rows))
    except ModelError as error:  # The audit's own results stand.
        return str(error)
    return outcomes


def _try_findings(runner: AuditRunner, jobs: JobRunner, name: str, rows: list[Row]) -> dict[str, bool]:
    kind, edits = runner.tests[name].kind, {row.source: row.edits for row in rows}
    recipe = create_fixed_recipe(name, edits, changes_meaning=rows[0].word_swaps, seed=runner.config.seed)
    digest = xxhash.xxh32_hexdigest(repr((jobs.victim.compute_fingerprint(), edits)).encode())
    plan = TestPlan(recipe, [Pair(row.source) for row in rows])
    results = runner.run_plan(name, plan, runner.output_directory / TRIAL_DIRECTORY / digest / name, jobs)
    return {str(get_finding_id(row, kind)): _has_error(row, new, kind) for row, new in zip(rows, results, strict=True)}


def _has_error(row: Row, guarded_row: Row, kind: Kind) -> bool:
    """The finding's own types count even if the guarded clean translation has them too."""
    found_types = get_critical_types(get_row_errors(row, kind))
    return bool(
        guarded_row.status == "skipped"
        or guarded_row.unjudged_reason
        or get_critical_types(get_row_errors(guarded_row, kind))
        or get_critical_types(guarded_row.adversarial_errors) & found_types
    )
