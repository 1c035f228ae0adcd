"""What a search maximises, and when it has succeeded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Protocol

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.attack import GoalConfig
from textattack_nmt.core.config.detection import CRITICAL_TYPES, ERROR_TYPES, DetectorConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import AttackExample, Detection, TranslationExample
from textattack_nmt.core.registry import METRICS, parse_component_name
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.detectors.new_errors import find_new_errors
from textattack_nmt.engine.component import Environment
from textattack_nmt.metrics.base import Metric, compute_sentence_scores, load_metric
from textattack_nmt.metrics.criteria import is_halved
from textattack_nmt.metrics.examples import detect_intended_errors

if TYPE_CHECKING:
    from textattack_nmt.detectors.suite import DetectorSuite

# Confirmation may run a large model, so it is limited to this many of a sentence's flagged candidates in each batch.
CONFIRMATIONS_PER_SENTENCE = 3


@dataclass(frozen=True, slots=True)
class GoalResult:
    """A higher ``score`` is more damage. ``is_maximal`` ends the search, since no edit can score higher."""

    score: float
    succeeded: bool
    is_maximal: bool = False


class Goal(Protocol):
    """A goal may also set ``minimizes_edits = True``: a search then stops at success and drops unneeded edits."""

    def evaluate_examples(self, examples: Sequence[AttackExample]) -> list[GoalResult]:
        """Return one result for each of ``examples``, which may come from many sentences."""


def minimizes_edits(goal: Goal) -> bool:
    return getattr(goal, "minimizes_edits", False)


@dataclass(eq=False)
class RelativeDropGoal:
    """The score is the fraction of the clean ``metric`` score that is lost. Success is losing half."""

    metric: Metric
    clean_scores: LRUCache[TranslationExample, float] = field(default_factory=lambda: LRUCache(4096), repr=False)

    def evaluate_examples(self, examples: Sequence[AttackExample]) -> list[GoalResult]:
        clean_scores = get_or_compute(
            self.clean_scores,
            (example.clean for example in examples),
            lambda uncached: compute_sentence_scores(self.metric, uncached),
        )
        return [
            self.compare_scores(clean_scores[example.clean], score)
            for example, score in zip(examples, compute_sentence_scores(self.metric, examples), strict=True)
        ]

    @staticmethod
    def compare_scores(clean: float, attacked: float) -> GoalResult:
        drop = 1 - attacked / clean if clean > 0 else clean - attacked
        return GoalResult(drop, is_halved(clean, attacked), is_maximal=attacked == 0)


@dataclass(eq=False)
class NewErrorGoal:
    """Success is an error of one of ``error_types`` that the clean translation does not have.

    The score comes from the detectors' screening stage alone. Success also needs their full verdict, whose evidence
    the search has not optimised.
    """

    error_types: Sequence[str] = CRITICAL_TYPES
    detectors: DetectorSuite | None = None
    minimizes_edits = True
    screenings: LRUCache[TranslationExample, dict[str, Detection]] = field(
        default_factory=lambda: LRUCache(4096), repr=False
    )
    verdicts: LRUCache[TranslationExample, dict[str, Detection]] = field(
        default_factory=lambda: LRUCache(4096), repr=False
    )
    finalists: LRUCache[TranslationExample, set[tuple[str, str]]] = field(
        default_factory=lambda: LRUCache(4096), repr=False
    )

    def load_resources(self, environment: Environment) -> None:
        from textattack_nmt.detectors.suite import create_detector_suite

        victim = environment.victim
        if self.detectors is None and environment.get_detectors:
            self.detectors = environment.get_detectors()
        elif self.detectors is None:
            self.detectors = create_detector_suite(victim.languages, DetectorConfig(), device=victim.config.device)
        if {*self.error_types} >= {*CRITICAL_TYPES}:  # "errors" includes the critical types of the user's detectors.
            self.error_types = tuple(dict.fromkeys([*self.error_types, *self.detectors.critical_types]))
        unjudged = self.detectors.unjudged_types
        if all(name in unjudged and name not in self.detectors.error_types for name in self.error_types):
            reasons = "; ".join(f"{name}: {unjudged[name]}" for name in self.error_types)
            raise InputError(f"none of the error types of --goal can be judged ({reasons})")

    def evaluate_examples(self, examples: Sequence[AttackExample]) -> list[GoalResult]:
        assert self.detectors
        baselines = get_or_compute(self.screenings, (e.clean for e in examples), self.detectors.screen_errors)
        scores, flagged = [], defaultdict(list)
        for example, detections in zip(
            examples, detect_intended_errors(self.detectors.screen_errors, examples), strict=True
        ):
            baseline = baselines[example.clean]
            new_errors = self.find_goal_errors(example, baseline, detections)
            scores.append(max([self.compute_progress(baseline, detections), *(error.score for error in new_errors)]))
            if new_errors:
                flagged[example.clean].append((scores[-1], example))
        ranked = ([example for _, example in sorted(items, key=lambda item: -item[0])] for items in flagged.values())
        confirmed = self.confirm_examples([finalist for items in ranked for finalist in self.select_finalists(items)])
        return [
            GoalResult((score + (example in confirmed)) / 2, example in confirmed)
            for example, score in zip(examples, scores, strict=True)
        ]

    def select_finalists(self, ranked: list[AttackExample]) -> list[AttackExample]:
        """Return the candidates of one sentence to confirm. A suite with a judge limits their distinct translations."""
        limit = getattr(self.detectors, "max_finalists", None)
        if limit is None:
            return ranked[:CONFIRMATIONS_PER_SENTENCE]
        finalists = self.finalists.setdefault(ranked[0].clean, set())
        # One a batch, so that some are left for later rounds and for dropping unneeded edits.
        if len(finalists) < limit:
            finalists.update([text for e in ranked if (text := (e.source, e.translation)) not in finalists][:1])
        return [example for example in ranked if (example.source, example.translation) in finalists]

    def compute_progress(self, baseline: dict[str, Detection], detections: dict[str, Detection]) -> float:
        """Return the highest score among the goal's types that the clean translation is free of."""
        return max(
            (
                detection.score
                for name, detection in detections.items()
                if name in self.error_types and not baseline[name].is_error
            ),
            default=0.0,
        )

    def confirm_examples(self, examples: list[AttackExample]) -> set[AttackExample]:
        assert self.detectors
        verdicts = get_or_compute(
            self.verdicts,
            [*(example.clean for example in examples), *examples],
            partial(detect_intended_errors, self.detectors.detect_errors),
        )
        return {e for e in examples if self.find_goal_errors(e, verdicts[e.clean], verdicts[e])}

    def find_goal_errors(
        self, example: AttackExample, baseline: dict[str, Detection], detections: dict[str, Detection]
    ) -> list[Detection]:
        assert self.detectors
        errors = find_new_errors(example.clean, baseline, example, detections, self.detectors.graded_types)
        return [error for error in errors if error.type in self.error_types]


def create_goal(config: GoalConfig, victim: BaseVictim) -> Goal:
    """Build the goal that ``config.goal`` names: error types, or one metric."""
    names = config.goal
    if set(names) <= {"errors", *ERROR_TYPES}:
        selected = {*names, *(CRITICAL_TYPES if "errors" in names or not names else ())}
        return NewErrorGoal(tuple(name for name in ERROR_TYPES if name in selected))
    if len(names) == 1 and (names[0] in METRICS or parse_component_name(names[0]).is_file):
        return RelativeDropGoal(load_metric(names[0], victim.languages.target, device=victim.config.device))
    raise InputError(
        f"--goal takes errors, any of {', '.join(ERROR_TYPES)}, or one of {', '.join(METRICS)} and FILE.py; "
        f"got {' '.join(names)}"
    )
