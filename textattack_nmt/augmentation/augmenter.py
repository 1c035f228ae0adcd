"""Noisy variants of source sentences, through TextAttack's augmenter interface."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import textattack_nmt.bridge  # noqa: F401 (names the extra if TextAttack is missing)
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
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


class TranslationAugmenter(Augmenter):
    """Keywords are the victim and attack options of ``nmt-attack augment``. ``typos`` needs no model.

    TextAttack passes no references, so the victim's own translation is used as one. ``high_yield`` and
    ``fast_augment`` tune the stock augmenter's search, and are accepted only because its command passes them.
    """

    def __init__(
        self,
        model: ModelLike = None,
        *,
        recipe: RecipeLike = None,
        pct_words_to_swap: float | None = None,
        transformations_per_example: int = 1,
        high_yield: bool = False,
        fast_augment: bool = False,
        enable_advanced_metrics: bool = False,
        **options: Any,
    ) -> None:
        if enable_advanced_metrics:
            raise InputError("TextAttack's advanced metrics are not offered here; use `nmt-attack score`")
        victim_config, recipe_options = split_options({"rate": pct_words_to_swap} | options, VictimConfig)
        configured = configure_augmentation(recipe, recipe_options)
        self.engine = create_augmentation_engine(model, victim_config, configured)
        super().__init__(configured.name, [], self.engine.config.rate, transformations_per_example)

    def augment(self, text: str) -> list[str]:
        return self.augment_many([text])[0]

    def augment_many(self, text_list: Sequence[str], show_progress: bool = False) -> list[list[str]]:
        pairs = [Pair(text) for text in text_list]
        self.engine.fit_corpus(pairs)
        batches = batched(pairs, MODEL_SHARD_SIZE)
        return [
            texts
            for batch in batches
            for texts in create_source_variants(self.engine, batch, self.transformations_per_example)
        ]
