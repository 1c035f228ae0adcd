"""``nmt-attack score``: the figures of an attack that any toolkit made, from its plain files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched
from typing import Any, cast

from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.config.measure import MEASURES, MeasureConfig, ScoreConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.progress import create_progress
from textattack_nmt.core.records import LanguagePair, Pair, Row, find_length_error
from textattack_nmt.core.summaries import ResultSummary
from textattack_nmt.corpus.lines import read_aligned
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.gate import evaluate_gate, validate_limits
from textattack_nmt.metrics.sanity import is_sampled
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.storage.identity import serialize_settings
from textattack_nmt.storage.output_directory import create_summary_header
from textattack_nmt.text.differences import compute_edits
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.workflows.detectors import load_detectors

BATCH_SIZE = 256


def score_files(*, progress: bool = True, **options: Any) -> dict[str, Any]:
    """Return the summary that a run would give. Errors are reported if ``src_lang`` is given.

    Args:
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack score``, with underscores.
    """
    files, measures, detection, gate = parse_configs(
        options | {"measure": options.get("measure") or MEASURES},
        ScoreConfig,
        MeasureConfig,
        DetectorConfig,
        GateConfig,
    )
    paths = [files.source, files.adversarial_source, files.translation, files.adversarial_translation]
    if not all(paths) or not files.tgt_lang:
        raise InputError(
            "score needs --source, --adversarial-source, --translation, --adversarial-translation and --tgt-lang"
        )
    if not files.src_lang and (replace(gate, fail_over=None).is_enabled or detection.glossary or detection.detector):
        raise InputError("detecting errors needs --src-lang")
    languages = LanguagePair(files.src_lang, files.tgt_lang)
    lines = Spool(read_aligned([*paths, *files.reference], files.encoding, is_plain_text=True))
    if not lines:
        raise InputError("the input has no rows")

    def iterate_rows() -> Iterator[Row]:
        return (_create_row(index, texts, languages.source) for index, texts in enumerate(lines))

    scorer = RowScorer(languages, measures, load_detectors(languages, detection, measures) if files.src_lang else None)
    validate_limits(gate, scorer.detectors.error_types if scorer.detectors else ())
    accumulator = MetricAccumulator(scorer)
    with create_progress(len(lines), label="score", enabled=progress) as bar:
        for rows in batched(iterate_rows(), BATCH_SIZE):
            accumulator.add_rows(scorer.score_rows(rows))
            bar.update(len(rows))
    summary = create_summary_header(serialize_settings(files, measures, detection)) | accumulator.create_summary()
    sample = [row for row in iterate_rows() if is_sampled(row, len(lines))] if gate.is_enabled else []
    return summary | {"gate": evaluate_gate(cast(ResultSummary, summary), sample, languages, gate)}


def _create_row(index: int, texts: tuple[str, ...], language: str | None) -> Row:
    source, adversarial_source, translation, adversarial_translation, *references = texts
    pair = Pair(source, tuple(references))
    if reason := pair.validation_error or find_length_error(texts):
        return Row.create_skipped(index, pair, reason)
    return Row(
        index,
        source,
        pair.references,
        adversarial_source,
        "unchanged" if adversarial_source == source else "attacked",
        translation=translation,
        adversarial_translation=adversarial_translation,
        edits=compute_edits(source, adversarial_source, language),
        words=len(find_words(source, language)),
    )
