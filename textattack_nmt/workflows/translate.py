"""``nmt-attack translate`` and ``guard_translator``."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from queue import Queue
from threading import Thread
from typing import IO, Any

from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.guard import TranslateConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError, NMTAttackError
from textattack_nmt.core.records import find_length_error
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.corpus.lines import read_lines
from textattack_nmt.corpus.streams import STDIN
from textattack_nmt.guard.base import GuardedTranslation
from textattack_nmt.guard.wrapper import GuardedVictim
from textattack_nmt.storage.files import encode_json_line
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim

BATCH_SIZE = 128
# After this many consecutive failures the victim counts as unavailable, and a failed batch is no longer bisected.
MAX_CONSECUTIVE_FAILURES = 8
MAX_PRINTED_FAILURES = 10

type Outcome = GuardedTranslation | NMTAttackError


@dataclass
class TranslationCounts:
    """Numbers of lines. A failed line has an empty translation."""

    lines: int = 0
    repaired: int = 0
    with_errors: int = 0
    failed: int = 0


def guard_translator(model: ModelLike = None, **options: Any) -> GuardedVictim:
    """Return a translator that repairs the input of ``model`` and verifies its output.

    Call it with a list of texts, or pass it to ``audit`` or ``attack_corpus`` as their model. Its method
    ``translate_with_reports`` also returns the repairs and the errors that remain.

    Args:
        model: A Hugging Face name or directory, a victim or wrapper, or a function from a list of sentences to a
            list of translations.
        **options: The victim options of ``nmt-attack translate``, with underscores, ``glossary`` and ``protect``.
            ``guard`` takes what ``--guard`` does, such as ``["no-spelling"]``.
    """
    inherited = {name: options.pop(name, None) for name in ("glossary", "protect")}
    parse_configs(options, VictimConfig)
    config = VictimConfig.from_mapping(options | inherited | {"guard": options.get("guard") or True})
    return GuardedVictim(load_victim(model, config.remove_guard()), config)


def translate_lines(
    model: ModelLike = None, *, output: IO[bytes], warn: Callable[[str], None], **options: Any
) -> TranslationCounts:
    """Write one UTF-8 line to ``output`` for each line of the source, and flush after each batch."""
    victim_config, config = parse_configs(options, VictimConfig, TranslateConfig)
    if not victim_config.guard and (config.glossary or config.protect):
        raise InputError("--glossary and --protect need --guard")
    _check_paths(config)
    get_languages(model, victim_config)
    victim = load_victim(model, victim_config.remove_guard())
    if victim_config.guard:
        victim = GuardedVictim(victim, victim_config)
        for message in victim.describe_unsupported_steps():
            warn(message)
    translator, counts = LineTranslator(victim), TranslationCounts()
    with open(config.log, "w", encoding="utf-8", newline="\n") if config.log else nullcontext() as log:
        for lines in read_available_batches(read_lines(config.source, config.encoding), BATCH_SIZE):
            for line, outcome in zip(lines, translator.translate_lines(lines), strict=True):
                record = _create_record(line, outcome, counts)
                output.write(record["translation"].encode(errors="replace") + b"\n")
                if log:
                    log.write(encode_json_line(record))
                if record["failure"] and counts.failed <= MAX_PRINTED_FAILURES:
                    warn(f"line {counts.lines} is left empty: {record['failure']}")
            if log:
                log.flush()
            output.flush()
    return counts


def _check_paths(config: TranslateConfig) -> None:
    """Report a missing source before the model loads, and never overwrite an input with the log."""
    if config.source != STDIN and not os.path.exists(config.source):
        raise InputError(f"cannot read {config.source}: No such file or directory")
    inputs = [0 if config.source == STDIN else config.source, *filter(None, [config.glossary])]
    if config.log and os.path.isfile(config.log) and any(os.path.samefile(config.log, path) for path in inputs):
        raise InputError(f"--log {config.log} is also an input file")


def _create_record(source: str, outcome: Outcome, counts: TranslationCounts) -> dict[str, Any]:
    """Return the log record of the next line, and add it to ``counts``."""
    result, failure = (outcome, None) if isinstance(outcome, GuardedTranslation) else (GuardedTranslation(""), outcome)
    counts.lines += 1
    counts.repaired += bool(result.repairs)
    counts.with_errors += bool(result.errors)
    counts.failed += bool(failure)
    error_fields = ("type", "message", "missing", "added", "is_critical", "tier")
    return {
        "line": counts.lines,
        "source": source,
        "translation": result.text.replace("\r", " ").replace("\n", " "),
        "repairs": [repair._asdict() for repair in result.repairs],
        "retries": result.retries,
        "errors": [{name: getattr(error, name) for name in error_fields} for error in result.errors],
        "is_truncated": result.is_truncated,
        "failure": failure and str(failure),
    }


class LineTranslator:
    """Bisects a batch that fails, so that only the lines at fault are left without a translation."""

    def __init__(self, victim: BaseVictim) -> None:
        self.victim, self.consecutive_failures = victim, 0

    def translate_lines(self, lines: Sequence[str]) -> list[Outcome]:
        outcomes: dict[str, Outcome] = {}
        for line in lines:
            if reason := find_length_error([line]):
                outcomes[line] = InputError(f"it is {reason}")
            elif not line.strip():
                outcomes[line] = GuardedTranslation(line)
            elif self.victim.compute_length_ratios([line])[0] > 1:
                outcomes[line] = InputError("it is longer than the victim's limit; --guard splits long lines")
        if pending := [line for line in dict.fromkeys(lines) if line not in outcomes]:
            outcomes.update(zip(pending, self._translate_or_bisect(pending), strict=True))
        return [outcomes[line] for line in lines]

    def _translate_or_bisect(self, lines: Sequence[str]) -> Sequence[Outcome]:
        try:
            if isinstance(self.victim, GuardedVictim):
                translations = self.victim.translate_with_reports(lines)
            else:
                translations = [
                    GuardedTranslation(item.text, item.is_truncated) for item in self.victim.translate_batch(lines)
                ]
        except ModelError as error:
            if len(lines) == 1 or self.consecutive_failures >= MAX_CONSECUTIVE_FAILURES:
                self.consecutive_failures += 1
                return [error] * len(lines)
            middle = len(lines) // 2
            return [*self._translate_or_bisect(lines[:middle]), *self._translate_or_bisect(lines[middle:])]
        self.consecutive_failures = 0
        return translations


def read_available_batches(lines: Iterable[str], batch_size: int) -> Iterator[list[str]]:
    """Yield up to ``batch_size`` lines without waiting for more, so that a caller can wait for each answer."""
    queue: Queue[str | Exception | None] = Queue(batch_size)

    def fill_queue() -> None:
        try:
            for line in lines:
                queue.put(line)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    Thread(target=fill_queue, daemon=True).start()
    while True:
        items = [queue.get()]
        while isinstance(items[-1], str) and len(items) < batch_size and not queue.empty():
            items.append(queue.get())
        if batch := [item for item in items if isinstance(item, str)]:
            yield batch
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
