"""``nmt-attack check``: the errors in existing translations."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.check import CheckConfig
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import CheckGateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import LanguagePair, Pair, Row, TranslationExample, find_length_error
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.accumulator import UNTRANSLATED, ErrorAccumulator
from textattack_nmt.metrics.gate import validate_limits
from textattack_nmt.metrics.scorer import find_unjudged_reason, has_critical_error, round_scores, select_errors
from textattack_nmt.report.spreadsheet import CHECK_COLUMNS
from textattack_nmt.report.workbook import read_accepted_ids
from textattack_nmt.storage.identity import create_job_identity, serialize_settings
from textattack_nmt.storage.output_directory import Manifest, initialize_output_directory
from textattack_nmt.storage.results import SUMMARY, Results
from textattack_nmt.storage.serialization import serialize_checked_row
from textattack_nmt.storage.shards import ShardedJob, create_shard_layout
from textattack_nmt.workflows.detectors import add_judge, load_detectors, load_judge
from textattack_nmt.workflows.options import add_declared_languages, resolve_output_directory
from textattack_nmt.workflows.parallel import select_task_map
from textattack_nmt.workflows.result_writer import ResultWriter
from textattack_nmt.wrappers.judges.session import Judge

RULE_SHARD_SIZE, MODEL_SHARD_SIZE = 2048, 256
# The rules are pure Python, and a process pool pays off from this many rows.
PARALLEL_ROW_COUNT = 16_384
TRANSLATION_COLUMNS = ("translation", "hypothesis", "hyp", "mt", "output")


@dataclass(frozen=True)
class ShardChecker:
    """Checks one shard. It is pickled without its detectors, which each process loads once."""

    languages: LanguagePair
    detection: DetectorConfig
    measures: MeasureConfig
    device: str | None
    job_id: bytes  # keeps a later job in the same process from reusing an outdated glossary
    judge: Judge | None = None  # cannot be pickled

    @lru_cache(maxsize=1)  # noqa: B019
    def get_detectors(self) -> DetectorSuite:
        suite = add_judge(load_detectors(self.languages, self.detection, self.measures, self.device), self.judge)
        # A type that is judged only under noise must not be reported as zero errors.
        return replace(suite, error_types=tuple(name for name in suite.error_types if name not in suite.unjudged_types))

    def __call__(self, start: int, pairs: list[Pair]) -> list[dict[str, Any]]:
        reasons = list(map(_get_skip_reason, pairs))
        examples = [
            TranslationExample(pair.source, pair.references[0], metadata=pair.metadata)
            for pair, reason in zip(pairs, reasons, strict=True)
            if not reason
        ]
        results, records = iter(self.get_detectors().detect_errors(examples)), []
        for index, (pair, reason) in enumerate(zip(pairs, reasons, strict=True), start):
            detections = {} if reason else next(results)
            row = Row(
                index,
                pair.source,
                (),
                pair.source,
                "skipped" if reason else "checked",
                reason,
                pair.references[0],
                errors=select_errors(detections),
                error_scores=round_scores(detections),
                unit_id=pair.unit_id,
                file=pair.file,
                unjudged_reason=find_unjudged_reason(detections),
            )
            records.append(serialize_checked_row(row))
        return records


def _get_skip_reason(pair: Pair) -> str | None:
    if not pair.source.strip():
        return "empty source"
    if pair.metadata and pair.metadata.is_untranslated:
        return UNTRANSLATED
    return find_length_error((pair.source, pair.references[0]))


def check_translations(
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Detect the errors in existing translations, without references. The results have one row for each input row.

    Args:
        pairs: ``(source, translation)`` tuples or table rows. Or name files with ``source=`` and ``translation=``,
            or with ``data=``.
        out: The results directory. Without it, the results last as long as the returned object.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack check``, with underscores.
    """
    config, data, measures, detection, judge_config, gate = parse_configs(
        options, CheckConfig, DataConfig, MeasureConfig, DetectorConfig, JudgeConfig, CheckGateConfig
    )
    config = add_declared_languages(config, replace(data, reference=config.translation))
    accepted_ids = read_accepted_ids(gate.accepted)
    corpus = _read_translations(config, data, pairs)
    languages = LanguagePair(config.src_lang, config.tgt_lang)
    judge = load_judge(judge_config, config.device)
    checker = ShardChecker(languages, detection, measures, config.device, os.urandom(8), judge)
    detectors = checker.get_detectors()
    validate_limits(gate, detectors.error_types)
    output_directory, owner = resolve_output_directory(out)
    identity = create_job_identity(
        "check",
        corpus.digest,
        None,
        detection,
        languages=[languages.source_tag, languages.target_tag],
        models=measures.uses_models,
    )
    is_rules_only = not (measures.uses_models or judge)

    def start_judge() -> None:
        if judge:
            judge.start(output_directory, sum(not _get_skip_reason(pair) for pair in corpus))

    def create_details() -> Manifest:
        start_judge()  # A refused judge leaves the directory free for another.
        return create_shard_layout(RULE_SHARD_SIZE if is_rules_only else MODEL_SHARD_SIZE)

    manifest = initialize_output_directory(
        output_directory,
        identity.add_detectors(detectors.get_signature()),
        create_details=create_details,
    )
    job = ShardedJob(
        output_directory=output_directory,
        items=corpus,
        layout=manifest["shards"],
        final_file=SUMMARY,
        progress=progress,
        label="check",
    )
    if not job.is_finished:
        start_judge()
    is_parallel = is_rules_only and len(corpus) > PARALLEL_ROW_COUNT
    ResultWriter(
        job=job,
        title=f"check: {languages.source} to {languages.target}",
        languages=languages,
        settings=serialize_settings(config, data, detection)
        | {"measure": measures.measure}
        | judge_config.get_identity(),
        accumulator=ErrorAccumulator(detectors),
        gate=gate,
        accepted_ids=accepted_ids,
        columns=CHECK_COLUMNS,
        text_files={f"filtered.{key}.txt": partial(_get_accepted_text, key) for key in ("source", "translation")},
    ).finish_job(partial(job.process_shards, checker, select_task_map(is_parallel)))
    return Results(output_directory, owner=owner)


def _get_accepted_text(key: str, row: Row) -> str | None:
    is_accepted = row.status == "checked" and not (row.unjudged_reason or has_critical_error(row.errors))
    return getattr(row, key) if is_accepted else None


def _read_translations(config: CheckConfig, data: DataConfig, pairs: Iterable[Any] | None) -> Corpus:
    if not (config.src_lang and config.tgt_lang):
        raise InputError("name both languages, with --src-lang and --tgt-lang")
    if data.reference or data.reference_column:
        raise InputError("check needs no references; name the translations with --translation or --translation-column")
    if bool(data.source) != bool(config.translation):
        raise InputError("--source and --translation go together; for a table, use --data")
    data = replace(data, reference=config.translation, reference_column=config.translation_column)  # type: ignore[arg-type]
    corpus = read_corpus(data, config.src_lang, config.tgt_lang, pairs, target_names=TRANSLATION_COLUMNS)
    if not corpus.references and any(pair.metadata and pair.metadata.is_untranslated for pair in corpus):
        raise InputError("no unit has a translation")
    if corpus.references != 1:
        raise InputError(f"check takes one translation of each source, and the input has {corpus.references}")
    return corpus
