"""Runs an ``AttackSpec`` over batches or streams of pairs. It keeps no state between them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, islice
from math import inf
from typing import TYPE_CHECKING, NoReturn, cast

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import NO_DAMAGE, Accuracy, Edits, Pair, Row
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput, TeacherForcingRequest
from textattack_nmt.core.victim import BaseVictim, Capability, DifferentiableVictim
from textattack_nmt.engine.candidates import swaps_words
from textattack_nmt.engine.component import Environment, get_required_capabilities, load_resources
from textattack_nmt.engine.constraints.input_length import MaxInputLengthConstraint
from textattack_nmt.engine.constraints.protected_spans import create_protection
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.goals import minimizes_edits
from textattack_nmt.engine.samplers import compute_probabilities
from textattack_nmt.engine.scheduler import (
    BatchedTask,
    BatchFunction,
    ConcurrencyLimit,
    run_tasks,
    stream_tasks,
    wrap_result,
)
from textattack_nmt.engine.searches.minimization import minimize_edits
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.engine.state import SearchComponents, SearchState
from textattack_nmt.languages.japanese import check_tagger
from textattack_nmt.text.segmentation import check_segmentable, find_words

if TYPE_CHECKING:
    from textattack_nmt.detectors.suite import DetectorSuite

type CleanOutputs = Sequence[TeacherForcingOutput | None]

# A source of more characters counts as several sentences against the concurrency limit, which bounds memory.
SENTENCE_CHARACTERS = 256
FITTING_SENTENCE_COUNT = 500


def compute_edit_budget(rate: float, word_count: int, max_edits: int | None = None) -> int:
    return min(max(1, round(rate * word_count)), max_edits or word_count or 1)


def get_attack_capabilities(spec: AttackSpec, side: str) -> Capability:
    """Return what ``spec`` requires of a victim to attack ``side``."""
    source = get_required_capabilities(spec.search, spec.candidates, *spec.constraints)
    return (Capability.NONE if side == "target" else source) | (
        Capability.NONE if side == "source" else Capability.GRADIENTS
    )


def _reject_gradient_query(_: object) -> NoReturn:
    raise InputError("a component read the model without Capability.GRADIENTS in its required_capabilities")


class Engine:
    """Attacks ``victim`` with ``spec`` under the budgets of ``config``.

    ``allow_bf16`` and ``get_detectors`` are passed to the components, as fields of their ``Environment``.
    """

    def __init__(
        self,
        victim: BaseVictim,
        spec: AttackSpec,
        config: RecipeConfig,
        *,
        allow_bf16: bool = False,
        get_detectors: Callable[[], DetectorSuite] | None = None,
    ) -> None:
        self.victim, self.spec, self.config = victim, spec, config
        self.capabilities = get_attack_capabilities(spec, config.side)
        self.is_white_box = Capability.GRADIENTS in self.capabilities
        self.is_iterative = getattr(spec.search, "is_iterative", False)
        self.evaluates_goal = config.side != "target" and Capability.TRANSLATION in self.capabilities
        self.includes_top_k = config.side != "source" and getattr(spec.candidates, "requires_top_k", False)
        self._validate_requirements()
        constraints = [
            *create_protection(config.protect, word_swaps=swaps_words(spec.candidates)),
            *spec.constraints,
            *([MaxInputLengthConstraint()] if victim.max_source_tokens < inf else []),
        ]
        self.components = SearchComponents(
            spec.goal, spec.candidates, constraints, victim.translate_batch, *self._get_gradient_functions()
        )
        environment = Environment(victim, victim.languages.source, allow_bf16, get_detectors)
        if self.evaluates_goal:
            check_tagger(victim.languages.target)
        if config.side != "target":
            check_segmentable(victim.languages.source)
            load_resources(environment, spec.candidates, spec.search, *constraints, *[spec.goal] * self.evaluates_goal)
        if config.side != "source":
            check_segmentable(victim.languages.target)
            load_resources(replace(environment, language=victim.languages.target), spec.candidates, spec.target_search)

    def _validate_requirements(self) -> None:
        if self.is_white_box and Capability.GRADIENTS not in self.victim.capabilities:
            raise InputError(
                "this recipe with these options reads gradients or attention, so it needs a Hugging Face --model; "
                "for a black box use cascade, natural, typos, alignment or inflection"
            )
        # The clean translation, the attacked one, the clean teacher-forced pass, and the attacked target's accuracy.
        min_queries = 2 + self.is_white_box + (self.config.side == "both") * (1 + self.is_iterative)
        if (self.config.query_budget or inf) < min_queries:
            raise InputError(f"this recipe needs a --query-budget of at least {min_queries}")

    def _get_gradient_functions(self) -> tuple[BatchFunction, BatchFunction]:
        if not self.is_white_box:
            return _reject_gradient_query, _reject_gradient_query
        victim = cast("DifferentiableVictim", self.victim)
        layer = victim.resolve_attention_layer(self.spec.attention_layer)
        return victim.score_targets, partial(victim.compute_gradients, layer=layer, include_top_k=self.includes_top_k)

    def fit_corpus(self, pairs: Iterable[Pair]) -> None:
        """Pass the first sources of ``pairs`` to the search's sampler, if it learns from the victim's output."""
        if fit := getattr(getattr(self.spec.search, "sampler", None), "fit_corpus", None):
            states = self._create_states(list(islice(pairs, FITTING_SENTENCE_COUNT)))
            fit(self.victim, [state.pair.source for state in states if isinstance(state, SearchState)])

    def attack_pairs(
        self,
        pairs: Sequence[Pair],
        *,
        start: int = 0,
        clean_outputs: CleanOutputs | None = None,
        translate: bool = True,
        accuracy: bool | None = None,
    ) -> list[Row]:
        """Return one row for each of ``pairs``, numbered from ``start``.

        ``clean_outputs`` are teacher-forced passes that the caller has already made. Word accuracy is measured if
        the target is attacked, unless ``accuracy`` says otherwise.
        """
        states = self._create_states(pairs, clean_outputs=clean_outputs)
        items = enumerate(zip(pairs, states, strict=True), start)
        tasks = [self._create_row(index, pair, state, translate, accuracy) for index, (pair, state) in items]
        return run_tasks(tasks, self.components.translate_batch)

    def attack_stream(self, items: Iterable[tuple[int, Pair]], concurrency: int | None = None) -> Iterator[list[Row]]:
        """Yield the rows of the ``(index, pair)`` ``items`` as they finish, with ``concurrency`` pairs active."""

        def create_tasks() -> Iterator[tuple[BatchedTask[Row], float]]:
            for batch in batched(items, 32):
                for (index, pair), state in zip(batch, self._create_states([pair for _, pair in batch]), strict=True):
                    yield self._create_row(index, pair, state), max(1, len(pair.source) / SENTENCE_CHARACTERS)

        return stream_tasks(create_tasks(), self.create_concurrency_limit(concurrency), self.components.translate_batch)

    def create_concurrency_limit(self, concurrency: int | None = None) -> ConcurrencyLimit:
        if concurrency:
            return ConcurrencyLimit(concurrency, concurrency, concurrency)
        initial, maximum, growth = (4, 512, 2) if self.is_iterative else (32, 2048, 4)
        minimum = max(2, self.victim.min_batch_size)
        return ConcurrencyLimit(max(initial, minimum), minimum, max(maximum, minimum), growth)

    def perturb_pairs(
        self, pairs: Sequence[Pair], *, step: object = 0, clean_outputs: CleanOutputs | None = None
    ) -> list[tuple[Edits, Edits]]:
        """Return each pair's source and target edits without measuring them. Each ``step`` gives other draws."""
        tasks = [
            self._find_edits(state) if isinstance(state, SearchState) else wrap_result(((), ()))
            for state in self._create_states(pairs, step, clean_outputs)
        ]
        return run_tasks(tasks, self.components.translate_batch)

    def compute_clean_outputs(self, pairs: Sequence[Pair]) -> CleanOutputs | None:
        """Return the clean teacher-forced passes, for a caller that attacks ``pairs`` several times."""

        def compute_output(state: SearchState | str) -> BatchedTask[TeacherForcingOutput | None]:
            if isinstance(state, SearchState) and (yield from self._has_usable_label(state)):
                return (yield from state.compute_gradients()).teacher_forcing
            return None

        if not self.is_white_box or self.is_iterative:
            return None
        return run_tasks([compute_output(state) for state in self._create_states(pairs)])

    def _create_states(
        self, pairs: Sequence[Pair], step: object = 0, clean_outputs: CleanOutputs | None = None
    ) -> list[SearchState | str]:
        """Return a state for each pair, or the reason why it is skipped."""
        reasons = self.victim.get_skip_reasons(pairs, teacher_forcing=self.is_white_box)
        return [
            reason or self._create_state(pair, step, clean_outputs[index] if clean_outputs else None)
            for index, (pair, reason) in enumerate(zip(pairs, reasons, strict=True))
        ]

    def _create_state(self, pair: Pair, step: object, clean_output: TeacherForcingOutput | None) -> SearchState:
        config, language = self.config, self.victim.languages.source
        words = find_words(pair.source, language)
        random_key = "\0".join((str(config.seed), str(step), pair.source, *pair.usable_references[:1]))
        return SearchState(
            pair,
            SentenceContext(pair.source, words, random_key, language, self.victim),
            self.components,
            compute_edit_budget(config.rate, len(words), config.max_edits),
            config.query_budget or inf,
            clean_output=clean_output,
        )

    def _has_usable_label(self, state: SearchState) -> BatchedTask[bool]:
        """Without a reference the clean translation is the label, and it may exceed ``max_target_tokens``."""
        if state.pair.references or not self.is_white_box:
            return True
        return self.victim.compute_length_ratios((yield from state.get_references()), target=True)[0] <= 1

    def _find_edits(self, state: SearchState) -> BatchedTask[tuple[Edits, Edits]]:
        if not (yield from self._has_usable_label(state)):
            return (), ()
        if self.config.side == "source":
            return (yield from self._find_source_edits(state)), ()
        context = yield from state.compute_gradients()
        state.query_budget -= 1  # Reserved for the accuracy of the attacked target.
        edits = () if self.config.side == "target" else (yield from self._find_source_edits(state))
        return edits, (yield from self._find_target_edits(state, context, edits))

    def _find_source_edits(self, state: SearchState) -> BatchedTask[Edits]:
        if not state.context.words:
            return ()
        if not (self.evaluates_goal and minimizes_edits(self.spec.goal)):
            return (yield from self.spec.search.find_edits(state))
        reserved_queries = min(2 * (state.edit_budget - 1), (self.config.query_budget or 0) // 8)
        state.query_budget -= reserved_queries
        edits = yield from self.spec.search.find_edits(state)
        state.query_budget += reserved_queries
        return (yield from minimize_edits(state, edits))

    def _find_target_edits(self, state: SearchState, source: SentenceContext, edits: Edits) -> BatchedTask[Edits]:
        language, search = self.victim.languages.target, self.spec.target_search
        reference = (yield from state.get_references())[0]
        words = find_words(reference, language)
        if not words:
            return ()
        edited_starts = {edit.start for edit in edits}
        is_attacked = [not edits or word.start in edited_starts for word in source.words]
        context = replace(
            source,
            text=reference,
            words=words,
            language=language,
            is_target=True,
            attacked_source_tokens=source.word_token_alignment[is_attacked].sum(0),
        )
        log_weights = search.sampler.compute_log_weights(context)
        edit_count = compute_edit_budget(self.config.target_rate, len(words))
        return (yield from search.sample_edits(state, context, log_weights, range(len(words)), edit_count))

    def _create_row(
        self, index: int, pair: Pair, state: SearchState | str, translate: bool = True, accuracy: bool | None = None
    ) -> BatchedTask[Row]:
        if isinstance(state, str):
            return Row.create_skipped(index, pair, state)
        words = state.context.words
        edits, target_edits = yield from self._find_edits(state)
        is_changed = bool(edits or target_edits)
        reason = (
            NO_DAMAGE if len(state.translations) > 1 else "no allowed edit was found" if words else "no word to edit"
        )
        weights = compute_probabilities(state.log_weights).round(4).tolist() if state.log_weights else []
        row = Row(
            index,
            pair.source,
            pair.references,
            state.apply_edits(edits),
            "attacked" if is_changed else "unchanged",
            None if is_changed else reason,
            edits=tuple(sorted(edits)),
            target_edits=tuple(sorted(target_edits)),
            words=len(words),
            weights=tuple((word.start, word.end, weight) for word, weight in zip(words, weights, strict=False)),
            word_swaps=swaps_words(self.spec.candidates),
        )
        if translate:
            row = row.add_translations(*(yield from state.translate_edit_sets([(), edits])))
        if (self.config.side != "source" if accuracy is None else accuracy) and (clean := state.clean_output):
            request = TeacherForcingRequest(
                row.adversarial_source, (yield from state.get_references())[0], target_edits
            )
            [output] = (
                (yield from state.query_victim(self.components.score_targets, [request])) if is_changed else [clean]
            )
            row = replace(
                row, accuracy=Accuracy(clean.correct_token_count, output.correct_token_count, len(clean.target.ids))
            )
        return replace(row, queries=state.query_count)
