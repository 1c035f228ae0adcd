"""Groups findings by their trigger, which is the edit's noise type and position, and by the error that follows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from textattack_nmt.core.records import Detection, Edit, Edits
from textattack_nmt.report.tables import Table
from textattack_nmt.text.noise.classification import classify_edit

CAUSE_COUNT = 10
EXAMPLE_COUNT = 3
MAX_EXAMPLE_LENGTH = 40


class Cause(NamedTuple):
    noise_type: str
    position: str
    error_type: str


@dataclass
class CauseCollector:
    language: str | None
    finding_count: int = 0
    counts: Counter[Cause] = field(default_factory=Counter)
    examples: dict[Cause, list[str]] = field(default_factory=dict)

    def add_finding(self, source: str, edits: Edits, errors: Iterable[Detection]) -> None:
        error_types = dict.fromkeys(error.type for error in errors if error.is_critical)
        if not edits or not error_types:
            return
        self.finding_count += 1
        edits_by_cause = {
            Cause(classify_edit(edit, self.language), _get_position(source, edit), error_type): edit
            for edit in edits
            for error_type in error_types
        }
        for cause, edit in edits_by_cause.items():
            self.counts[cause] += 1
            examples = self.examples.setdefault(cause, [])
            example = f"{edit.old[:MAX_EXAMPLE_LENGTH]} → {edit.new[:MAX_EXAMPLE_LENGTH]}".strip()
            if len(examples) < EXAMPLE_COUNT and example not in examples:
                examples.append(example)

    def create_table(self) -> Table:
        rows = [
            [*cause, str(count), "; ".join(self.examples[cause])]
            for cause, count in self.counts.most_common(CAUSE_COUNT)
        ]
        note = f"Of {self.finding_count} findings. One with several edits or errors counts for each."
        return Table("Most frequent causes", ("Edit", "Position", "Error", "Findings", "Examples"), rows, note)


def _get_position(source: str, edit: Edit) -> str:
    return "later" if any(map(str.isalnum, source[: edit.start])) else "first word"
