"""The audit of one target language: its options, its input and its directory."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textattack_nmt.audit.baseline import Baseline, store_inherited_files
from textattack_nmt.audit.guard_trial import find_trial_skip_reason, try_guard
from textattack_nmt.audit.recommendations import RecommendationBuilder
from textattack_nmt.audit.runner import AuditRunner
from textattack_nmt.audit.sentences import sample_sentences
from textattack_nmt.audit.sharing import SharedVictim
from textattack_nmt.audit.tests import select_tests
from textattack_nmt.audit.tests.base import scale_count
from textattack_nmt.audit.writer import AuditWriter
from textattack_nmt.core.config.audit import AuditConfig, AuditRuntimeConfig
from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.metrics.gate import validate_limits
from textattack_nmt.report.workbook import read_accepted_ids
from textattack_nmt.storage.identity import create_job_identity, serialize_settings
from textattack_nmt.storage.output_directory import initialize_output_directory
from textattack_nmt.text.protection import Protection
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.wrappers.judges.session import Judge
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim


class AuditJob:
    """Constructing it validates ``options`` and reads the input, without loading a model or writing a file."""

    def __init__(
        self, model: ModelLike, pairs: Iterable[Any] | None, options: Mapping[str, Any], output_directory: Path
    ) -> None:
        self.model, self.output_directory = model, output_directory
        self.baseline = (
            None if options.get("baseline") is None else Baseline(str(options["baseline"]), output_directory)
        )
        if self.baseline:
            src_lang, tgt_lang = get_languages(model, VictimConfig.from_mapping(options))
            options = self.baseline.inherit_options({**options, "src_lang": src_lang, "tgt_lang": tgt_lang})
        self.victim_config, self.data, self.config, self.gates, *other_configs = parse_configs(
            options,
            *(VictimConfig, DataConfig, AuditConfig, AuditGateConfig),
            *(MeasureConfig, DetectorConfig, JudgeConfig, AuditRuntimeConfig),
        )
        self.measures, self.detection, self.judge_config, self.runtime = other_configs
        if self.gates.max_new_errors is not None and not self.baseline:
            raise InputError("--max-new-errors counts the errors that are new since a --baseline; name one")
        self.accepted_ids = read_accepted_ids(self.gates.accepted)
        Protection.from_values(self.config.protect)
        languages = get_languages(model, self.victim_config)
        if self.baseline and pairs is None and not self.data.has_input:
            pairs = self.baseline.get_pairs()
        self.tests = select_tests(self.config.tests, languages[0])
        # A corpus is the content of ``data``, which the caller has read for several languages.
        corpus = pairs if isinstance(pairs, Corpus) else read_corpus(self.data, *languages, pairs)
        self.digest = corpus.digest
        self.sample = sample_sentences(corpus, scale_count(self.tests["clean"].sample_size, self.config.effort))

    def run_tests(self, judge: Judge | None, previous_victim: BaseVictim | None, *, progress: bool) -> AuditWriter:
        """Finish every test. The weights of ``previous_victim`` are reused if it is the same model."""
        victim = SharedVictim(load_victim(self.model, self.victim_config, previous=previous_victim))
        configs = self.measures, self.detection
        runner = AuditRunner(
            jobs=JobRunner(victim=victim, measures=configs[0], detection=configs[1], judge=judge, progress=False),
            victim=victim,
            tests=self.tests,
            pairs=self.sample.pairs,
            config=self.config,
            runtime=self.runtime,
            baseline=self.baseline,
            output_directory=self.output_directory,
        )
        detectors = runner.jobs.get_detectors()
        validate_limits(self.gates, detectors.error_types, self.tests)
        # Each test has an identity of its own, so tests can be added to a directory and dropped from it.
        identity = create_job_identity("audit", self.digest, victim, self.config, *configs)
        identity = identity.add_detectors(detectors.get_signature())
        del identity.values["tests"]
        settings = runner.jobs.get_settings() | serialize_settings(self.data, self.config, self.gates)
        differences = self.baseline.describe_differences(identity, settings) if self.baseline else []
        open_directory = partial(initialize_output_directory, self.output_directory, identity)
        runner.run_tests(open_directory, is_gated=self.gates.is_enabled, progress=progress)
        store_inherited_files(self.output_directory, self.gates, self.detection)
        skip_reason = find_trial_skip_reason(runner.jobs, self.runtime)
        repeated_configs = (self.config, replace(self.gates, baseline=None, no_inherit=()), *configs)
        return AuditWriter(
            runner=runner,
            sample=self.sample,
            gates=self.gates,
            accepted_ids=self.accepted_ids,
            settings=settings,
            differences=differences,
            guard_trial=skip_reason or try_guard(runner, progress=progress),
            recommendations=RecommendationBuilder(
                victim.delegate,
                self.data,
                self.tests,
                (*repeated_configs, JudgeConfig(**self.judge_config.get_identity())),
                self.output_directory,
            ),
        )
