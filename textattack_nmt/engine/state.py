"""The state of one pair under attack: cached victim outputs, and the queries that they cost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from textattack_nmt.core.records import Edit, Edits, Pair, Translation, TranslationExample, apply_edits
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput, TeacherForcingRequest
from textattack_nmt.engine.candidates import CandidateGenerator, CandidateMap, swaps_words
from textattack_nmt.engine.constraints.base import EditConstraint, Grade
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.goals import Goal, GoalResult
from textattack_nmt.engine.scheduler import BatchedTask, BatchFunction, call_batched
from textattack_nmt.metrics.examples import create_attack_example


@dataclass(frozen=True)
class SearchComponents:
    """What the states of all sentences share. Each item passed to one of the three functions is a query."""

    goal: Goal
    candidates: CandidateGenerator
    constraints: Sequence[EditConstraint]
    translate_batch: BatchFunction
    score_targets: BatchFunction
    compute_gradients: BatchFunction


@dataclass
class SearchState:
    pair: Pair
    context: SentenceContext  # of the clean source
    components: SearchComponents
    edit_budget: int
    query_budget: float = inf
    query_count: int = 0
    clean_output: TeacherForcingOutput | None = None
    log_weights: Sequence[float] = ()  # the search's weight of each word, for the report
    loose_edits: set[Edit] = field(default_factory=set)  # candidates that a constraint graded as loose
    translations: dict[str, Translation] = field(default_factory=dict)
    goal_results: dict[frozenset[Edit], GoalResult] = field(default_factory=dict)

    @property
    def remaining_queries(self) -> int:
        """One query is reserved for the clean translation until it is made."""
        return int(min(self.query_budget - self.query_count - (self.pair.source not in self.translations), 2**31))

    def apply_edits(self, edits: Edits) -> str:
        return apply_edits(self.pair.source, edits)

    def query_victim(self, function: BatchFunction, requests: Sequence[object]) -> BatchedTask[list[Any]]:
        self.query_count += len(requests)
        return (yield from call_batched(function, requests))

    def translate_edit_sets(self, edit_sets: Sequence[Edits]) -> BatchedTask[list[Translation]]:
        texts = [self.apply_edits(edits) for edits in edit_sets]
        uncached = [text for text in dict.fromkeys(texts) if text not in self.translations]
        translations = yield from self.query_victim(self.components.translate_batch, uncached)
        self.translations.update(zip(uncached, translations, strict=True))
        return [self.translations[text] for text in texts]

    def get_references(self) -> BatchedTask[tuple[str, ...]]:
        """Return the pair's references, or else its clean translation."""
        return self.pair.usable_references or ((yield from self.translate_edit_sets([()]))[0].text,)

    def evaluate_edit_sets(self, edit_sets: Sequence[Edits]) -> BatchedTask[list[GoalResult]]:
        """Translate the source under each of ``edit_sets``, and return the goal's results."""
        uncached = list(dict.fromkeys(edits for edits in edit_sets if frozenset(edits) not in self.goal_results))
        translation, *translations = yield from self.translate_edit_sets([(), *uncached])
        references = yield from self.get_references()
        clean = TranslationExample(self.pair.source, translation.text, references, translation.is_truncated)
        language, word_swaps = self.context.language, swaps_words(self.components.candidates)
        examples = [
            create_attack_example(clean, edits, attacked, language, word_swaps=word_swaps)
            for edits, attacked in zip(uncached, translations, strict=True)
        ]
        results = yield from call_batched(self.components.goal.evaluate_examples, examples)
        self.goal_results.update(zip(map(frozenset, uncached), results, strict=True))
        return [self.goal_results[frozenset(edits)] for edits in edit_sets]

    def compute_gradients(self, edits: Edits = ()) -> BatchedTask[SentenceContext]:
        """Return the context with the attention and gradients of the translation loss. The clean pass is cached."""
        output = None if edits else self.clean_output
        if output is None:
            request = TeacherForcingRequest(self.apply_edits(edits), (yield from self.get_references())[0])
            [output] = yield from self.query_victim(self.components.compute_gradients, [request])
        if not edits:
            self.clean_output = output
        return replace(self.context, teacher_forcing=output, edits=edits)

    def get_editable_positions(self) -> Sequence[int]:
        positions: Sequence[int] = range(len(self.context.words))
        for constraint in self.components.constraints:
            positions = constraint.filter_positions(self.context, positions)
        return positions

    def generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> BatchedTask[CandidateMap]:
        """Return the replacements that the constraints allow, for those of ``positions`` that have any."""
        if not positions:
            return {}
        word_lists = yield from self.components.candidates.generate_candidates(context, positions)
        candidates = {position: words for position, words in zip(positions, word_lists, strict=True) if words}
        for constraint in () if context.is_target else self.components.constraints:
            replacements = [(position, word) for position, words in candidates.items() for word in words]
            grades = yield from constraint.grade_replacements(context, replacements)
            candidates = {}
            for (position, word), grade in zip(replacements, grades, strict=True):
                if grade:
                    candidates.setdefault(position, []).append(word)
                if grade is Grade.LOOSE:
                    self.loose_edits.add(context.words[position].create_edit(word))
        return candidates

    def generate_all_candidates(self, context: SentenceContext) -> BatchedTask[CandidateMap]:
        return self.generate_candidates(replace(context, requests_all_positions=True), self.get_editable_positions())

    def filter_edit_sets(self, edit_sets: Sequence[Edits], count: int) -> BatchedTask[list[Edits]]:
        """Return the first ``count`` of ``edit_sets`` that every constraint accepts, checking as few as possible."""
        accepted: list[Edits] = []
        start = 0
        while start < len(edit_sets) and len(accepted) < count:
            # The batch grows with the number of rejections so far.
            batch = edit_sets[start : start + max(count - len(accepted), start // 2)]
            start += len(batch)
            for constraint in self.components.constraints:
                verdicts = yield from constraint.check_edit_sets(self.context, batch)
                batch = [edits for edits, is_allowed in zip(batch, verdicts, strict=True) if is_allowed]
            accepted += batch
        return accepted[:count]
