"""A resumable job that produces a results directory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.base import Config
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.scorer import RowScorer, ScoredRow
from textattack_nmt.storage.identity import JobIdentity, serialize_settings
from textattack_nmt.storage.output_directory import Manifest, initialize_output_directory, lock_directory
from textattack_nmt.storage.results import SUMMARY, Results, read_finished_rows
from textattack_nmt.storage.serialization import deserialize_row, serialize_row
from textattack_nmt.storage.shards import SHARD_DIRECTORY, ShardedJob, SizedIterable, create_shard_layout
from textattack_nmt.workflows.detectors import load_detectors
from textattack_nmt.workflows.result_writer import ResultWriter
from textattack_nmt.workflows.victim_checks import detect_sampling, resample_rows, verify_stored_rows

SHARD_SIZE = 256
JOURNAL = "translations.jsonl"

type RowStream[T] = Callable[[Iterator[tuple[int, T]]], Iterable[Sequence[Row]]]


@dataclass(kw_only=True)
class JobRunner:
    """Runs jobs on one victim, which share its detectors, its metrics and the knowledge of whether it samples."""

    victim: BaseVictim
    measures: MeasureConfig = field(default_factory=MeasureConfig)
    detection: DetectorConfig = field(default_factory=DetectorConfig)
    progress: bool = True
    victim_samples: bool | None = None

    @property
    def configs(self) -> tuple[Config, ...]:
        return self.measures, self.detection

    @cached_property
    def scorer(self) -> RowScorer:
        languages, device = self.victim.languages, self.victim.config.device
        return RowScorer(
            languages, self.measures, load_detectors(languages, self.detection, self.measures, device), device
        )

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
    ) -> Results:
        """Finish the job that ``identity`` names.

        ``produce_rows`` maps a stream of ``(index, item)`` to batches of rows. Unless it ``uses_detectors`` itself, a
        remote victim's requests continue while the previous batch is scored.
        """
        overlaps_scoring = self.victim.is_metered and not uses_detectors
        writer = ResultWriter(
            output_directory=output_directory,
            victim=self.victim,
            label=label,
            settings={**serialize_settings(*self.configs, victim=self.victim), **settings},
            scorer=self.scorer,
            gate=gate or GateConfig(),
        )
        manifest = self._initialize_directory(output_directory, identity, items)
        job = ShardedJob(
            output_directory=output_directory,
            items=items,
            layout=manifest["shards"],
            final_file=SUMMARY,
            progress=self.progress,
            label=label,
        )
        was_finished = job.is_finished
        if not was_finished:
            self._open_journal(output_directory)
            job.process_stream(lambda stream: self._score_batches(produce_rows(stream), overlaps_scoring))
        job.finalize_job(lambda shards: writer.write_results(map(self._deserialize_shard, shards)))
        if was_finished:
            with lock_directory(output_directory):
                writer.update_gate()
        return Results(output_directory)

    def _initialize_directory(self, directory: Path, identity: JobIdentity, items: Iterable[Pair | Row]) -> Manifest:
        def detect_once() -> bool:
            if self.victim_samples is None:
                self.victim_samples = detect_sampling(self.victim, (Pair(item.source) for item in items))
            return self.victim_samples

        def verify_victim(manifest: Manifest) -> None:
            verify_stored_rows(self.victim, read_finished_rows(directory), directory)
            first_row = next((row for row in read_finished_rows(directory) if row.status != "skipped"), None)
            manifest["victim_samples"] = first_row.repeated_translation is not None if first_row else detect_once()

        manifest = initialize_output_directory(
            directory,
            identity,
            create_details=lambda: create_shard_layout(SHARD_SIZE) | {"victim_samples": detect_once()},
            verify_victim=verify_victim,
        )
        self.victim_samples = manifest["victim_samples"]
        return manifest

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

    def _deserialize_shard(self, records: list[dict[str, Any]]) -> list[ScoredRow]:
        rows = [deserialize_row(record) for record in records]
        if all("statistics" in record for record in records):
            return [ScoredRow(row, record["statistics"]) for row, record in zip(rows, records, strict=True)]
        return self.scorer.score_rows(rows)  # Release 0.1.0 stored shards unscored.
