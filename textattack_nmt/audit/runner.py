"""The order of an audit's work: the clean test, the baseline's inputs, and then the other tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from textattack_nmt.audit.baseline import Baseline
from textattack_nmt.audit.execution import SentenceList, Step, open_executor
from textattack_nmt.audit.findings import is_edited
from textattack_nmt.audit.sentences import hash_source
from textattack_nmt.audit.sharing import SharedDetectors, SharedVictim
from textattack_nmt.audit.tests.base import AuditTest, TestContext, TestPlan
from textattack_nmt.audit.verdict import check_clean_rows
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.summaries import Assessment
from textattack_nmt.metrics.scorer import has_critical_error
from textattack_nmt.storage.results import Results
from textattack_nmt.workflows.attack import create_engine, run_recipe
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.workflows.replay import replay_results

TEST_DIRECTORY, REPLAY_DIRECTORY = "tests", "replays"


@dataclass(kw_only=True)
class AuditRunner:
    """``plans``, ``results`` and ``replays`` are keyed by test. A ``sanity_failure`` ends the audit at ``clean``."""

    jobs: JobRunner
    victim: SharedVictim
    tests: Mapping[str, AuditTest]
    pairs: Sequence[Pair]
    config: AuditConfig
    runtime: RuntimeConfig
    baseline: Baseline | None
    output_directory: Path
    plans: dict[str, TestPlan] = field(default_factory=dict)
    results: dict[str, Results] = field(default_factory=dict)
    replays: dict[str, Results] = field(default_factory=dict)
    sanity_failure: Assessment | None = None

    def __post_init__(self) -> None:
        self.detectors = self.jobs.scorer.detectors = SharedDetectors.from_suite(self.jobs.get_detectors())

    def run_tests(self, *, progress: bool) -> None:
        steps = self._plan_steps(self.tests, [pair.source for pair in self.pairs])
        replayed = self.baseline.results.keys() & self.tests.keys() if self.baseline else ()
        replay_steps = {name: self._create_replay_step(name) for name in self.tests if name in replayed}
        all_steps = [*steps.values(), *replay_steps.values()]
        with open_executor(self.victim, self.detectors, all_steps, progress=progress) as executor:
            self.results = executor.run_steps({"clean": steps.pop("clean")})
            clean_rows = list(self.results["clean"])
            self.sanity_failure = check_clean_rows(clean_rows, self.victim.languages)
            if self.sanity_failure:
                return
            self.victim.add_clean_rows(clean_rows)
            self.detectors.add_clean_rows(clean_rows)
            sources = [row.source for row in clean_rows if row.translation and not has_critical_error(row.errors)]
            steps |= self._plan_steps({n: test for n, test in self.tests.items() if test.kind == "behavior"}, sources)
            # Replays run first. After the search, the cache would hold samples that were selected for their errors.
            self.replays = executor.run_steps(replay_steps)
            self.results |= executor.run_steps({name: step for name, step in steps.items() if self.plans[name].pairs})

    def _plan_steps(self, tests: Mapping[str, AuditTest], correct_sources: Sequence[str]) -> dict[str, Step]:
        reasons = self.victim.get_skip_reasons(self.pairs, teacher_forcing=False)
        valid_pairs = [pair for pair, reason in zip(self.pairs, reasons, strict=True) if not reason]
        for name, test in tests.items():
            test.context = TestContext(self.jobs, self.config, correct_sources)
            ordered_pairs = sorted(valid_pairs, key=lambda pair: hash_source(pair.source, name))
            self.plans[name] = test.create_plan(self.pairs if test.kind == "clean" else ordered_pairs)
        return {name: self._create_test_step(name) for name, test in tests.items() if self.plans[name].pairs}

    def _create_test_step(self, name: str) -> Step:
        plan, directory = self.plans[name], self.output_directory / TEST_DIRECTORY / name

        def run_test() -> Results:
            engine = create_engine(self.jobs, plan.recipe)
            corpus, settings = SentenceList(plan.pairs), {"has_gradients": engine.is_white_box}
            return run_recipe(self.jobs, plan.recipe, engine, corpus, directory, settings, self.runtime, label=name)

        return Step(
            name, self.tests[name], directory, len(plan.pairs), len(plan.pairs) * plan.queries_per_pair, run_test
        )

    def _create_replay_step(self, name: str) -> Step:
        assert self.baseline
        stored, test, label = self.baseline.results[name], self.tests[name], f"replay of {name}"
        directory = self.output_directory / REPLAY_DIRECTORY / self.baseline.digest / name
        known_sources = {pair.source for pair in self.plans[name].pairs}
        count = sum(bool(row.edits) if is_edited(test.kind) else row.source not in known_sources for row in stored)
        return Step(
            label,
            test,
            directory,
            len(stored),
            count,
            partial(replay_results, self.jobs, stored, directory, None, label),
        )
