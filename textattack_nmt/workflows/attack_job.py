"""A resumable job that produces a results directory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from textattack_nmt.core.config.base import Config
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.accumulator import MetricAccumulator
from textattack_nmt.metrics.gate import validate_limits
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.report.spreadsheet import RUN_COLUMNS
from textattack_nmt.storage.identity import JobIdentity, serialize_settings
from textattack_nmt.storage.output_directory import Manifest, initialize_output_directory
from textattack_nmt.storage.results import SUMMARY, Results, read_finished_rows
from textattack_nmt.storage.serialization import serialize_row
from textattack_nmt.storage.shards import SHARD_DIRECTORY, ShardedJob, SizedIterable, create_shard_layout
from textattack_nmt.workflows.detectors import add_judge, load_detectors, load_judge
from textattack_nmt.workflows.result_writer import ResultWriter
from textattack_nmt.workflows.victim_checks import (
    METERED_PROBE_SIZE,
    detect_sampling,
    resample_rows,
    verify_stored_rows,
)
from textattack_nmt.wrappers.judges.session import Judge

SHARD_SIZE = 256
JOURNAL = "translations.jsonl"

type RowStream[T] = Callable[[Iterator[tuple[int, T]]], Iterable[Sequence[Row]]]


@dataclass(kw_only=True)
class JobRunner:
    """Runs jobs on one victim, which share its detectors, its metrics and the knowledge of whether it samples."""

    victim: BaseVictim
    measures: MeasureConfig = field(default_factory=MeasureConfig)
    detection: DetectorConfig = field(default_factory=DetectorConfig)
    judge: Judge | None = None
    progress: bool = True
    victim_samples: bool | None = None
    is_verified: bool = False  # true if the caller has verified the stored rows of all jobs

    @classmethod
    def from_configs(
        cls, victim: BaseVictim, measures: MeasureConfig, detection: DetectorConfig, judge: JudgeConfig, progress: bool
    ) -> Self:
        loaded_judge = load_judge(judge, victim.config.device)
        return cls(victim=victim, measures=measures, detection=detection, judge=loaded_judge, progress=progress)

    @property
    def configs(self) -> tuple[Config, ...]:
        return self.measures, self.detection

    @cached_property
    def local_detectors(self) -> DetectorSuite:
        return load_detectors(self.victim.languages, self.detection, self.measures, self.victim.config.device)

    @cached_property
    def scorer(self) -> RowScorer:
        detectors = add_judge(self.local_detectors, self.judge)
        return RowScorer(self.victim.languages, self.measures, detectors, self.victim.config.device)

    def get_settings(self) -> dict[str, Any]:
        """Return the options of the victim, the measures, the detectors and the judge, without secrets."""
        judge_settings = self.judge.config.get_identity() if self.judge else {}
        return serialize_settings(*self.configs, victim=self.victim) | judge_settings

    def start_judge(self, output_directory: Path, translation_count: int, search_count: int = 0) -> None:
        """Calibrate the judge, if there is one. It must precede every request to the victim."""
        if self.judge:
            self.judge.start(output_directory, translation_count, search_count)

    def get_detectors(self) -> DetectorSuite:
        assert self.scorer.detectors
        return self.scorer.detectors

    def run_job[T: (Pair, Row)](
        self,
        output_directory: Path,
        identity: JobIdentity,
        items: SizedIterable[T],
        produce_rows: RowStream[T],
        *,
        label: str,
        settings: Mapping[str, Any],
        gate: GateConfig | None = None,
        uses_detectors: bool = False,
        translations_per_row: int = 2,
        has_finalists: bool = False,
    ) -> Results:
        """Finish the job that ``identity`` names.

        ``produce_rows`` maps a stream of ``(index, item)`` to batches of rows. Unless it ``uses_detectors`` itself, a
        remote victim's requests continue while the previous batch is scored. ``translations_per_row`` and
        ``has_finalists``, true for a search with an error goal, determine the announced number of judge requests.
        """
        gate, detectors = gate or GateConfig(), self.get_detectors()
        validate_limits(gate, detectors.error_types)

        def start_judge() -> None:
            self.start_judge(output_directory, translations_per_row * len(items), has_finalists * len(items))

        def create_details() -> Manifest:
            start_judge()
            return create_shard_layout(SHARD_SIZE) | {"victim_samples": self.detect_sampling(items)}

        def verify_victim(_: Manifest) -> None:
            if not (is_finished := (output_directory / SUMMARY).exists()):
                start_judge()
            self.verify_victim([output_directory], items, output_directory, is_final=gate.is_enabled and is_finished)

        manifest = initialize_output_directory(
            output_directory,
            identity.add_detectors(detectors.get_signature()),
            create_details=create_details,
            verify_victim=None if self.is_verified else verify_victim,
        )
        self.victim_samples = manifest["victim_samples"]
        job = ShardedJob(
            output_directory=output_directory,
            items=items,
            layout=manifest["shards"],
            final_file=SUMMARY,
            progress=self.progress,
            label=label,
        )

        def process_rows() -> None:
            start_judge()
            self._open_journal(output_directory)
            overlaps_scoring = self.victim.is_metered and not uses_detectors
            job.process_stream(
                lambda stream: self._score_batches(_add_unit_ids(produce_rows, stream), overlaps_scoring)
            )

        ResultWriter(
            job=job,
            title=f"{label}: {self.victim.describe_victim()}",
            languages=self.victim.languages,
            settings={**self.get_settings(), **settings},
            get_runtime_info=self.victim.get_runtime_info,
            accumulator=MetricAccumulator(self.scorer),
            gate=gate,
            columns=RUN_COLUMNS,
            text_files={"adversarial.txt": attrgetter("adversarial_source")},
        ).finish_job(process_rows)
        return Results(output_directory)

    def detect_sampling(self, items: Iterable[Pair | Row]) -> bool:
        if self.victim_samples is None:
            self.victim_samples = detect_sampling(self.victim, (Pair(item.source) for item in items))
        return self.victim_samples

    def verify_victim(
        self, directories: Iterable[Path], items: Iterable[Pair | Row], output_directory: Path, *, is_final: bool
    ) -> None:
        """Contact the victim, and raise ``InputError`` unless it gives the translations stored in ``directories``.

        A paid victim repeats only a sample, unless a gate will judge the stored rows alone, which ``is_final`` says.
        """
        sample_size = METERED_PROBE_SIZE if self.victim.is_metered and not is_final else None
        row_groups = ((row for row in read_finished_rows(path) if row.status != "skipped") for path in directories)
        rows = chain.from_iterable(islice(group, sample_size) for group in row_groups)
        if not verify_stored_rows(self.victim, rows, output_directory, is_exact=sample_size is None):
            self.detect_sampling(items)

    def _open_journal(self, output_directory: Path) -> None:
        if self.victim.is_metered:
            (output_directory / SHARD_DIRECTORY).mkdir(exist_ok=True)
            self.victim.open_journal(output_directory / SHARD_DIRECTORY / JOURNAL)

    def _score_batches(self, batches: Iterable[Sequence[Row]], in_background: bool) -> Iterator[list[dict[str, Any]]]:
        batches = (resample_rows(self.victim, rows) if self.victim_samples else rows for rows in batches)
        if not in_background:
            yield from map(self._score_rows, batches)
            return
        with ThreadPoolExecutor(1) as executor:
            pending: list[Future[list[dict[str, Any]]]] = []
            try:
                for rows in batches:
                    finished, pending = pending, [executor.submit(self._score_rows, rows)]
                    yield from (future.result() for future in finished)
            except (ModelError, KeyboardInterrupt):  # The rows that are being scored are saved first.
                yield from (future.result() for future in pending)
                raise
            yield from (future.result() for future in pending)

    def _score_rows(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        scored_rows = self.scorer.score_rows(rows)
        return [serialize_row(scored.row) | {"statistics": scored.statistics} for scored in scored_rows]


def _add_unit_ids[T: (Pair, Row)](produce_rows: RowStream[T], items: Iterator[tuple[int, T]]) -> Iterator[list[Row]]:
    """Yield the batches of ``produce_rows``, in which each row has the ``unit_id`` and ``file`` of its item."""
    pending: dict[int, T] = {}
    for rows in produce_rows((index, pending.setdefault(index, item)) for index, item in items):
        yield [replace(row, unit_id=(item := pending.pop(row.index)).unit_id, file=item.file) for row in rows]
