"""The planted errors and correct translations that test a judge before a job starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from textattack_nmt.detectors.judges.base import JudgeRequest, Verdict

# A judge that answers at random passes with a probability of 0.5%, and one that always gives the same answer never.
MIN_FOUND_COUNT = 6
MIN_ACCEPTED_COUNT = 7


@cache
def load_calibration_set() -> dict[JudgeRequest, bool]:
    """Map each request to whether its translation has an error."""
    lines = files("textattack_nmt").joinpath("data/judge_calibration.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {JudgeRequest(*fields): label == "error" for label, *fields in rows}


@dataclass(frozen=True)
class CalibrationScore:
    found_count: int
    error_count: int
    accepted_count: int
    correct_count: int
    unjudged_count: int

    @property
    def is_passing(self) -> bool:
        return self.found_count >= MIN_FOUND_COUNT and self.accepted_count >= MIN_ACCEPTED_COUNT

    def __str__(self) -> str:
        return (
            f"it found {self.found_count} of {self.error_count} planted errors ({MIN_FOUND_COUNT} required) and "
            f"accepted {self.accepted_count} of {self.correct_count} correct translations "
            f"({MIN_ACCEPTED_COUNT} required)"
            + (f"; {self.unjudged_count} of its replies were unreadable" if self.unjudged_count else "")
        )


def score_calibration(verdicts: Sequence[Verdict], threshold: float) -> CalibrationScore:
    """Score the ``verdicts`` on ``load_calibration_set()``, in its order. An unjudged example counts as wrong."""
    labels = list(load_calibration_set().values())
    outcomes = [
        (has_error, verdict.risk >= threshold)
        for has_error, verdict in zip(labels, verdicts, strict=True)
        if not verdict.unjudged_reason
    ]
    return CalibrationScore(
        found_count=outcomes.count((True, True)),
        error_count=labels.count(True),
        accepted_count=outcomes.count((False, False)),
        correct_count=labels.count(False),
        unjudged_count=len(labels) - len(outcomes),
    )


def find_passing_threshold(verdicts: Sequence[Verdict]) -> float | None:
    """Return the highest threshold of two decimals at which ``verdicts`` pass, if there is one."""
    thresholds = (percent / 100 for percent in range(100, 0, -1))
    return next((threshold for threshold in thresholds if score_calibration(verdicts, threshold).is_passing), None)
