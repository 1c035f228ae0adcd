"""Reuses the keys and values of the tokens that begin every prompt of a decoder-only model."""

import copy
from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from textattack_nmt.runtime.kernels import evaluation_mode


class PrefixCache:
    def __init__(self, model: Any, prefix_ids: list[int]) -> None:
        parameters = signature(model.forward).parameters
        # Later releases of Transformers 5 renamed the argument and the output field.
        self.argument_name = "cache" if "cache" in parameters else "past_key_values"
        self.prefix_ids: list[int] = []
        self.cache: Any = None
        # ``generate`` accepts no cache from a model whose settings name a cache implementation.
        if not prefix_ids or "position_ids" not in parameters or model.generation_config.cache_implementation:
            return
        with evaluation_mode(model), torch.no_grad():
            output = model(input_ids=torch.tensor([prefix_ids], device=model.device), use_cache=True)
        cache = getattr(output, self.argument_name, None)
        # Padding follows the prefix, which would shift a sliding window and enter a recurrent state.
        if isinstance(cache, DynamicCache) and all(type(layer) is DynamicLayer for layer in cache.layers):
            self.prefix_ids, self.cache = prefix_ids, cache

    def create_arguments(self, rows: Sequence[list[int]], beam_count: int = 1) -> tuple[int, dict[str, Any]]:
        """Return how many leading tokens of ``rows`` are cached, and the model's arguments that hold them."""
        length = len(self.prefix_ids)
        if not length or any(row[:length] != self.prefix_ids for row in rows):
            return 0, {}
        cache = copy.deepcopy(self.cache)
        cache.batch_repeat_interleave(len(rows) * beam_count)
        return length, {self.argument_name: cache}
