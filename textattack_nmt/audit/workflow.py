"""The ``audit`` function."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from textattack_nmt.audit.baseline import Baseline, store_inherited_files
from textattack_nmt.audit.findings import read_accepted_ids
from textattack_nmt.audit.recommendations import RecommendationBuilder
from textattack_nmt.audit.result import AUDIT, AuditResult
from textattack_nmt.audit.runner import AuditRunner
from textattack_nmt.audit.sentences import sample_sentences
from textattack_nmt.audit.sharing import SharedVictim
from textattack_nmt.audit.tests import select_tests
from textattack_nmt.audit.tests.base import scale_count
from textattack_nmt.audit.writer import AuditWriter
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.runtime import RuntimeConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.metrics.gate import validate_limits
from textattack_nmt.storage.identity import create_job_identity, serialize_settings
from textattack_nmt.storage.output_directory import MANIFEST, initialize_output_directory
from textattack_nmt.text.protection import Protection
from textattack_nmt.workflows.attack_job import JOURNAL, JobRunner
from textattack_nmt.workflows.options import resolve_output_directory
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim


def audit(
    model: ModelLike = None,
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> AuditResult:
    """Test a system on clean, noisy and edited sentences and with a search, and judge whether it is fit to ship.

    Args:
        model: The system, as for ``attack_corpus``.
        pairs: Sources, ``(source, reference)`` tuples or dataset rows. Or name files with ``source=`` or ``data=``.
            With ``baseline=``, the sentences, languages and settings default to the baseline's.
        out: The audit directory. Without it, the audit lasts as long as the returned object.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack audit``, with underscores.
    """
    output_directory, owner = resolve_output_directory(out)
    baseline = None if options.get("baseline") is None else Baseline(os.fspath(options["baseline"]), output_directory)
    if baseline:
        languages = get_languages(model, VictimConfig.from_mapping(options))
        options = baseline.inherit_options(options | dict(zip(("src_lang", "tgt_lang"), languages, strict=True)))
    victim_config, data, config, gates, measures, detection, runtime = parse_configs(
        options, VictimConfig, DataConfig, AuditConfig, AuditGateConfig, MeasureConfig, DetectorConfig, RuntimeConfig
    )
    if gates.max_new_errors is not None and not baseline:
        raise InputError("--max-new-errors counts the errors that are new since a --baseline; name one")
    accepted_ids = read_accepted_ids(gates.accepted)
    Protection.from_values(config.protect)  # Reports an invalid value before the model loads.
    src_lang, tgt_lang = get_languages(model, victim_config)
    if baseline and pairs is None and not any((data.source, data.data, data.dataset, data.test_set, data.sample)):
        pairs = baseline.get_pairs()
    tests = select_tests(config.tests, src_lang)
    corpus = read_corpus(data, src_lang, tgt_lang, pairs)
    sample = sample_sentences(corpus, scale_count(tests["clean"].sample_size, config.effort))
    victim = load_victim(model, victim_config)
    shared_victim = SharedVictim(victim)
    runner = AuditRunner(
        jobs=JobRunner(victim=shared_victim, measures=measures, detection=detection, progress=False, is_verified=True),
        victim=shared_victim,
        tests=tests,
        pairs=sample.pairs,
        config=config,
        runtime=runtime,
        baseline=baseline,
        output_directory=output_directory,
    )
    validate_limits(gates, runner.detectors.error_types, tests)
    identity = create_job_identity("audit", corpus.digest, runner.victim, config, measures, detection)
    identity = identity.add_detectors(runner.detectors.get_signature())
    settings = serialize_settings(data, config, gates, measures, detection, victim=victim)
    differences = baseline.describe_differences(identity, settings) if baseline else []
    initialize_output_directory(output_directory, identity)
    directories = [path.parent for path in sorted(output_directory.glob(f"*/**/{MANIFEST}"))]
    is_final = gates.is_enabled and (output_directory / AUDIT).exists()
    runner.jobs.verify_victim(directories, sample.pairs, output_directory, is_final=is_final)
    store_inherited_files(output_directory, gates, detection)
    victim.open_journal(output_directory / JOURNAL)
    runner.run_tests(progress=progress)
    writer = AuditWriter(
        runner=runner,
        sample=sample,
        gates=gates,
        accepted_ids=accepted_ids,
        settings=settings,
        differences=differences,
        recommendations=RecommendationBuilder(
            victim,
            data,
            tests,
            (config, replace(gates, baseline=None, no_inherit=()), measures, detection),
            output_directory,
        ),
    )
    writer.write_audit()
    return AuditResult(output_directory, owner=owner)
