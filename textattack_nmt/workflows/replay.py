"""``nmt-attack replay``: a stored adversarial set, translated by another system."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import Pair, Row
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.storage.identity import create_job_identity
from textattack_nmt.storage.results import ROWS, Results
from textattack_nmt.workflows.attack_job import JobRunner
from textattack_nmt.wrappers.loading import ModelLike, load_victim

BATCH_SIZE = 64
# The row keys that the stored translations have in a replay.
PREVIOUS_KEYS = {"translation": "previous_clean_translation", "adversarial_translation": "previous_translation"}


def replay(
    model: ModelLike = None,
    *,
    saved: str | os.PathLike[str],
    out: str | os.PathLike[str],
    progress: bool = True,
    **options: Any,
) -> Results:
    """Translate the clean and adversarial sources of earlier results, and compare the two systems.

    Args:
        model: The new system, as for ``attack_corpus``.
        saved: The results directory of the earlier run.
        out: The new results directory.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack replay``, with underscores.
    """
    stored = Results(saved)
    if "adversarial" not in stored.summary:
        raise InputError(f"{saved} holds no attacked sentences")
    languages = {key: stored.summary["settings"][key] for key in ("src_lang", "tgt_lang")}
    options = languages | {name: value for name, value in options.items() if value is not None}
    victim_config, measures, detection, judge, gate = parse_configs(
        options, VictimConfig, MeasureConfig, DetectorConfig, JudgeConfig, GateConfig
    )
    victim = load_victim(model, victim_config)
    if [victim.languages.source, victim.languages.target] != [get_base_language(code) for code in languages.values()]:
        raise InputError(f"{saved} holds {'-'.join(map(str, languages.values()))} sentences")
    runner = JobRunner.from_configs(victim, measures, detection, judge, progress)
    return replay_results(runner, stored, Path(out), gate)


def replay_results(
    runner: JobRunner, stored: Results, output_directory: Path, gate: GateConfig | None = None, label: str = "replay"
) -> Results:
    victim, settings = runner.victim, stored.summary["settings"]
    # Rows of release 0.1.0 do not say whether their edits are word swaps.
    word_swaps = settings.get("edit") in ("lm", "inflection")

    def produce_rows(items: Iterator[tuple[int, Row]]) -> Iterator[list[Row]]:
        for batch in batched(items, max(BATCH_SIZE, victim.min_batch_size)):
            yield _replay_rows(victim, [replace(row, word_swaps=row.word_swaps or word_swaps) for _, row in batch])

    if victim.is_metered and runner.progress:
        print(
            f"At most {2 * len(stored):,} requests to {victim.get_name()}, or twice that if it samples.",
            file=sys.stderr,
        )
    identity = create_job_identity("replay", hash_files(stored.directory / ROWS), victim, *runner.configs)
    settings = {
        "saved": os.fspath(stored.directory),
        "saved_victim_samples": stored.summary.get("victim_samples", False),
    }
    return runner.run_job(
        output_directory,
        identity,
        stored,
        produce_rows,
        label=label,
        settings=settings,
        gate=gate,
        translations_per_row=4,
    )


def _replay_rows(victim: BaseVictim, rows: Sequence[Row]) -> list[Row]:
    texts = [text for row in rows if row.status != "skipped" for text in (row.source, row.adversarial_source)]
    reasons = dict(
        zip(texts, victim.get_skip_reasons([Pair(text) for text in texts], teacher_forcing=False), strict=True)
    )
    valid_texts = [text for text, reason in reasons.items() if not reason]
    translations = dict(zip(valid_texts, victim.translate_batch(valid_texts), strict=True))

    def replay_row(row: Row) -> Row:
        if reason := reasons[row.source] or reasons[row.adversarial_source]:
            return Row.create_skipped(row.index, Pair(row.source, row.references), reason)
        return Row(
            row.index,
            row.source,
            row.references,
            row.adversarial_source,
            "attacked" if row.edits else "unchanged",
            row.reason,
            edits=row.edits,
            queries=1 + bool(row.edits),
            words=row.words,
            weights=row.weights,
            word_swaps=row.word_swaps,
            previous_translation=row.adversarial_translation,
            previous_reference=None if row.references else row.translation,
            previous_clean_translation=row.translation,
            truncated=tuple(PREVIOUS_KEYS[key] for key in row.truncated if key in PREVIOUS_KEYS),
        ).add_translations(translations[row.source], translations[row.adversarial_source])

    return [row if row.status == "skipped" else replay_row(row) for row in rows]
