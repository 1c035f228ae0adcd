"""The order of an audit's work: the clean test, the baseline's inputs, and then the other tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from textattack_nmt.audit.baseline import Baseline
from textattack_nmt.audit.execution import SentenceList, Step, open_executor
from textattack_nmt.audit.sentences import hash_source
from textattack_nmt.audit.sharing import SharedDetectors, SharedVictim
from textattack_nmt.audit.tests.base import AuditTest, TestContext, TestPlan
from textattack_nmt.audit.verdict import check_clean_rows
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.summaries import Assessment
from textattack_nmt.metrics.scorer import has_critical_error
from textattack_nmt.report.findings import is_edited
from textattack_nmt.storage.output_directory import Manifest
from textattack_nmt.storage.results import SUMMARY, Results
from textattack_nmt.workflows.attack import create_engine, run_recipe
from textattack_nmt.workflows.attack_job import JOURNAL, JobRunner
from textattack_nmt.workflows.detectors import add_judge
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
        self.detectors = SharedDetectors.from_suite(self.jobs.local_detectors)
        self.jobs.scorer.detectors = add_judge(self.detectors, self.jobs.judge)
        self.jobs.is_verified = True

    def run_tests(self, open_directory: Callable[..., object], *, is_gated: bool, progress: bool) -> None:
        """``open_directory`` is ``initialize_output_directory`` with this audit's directory and identity."""
        steps = self._plan_steps(self.tests, [pair.source for pair in self.pairs])
        replayed = self.baseline.results.keys() & self.tests.keys() if self.baseline else ()
        replay_steps = {name: self._create_replay_step(name) for name in self.tests if name in replayed}
        all_steps = [*steps.values(), *replay_steps.values()]
        is_finished = all((step.directory / SUMMARY).exists() for step in all_steps)

        def start_judge() -> Manifest:
            search_count = sum(step.row_count for step in steps.values() if step.test.kind == "search")
            count = sum(step.row_count for step in (*all_steps, *replay_steps.values()))
            self.jobs.start_judge(self.output_directory, count, search_count)
            return {}

        open_directory(create_details=start_judge)  # A refused judge leaves the directory free for another.
        if not is_finished:
            start_judge()
        with open_executor(self.victim, all_steps, progress=progress) as executor:
            directories, is_final = [step.directory for step in all_steps], is_gated and is_finished
            self.jobs.verify_victim(directories, self.pairs, self.output_directory, is_final=is_final)
            self.victim.delegate.open_journal(self.output_directory / JOURNAL)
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

    def run_plan(self, name: str, plan: TestPlan, directory: Path, jobs: JobRunner) -> Results:
        """Finish ``plan`` in ``directory``, judged with the detectors of the test ``name``."""
        engine, corpus = (
            create_engine(jobs, plan.recipe),
            SentenceList(plan.pairs, getattr(plan.recipe.definition, "edits", {})),
        )
        settings = {"has_gradients": engine.is_white_box}
        self._select_detectors(name)
        return run_recipe(jobs, plan.recipe, engine, corpus, directory, settings, self.runtime, label=name)

    def _replay_test(self, name: str, stored: Results, directory: Path) -> Results:
        self._select_detectors(name)
        return replay_results(self.jobs, stored, directory, None, f"replay of {name}")

    def _select_detectors(self, name: str) -> None:
        self.detectors.test_detectors[:] = self.tests[name].create_detectors(self.detectors.context)

    def _create_test_step(self, name: str) -> Step:
        plan, directory = self.plans[name], self.output_directory / TEST_DIRECTORY / name
        run_test, count = partial(self.run_plan, name, plan, directory, self.jobs), len(plan.pairs)
        return Step(name, self.tests[name], directory, count, count * plan.queries_per_pair, run_test)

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
            partial(self._replay_test, name, stored, directory),
        )
