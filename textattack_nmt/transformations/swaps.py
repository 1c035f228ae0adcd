"""Word swaps that work under our searches and under stock ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from textattack_nmt.bridge.model_wrappers import TranslatorWrapper
from textattack_nmt.bridge.stock_components import StockCandidateGenerator, overrides_any
from textattack_nmt.bridge.texts import apply_text_edits, find_word_indices, get_word_spans
from textattack_nmt.core.config.attack import CandidateConfig, RecipeConfig
from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.candidates import CandidateGenerator, CandidateMap, create_candidate_generator, swaps_words
from textattack_nmt.engine.component import Environment, load_resources
from textattack_nmt.engine.constraints.protected_spans import create_protection
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import run_tasks
from textattack_nmt.engine.selectors import GradientSelector
from textattack_nmt.text.segmentation import find_words

from textattack.shared import AttackedText
from textattack.transformations import WordSwap


@dataclass(frozen=True, kw_only=True)
class SwapConfig(CandidateConfig, RecipeConfig):
    pass


class EngineSwap(WordSwap):
    """Holds ``generator``, or the one for the ``edit`` kind. Keywords: ``candidates``, ``lm``, ``seed``, ``protect``.

    Under a stock search, ``top`` keeps that many candidates for each word, selected by the gradient of the loss on the
    victim's own translation. Our searches select for themselves.
    """

    edit: ClassVar[str | None] = None

    def __init__(
        self,
        model_wrapper: TranslatorWrapper,
        generator: CandidateGenerator | None = None,
        *,
        top: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        [config] = parse_configs({"edit": self.edit} | options, SwapConfig)
        self.victim, self.top, self.seed, self.is_black_box = model_wrapper.victim, top, config.seed, top is None
        if top and Capability.GRADIENTS not in self.victim.capabilities:
            raise InputError("top= selects by gradient, so it needs a Hugging Face translator")
        self.generator = generator or create_candidate_generator(config)
        self.swaps_words = swaps_words(self.generator)
        self.protection = create_protection(config.protect, word_swaps=self.swaps_words)
        load_resources(Environment(self.victim, self.victim.languages.source), self.generator)

    @classmethod
    def wrap_generator(cls, wrapper: TranslatorWrapper, generator: CandidateGenerator, config: RecipeConfig) -> Self:
        return cls(wrapper, generator, seed=config.seed, protect=config.protect)

    def get_search_generator(self) -> CandidateGenerator:
        """Return the generator that our searches use, which calls a subclass's overrides if it has any."""
        if overrides_any(self, EngineSwap, "__call__", "_get_transformations", "_get_replacement_words"):
            return StockCandidateGenerator(self, self.swaps_words)
        return self.generator

    def _get_replacement_words(self, word: str) -> list[str]:
        context = self._create_context(word)
        return self._generate_candidates(context, [0]).get(0, []) if len(context.words) == 1 else []

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        context, spans, indices = (
            self._create_context(current_text.text),
            get_word_spans(current_text),
            set(indices_to_modify),
        )
        positions: Sequence[int] = [
            i for i, word in enumerate(context.words) if find_word_indices(spans, word.start, word.end) & indices
        ]
        for constraint in self.protection:
            positions = constraint.filter_positions(context, positions)
        if overrides_any(self, EngineSwap, "_get_replacement_words"):
            candidates = {i: words for i in positions if (words := self._get_replacement_words(context.words[i].text))}
        else:
            candidates = self._generate_candidates(context, positions)
        if self.top and candidates:
            candidates = self._rank_by_gradient(context, candidates)
        return [
            apply_text_edits(current_text, (context.words[position].create_edit(word),), self)
            for position, words in candidates.items()
            for word in words[: self.top]
        ]

    def _create_context(self, text: str) -> SentenceContext:
        language = self.victim.languages.source
        return SentenceContext(text, find_words(text, language), f"{self.seed}\0{text}", language, self.victim)

    def _generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> CandidateMap:
        # One request for each word, since a masked LM needs the other words as context unless it is shown them.
        groups = [positions] if getattr(self.generator, "show_words", False) else [[i] for i in positions]
        results = run_tasks([self.generator.generate_candidates(context, group) for group in groups if group])
        word_lists = [words for group in results for words in group]
        return {position: words for position, words in zip(positions, word_lists, strict=True) if words}

    def _rank_by_gradient(self, context: SentenceContext, candidates: CandidateMap) -> CandidateMap:
        request = TeacherForcingRequest(context.text, self.victim.translate_texts([context.text])[0])
        [output] = context.differentiable_victim.compute_gradients([request])
        return run_tasks([GradientSelector().rank_candidates(replace(context, teacher_forcing=output), candidates)])[0]

    def extra_repr_keys(self) -> list[str]:
        return ["top"] if self.top else []


class WordSwapLM(EngineSwap):
    """The most probable other words, by a masked LM or by the paper's LM pair."""

    edit = "lm"


class CharacterFlip(EngineSwap):
    """One character swapped, inserted, deleted or substituted."""

    edit = "char"


class Typo(EngineSwap):
    """Two inner letters swapped, the inner letters scrambled, or an adjacent key struck."""

    edit = "typo"


class Inflection(EngineSwap):
    """Another form of the same English word."""

    edit = "inflection"
