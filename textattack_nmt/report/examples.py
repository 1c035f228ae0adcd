"""Collects the examples and per-word figures of the report as rows stream by."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from textattack_nmt.core.records import MAX_CHARACTERS, Detection, Edits, LanguagePair, Row
from textattack_nmt.metrics.accumulator import compute_damage
from textattack_nmt.metrics.scorer import has_critical_error
from textattack_nmt.report.causes import CauseCollector
from textattack_nmt.text.differences import compute_edits

MAX_EXAMPLES = 20_000
POSITION_BIN_COUNT = 10
HIGH_ERROR_WORD_COUNT = 20
# A word is listed only if it was edited in this many rows with a new critical error.
MIN_ERROR_ROWS = 2


def get_reported_errors(row: Row) -> tuple[Detection, ...]:
    """Return the errors that rank ``row``: all in ``check``, the gained ones in a replay, and else the new ones."""
    if row.status == "checked":
        return row.errors
    if row.previous_translation is None:
        return row.new_errors
    previous_types = {error.type for error in row.previous_errors}
    return tuple(error for error in row.adversarial_errors if error.type not in previous_types)


def compute_rank(row: Row) -> tuple[float, ...]:
    errors = get_reported_errors(row)
    critical_scores = [error.score for error in errors if error.is_critical]
    return (
        row.status != "skipped",
        len(critical_scores),
        max(critical_scores, default=0),
        len(errors),
        compute_damage(row),
    )


@dataclass
class RunningMean:
    total: float = 0.0
    count: int = 0

    def add_value(self, value: float) -> None:
        self.total, self.count = self.total + value, self.count + 1

    @property
    def mean(self) -> float:
        return self.total / max(1, self.count)


@dataclass
class ExampleCollector:
    languages: LanguagePair
    row_count: int = 0
    heap: list[tuple[tuple[float, ...], int, str, Row]] = field(default_factory=list)
    damage_by_position: list[RunningMean] = field(
        default_factory=lambda: [RunningMean() for _ in range(POSITION_BIN_COUNT)]
    )
    errors_by_word: defaultdict[str, RunningMean] = field(default_factory=lambda: defaultdict(RunningMean))

    def __post_init__(self) -> None:
        self.causes = CauseCollector(self.languages.source)

    def add_row(self, row: Row, label: str = "") -> None:
        self.row_count += 1
        push = heapq.heappush if len(self.heap) < MAX_EXAMPLES else heapq.heappushpop
        push(self.heap, (compute_rank(row), -self.row_count, label, row))
        self.causes.add_finding(row.source, row.edits, get_reported_errors(row))
        if not row.scores:
            return
        for edit in row.edits:
            position_bin = min(POSITION_BIN_COUNT - 1, POSITION_BIN_COUNT * edit.start // len(row.source))
            damage = row.scores["clean_bleu"] - row.scores["adversarial_bleu"]
            self.damage_by_position[position_bin].add_value(damage / len(row.edits))
        for word in {edit.old.casefold() for edit in row.edits}:
            self.errors_by_word[word].add_value(has_critical_error(row.new_errors))

    def get_high_error_words(self) -> list[tuple[str, RunningMean]]:
        """Rank words by the share of their rows with a new critical error, shrunk toward zero for rare words."""
        words = [item for item in self.errors_by_word.items() if item[1].total >= MIN_ERROR_ROWS]
        return heapq.nlargest(HIGH_ERROR_WORD_COUNT, words, key=lambda item: item[1].total / (item[1].count + 2))

    def serialize_examples(self) -> list[dict[str, Any]]:
        """Return the examples for ``examples.js``, worst first. Offsets count code points."""
        return [serialize_example(row, label, self.languages) for _, _, label, row in sorted(self.heap, reverse=True)]


def serialize_example(row: Row, label: str, languages: LanguagePair) -> dict[str, Any]:
    is_replay, is_attack = row.previous_translation is not None, row.adversarial_translation is not None
    before = (row.previous_translation if is_replay else row.translation) or ""
    after = row.adversarial_translation or ""
    is_short = max(len(before), len(after)) <= MAX_CHARACTERS
    return {
        "line": row.index + 1,
        "label": label,
        "unitId": row.unit_id,
        "file": row.file,
        "reason": row.reason,
        "unjudged": row.unjudged_reason and f"not judged: {row.unjudged_reason}",
        "isSkipped": row.status == "skipped",
        "isReplay": is_replay,
        "source": row.source[:MAX_CHARACTERS],
        "edits": _serialize_edits(row.edits),
        "intended": row.intended_source if row.intended_source != row.source else None,
        "weights": row.weights,
        "reference": row.reference and row.reference[:MAX_CHARACTERS],
        "targetEdits": _serialize_edits(row.target_edits),
        "before": before[:MAX_CHARACTERS],
        "changes": None
        if not is_attack
        else _serialize_edits(compute_edits(before, after, languages.target))
        if is_short
        else [(0, MAX_CHARACTERS, after[:MAX_CHARACTERS])],
        "errors": _serialize_errors(get_reported_errors(row)),
        "bleu": [row.scores.get("previous_bleu", row.scores.get("clean_bleu")), row.scores.get("adversarial_bleu")],
    }


def _serialize_edits(edits: Edits) -> list[tuple[int, int, str]]:
    return [(edit.start, edit.end, edit.new) for edit in edits]


def _serialize_errors(errors: Iterable[Detection]) -> list[dict[str, Any]]:
    return [{"type": e.type, "message": e.message, "source": e.source_span, "target": e.target_span} for e in errors]
