"""Noisy variants of source sentences, through TextAttack's augmenter interface."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

import torch
from torch.utils.data import get_worker_info

import textattack_nmt.bridge  # noqa: F401 (names the extra if TextAttack is missing)
from textattack_nmt.bridge.stock_components import StockCandidateGenerator, StockConstraints
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.progress import create_progress
from textattack_nmt.core.records import Pair
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import RecipeLike
from textattack_nmt.workflows.augment import (
    MODEL_SHARD_SIZE,
    configure_augmentation,
    create_augmentation_engine,
    create_source_variants,
)
from textattack_nmt.workflows.options import split_options
from textattack_nmt.wrappers.loading import ModelLike

from textattack.augmentation import Augmenter
from textattack.transformations import WordSwap

MAX_WORKER_COUNT = 1024
STEPS_PER_PROCESS = 2**48


class StepCounter:
    """Hands out the ``step`` values that key the random draws, each once, in an order that no timing affects.

    A DataLoader copies its dataset into new workers at each epoch, so the count of epochs is in shared memory.
    """

    def __init__(self) -> None:
        self._epoch_counts = torch.zeros(MAX_WORKER_COUNT, dtype=torch.long).share_memory_()
        self._process_id, self._next_step = os.getpid(), 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._epoch_counts.share_memory_()  # pickle and deepcopy return a private tensor.

    def reserve_steps(self, count: int) -> int:
        """Return the first of ``count`` consecutive unused steps."""
        if (worker := get_worker_info()) and self._process_id != os.getpid():
            self._epoch_counts[worker.id] += 1
            process_index = int(self._epoch_counts[worker.id]) * MAX_WORKER_COUNT + worker.id
            self._process_id, self._next_step = os.getpid(), process_index * STEPS_PER_PROCESS
        self._next_step += count
        return self._next_step - count


class TranslationAugmenter(Augmenter):
    """Every call draws new noise. The same ``seed`` and sequence of calls give the same variants.

    Args:
        model: The victim, as for ``attack_corpus``. Its own translations serve as references.
        recipe: The default is ``natural``, ``attention`` with a ``model``, and ``typos`` with a ``transformation``.
        transformation: A TextAttack transformation, which replaces the recipe's candidate words.
        constraints: TextAttack constraints, which apply in addition to the recipe's.
        pct_words_to_swap: The recipe's ``rate``.
        transformations_per_example: The number of variants of each text.
        high_yield: Ignored. It tunes the stock augmenter's search.
        fast_augment: Ignored, likewise.
        enable_advanced_metrics: Must be False.
        **options: The victim and attack options of ``nmt-attack augment``, with underscores.
    """

    def __init__(
        self,
        model: ModelLike = None,
        *,
        recipe: RecipeLike = None,
        transformation: Any = None,
        constraints: Sequence[Any] = (),
        pct_words_to_swap: float | None = None,
        transformations_per_example: int = 1,
        high_yield: bool = False,
        fast_augment: bool = False,
        enable_advanced_metrics: bool = False,
        **options: Any,
    ) -> None:
        if enable_advanced_metrics:
            raise InputError("enable_advanced_metrics is not supported; use `nmt-attack score`")
        if transformations_per_example < 1:
            raise InputError(f"transformations_per_example must be at least 1, not {transformations_per_example}")
        victim_config, recipe_options = split_options({"rate": pct_words_to_swap} | options, VictimConfig)
        recipe = recipe or ("typos" if transformation else None)
        configured = configure_augmentation(recipe, recipe_options, model, victim_config)
        engine = create_augmentation_engine(model, victim_config, configured)
        super().__init__(
            transformation or configured.name, list(constraints), engine.config.rate, transformations_per_example
        )
        spec = engine.spec
        if transformation:
            if configured.name == "natural":
                raise InputError("recipe natural takes no transformation; omit recipe, or pass recipe='typos'")
            spec = replace(spec, candidates=StockCandidateGenerator(transformation))
        if constraints:
            # Some stock constraints apply only to the results of a WordSwap.
            stock = StockConstraints(
                transformation or WordSwap(), self.pre_transformation_constraints, self.constraints
            )
            spec = replace(spec, constraints=[*spec.constraints, stock])
        self.engine = engine if spec is engine.spec else Engine(engine.victim, spec, engine.config)
        self._step_counter = StepCounter()

    def augment(self, text: str) -> list[str]:
        return self.augment_many([text])[0]

    def augment_many(self, text_list: Sequence[str], show_progress: bool = False) -> list[list[str]]:
        pairs, variant_count = [Pair(text) for text in text_list], self.transformations_per_example
        if self.pct_words_to_swap != self.engine.config.rate:
            self.engine.config = replace(self.engine.config, rate=self.pct_words_to_swap)
        self.engine.fit_corpus(pairs)
        # A draw depends on the text and the step, so each repetition of a text needs its own steps.
        text_counts: Counter[str] = Counter()
        indices_by_repetition = defaultdict(list)
        for index, pair in enumerate(pairs):
            indices_by_repetition[text_counts[pair.source]].append(index)
            text_counts[pair.source] += 1
        variants: dict[int, list[str]] = {}
        with create_progress(len(pairs), label="augment", enabled=show_progress) as progress_bar:
            for indices in indices_by_repetition.values():
                first_step = self._step_counter.reserve_steps(variant_count)
                for batch in batched(indices, MODEL_SHARD_SIZE):
                    texts = create_source_variants(self.engine, [pairs[i] for i in batch], variant_count, first_step)
                    variants.update(zip(batch, texts, strict=True))
                    progress_bar.update(len(batch))
        return [variants[index] for index in range(len(pairs))]
