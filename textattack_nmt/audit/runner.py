"""The order of an audit's work: the clean test, the baseline's inputs, and then the other tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textattack_nmt.audit.baseline import Baseline
from textattack_nmt.audit.consistency import create_consistency_detectors
from textattack_nmt.audit.execution import Step, create_replay_step, create_test_step, open_executor
from textattack_nmt.audit.plan import CLEAN, AuditTest, Planner
from textattack_nmt.audit.sharing import SharedDetectors, SharedVictim
from textattack_nmt.audit.verdict import check_clean_rows
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.summaries import Assessment
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.metrics.scorer import has_critical_error
from textattack_nmt.storage.results import Results
from textattack_nmt.workflows.attack_job import JobRunner


@dataclass(frozen=True)
class AuditOutcome:
    """``results`` and ``replays`` are keyed by test. A ``sanity_failure`` ends the audit at ``clean``."""

    tests: Sequence[AuditTest]
    results: dict[str, Results]
    replays: dict[str, Results]
    sanity_failure: Assessment | None = None


@dataclass(frozen=True)
class AuditRunner:
    jobs: JobRunner
    victim: SharedVictim
    detectors: SharedDetectors

    @classmethod
    def create(cls, victim: BaseVictim, measures: MeasureConfig, detection: DetectorConfig) -> Self:
        shared_victim = SharedVictim(victim)
        jobs = JobRunner(victim=shared_victim, measures=measures, detection=detection, progress=False)
        suite = jobs.get_detectors()
        jobs.scorer.detectors = SharedDetectors.from_suite(suite, create_consistency_detectors(suite.context))
        return cls(jobs, shared_victim, jobs.scorer.detectors)

    def run_audit(
        self,
        pairs: Sequence[Pair],
        names: Sequence[str],
        config: AuditConfig,
        runtime: RuntimeConfig,
        baseline: Baseline | None,
        output_directory: Path,
        *,
        progress: bool,
    ) -> AuditOutcome:
        """Finish ``clean`` and the tests with ``names`` on ``pairs``, in ``output_directory``."""
        planner, sources = Planner(self.jobs, pairs, config), [pair.source for pair in pairs]
        tests = [planner.plan_test(name, sources) for name in (CLEAN, *names)]
        replay_steps = {
            name: create_replay_step(self.jobs, baseline, name, output_directory, set(sources))
            for name in (CLEAN, *names)
            if baseline and name in baseline.results
        }

        def create_steps(planned_tests: Sequence[AuditTest]) -> dict[str, Step]:
            return {t.name: create_test_step(self.jobs, t, output_directory, runtime) for t in planned_tests if t.pairs}

        steps = create_steps(tests)
        with open_executor(self.victim, [*steps.values(), *replay_steps.values()], progress=progress) as executor:
            results = executor.run_steps({CLEAN: steps[CLEAN]})
            clean_rows = list(results[CLEAN])
            if sanity_failure := check_clean_rows(clean_rows, self.victim.languages):
                skipped_tests = [replace(test, skip_reason="the audit ended after clean") for test in tests[1:]]
                return AuditOutcome([tests[0], *skipped_tests], results, {}, sanity_failure)
            self.victim.add_clean_rows(clean_rows)
            self.detectors.add_clean_rows(clean_rows)
            # An error that a sentence has on its own would count against the length of the input that contains it.
            contexts = [row.source for row in clean_rows if row.translation and not has_critical_error(row.errors)]
            tests = [planner.plan_test(test.name, contexts) if test.kind == "behavior" else test for test in tests]
            # Replays run first. After the search, the cache would hold samples that were selected for their errors.
            replays = executor.run_steps(replay_steps)
            results |= executor.run_steps(create_steps(tests[1:]))
        return AuditOutcome(tests, results, replays)
