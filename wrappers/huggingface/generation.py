"""Decoding with Transformers, and the generation settings that every decoder follows."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Protocol

import torch
from transformers import GenerationConfig, StoppingCriteria, StoppingCriteriaList

from textattack_nmt.runtime.batch_runner import BatchRunner
from textattack_nmt.runtime.compatibility import IS_TRANSFORMERS_4
from textattack_nmt.runtime.decoding import DecodingRequest
from textattack_nmt.runtime.device import create_padded_inputs, get_batch_tokens
from textattack_nmt.runtime.kernels import evaluation_mode
from textattack_nmt.runtime.pretrained import suppress_library_output

# The default of Transformers 4, which means that the model sets no limit.
UNSET_MAX_LENGTH = 20
# Settings that change which token wins, with the values at which they do nothing.
NEUTRAL_SETTINGS: dict[str, Any] = {
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "min_length": 0,
    "min_new_tokens": 0,
    "num_beams": 1,
    "num_beam_groups": 1,
    "length_penalty": 1.0,
    "early_stopping": False,
    "renormalize_logits": False,
    "guidance_scale": 1,
    "penalty_alpha": 0,
    "bad_words_ids": [],
    "suppress_tokens": [],
    "begin_suppress_tokens": [],
    "sequence_bias": None,
    "force_words_ids": None,
    "exponential_decay_length_penalty": None,
    "stop_strings": None,
    "max_length": UNSET_MAX_LENGTH,
    "max_new_tokens": None,
}


class Decoder(Protocol):
    name: str

    def decode_batch(self, requests: Sequence[DecodingRequest]) -> list[list[int]]:
        """Return the tokens after the decoder prefix, ending in the stop token if the model generated one."""

    def list_hypotheses(self, requests: Sequence[DecodingRequest], count: int) -> list[list[list[int]]]:
        """Return up to ``count`` such outputs for each request, best first, with at least ``count`` beams."""


def get_active_settings(settings: GenerationConfig) -> dict[str, Any]:
    """Return the entries of ``settings`` that affect deterministic decoding."""
    values = {key: getattr(settings, key, None) for key in NEUTRAL_SETTINGS}
    return {key: value for key, value in values.items() if value not in (None, NEUTRAL_SETTINGS[key])}


def create_generation_settings(
    model: Any, beam_count: int | None, stop_token_ids: frozenset[int], pad_token_id: int
) -> GenerationConfig:
    """Return a copy of the model's settings without sampling. ``beam_count`` overrides ``num_beams``."""
    settings = copy.deepcopy(model.generation_config)
    settings.do_sample = settings.return_dict_in_generate = False
    settings.num_return_sequences = 1
    settings.num_beams = beam_count or settings.num_beams or 1
    settings.eos_token_id, settings.pad_token_id = sorted(stop_token_ids), pad_token_id
    settings.use_cache = True  # Fine-tunes are often saved with the cache off.
    return settings


@dataclass
class RowLengthLimit(StoppingCriteria):
    """Stops each row at its own length, so that an output does not depend on the other rows of its batch."""

    max_lengths: torch.Tensor

    def __call__(self, input_ids: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
        # Beam search passes several consecutive candidates for each row.
        return (self.max_lengths <= input_ids.shape[1]).repeat_interleave(len(input_ids) // len(self.max_lengths))


class TransformersDecoder:
    """Decodes with ``model.generate``. A subclass lays out the inputs."""

    name = "transformers"

    def __init__(self, model: Any, settings: GenerationConfig) -> None:
        self.model, self.settings = model, settings
        self.stop_token_ids = frozenset(settings.eos_token_id)
        self.runner = BatchRunner(4 * get_batch_tokens(model.device) // settings.num_beams)

    def create_inputs(self, rows: list[list[int]]) -> tuple[dict[str, Any], int, int]:
        """Return the arguments of ``generate``, the length that it starts from, and its count of forced tokens."""
        raise NotImplementedError

    def decode_batch(self, requests: Sequence[DecodingRequest]) -> list[list[int]]:
        with evaluation_mode(self.model), suppress_library_output():
            return self.runner.run_batches(self._generate_batch, requests, [len(request.ids) for request in requests])

    def list_hypotheses(self, requests: Sequence[DecodingRequest], count: int) -> list[list[list[int]]]:
        settings = copy.copy(self.settings)
        settings.num_beams, settings.num_return_sequences = max(count, settings.num_beams), count
        decoder = copy.copy(self)
        TransformersDecoder.__init__(decoder, self.model, settings)
        with evaluation_mode(self.model), suppress_library_output():
            return decoder.runner.run_batches(
                lambda batch: list(map(list, batched(decoder._generate_batch(batch), count))),
                requests,
                [len(request.ids) for request in requests],
            )

    def _generate_batch(self, batch: list[DecodingRequest]) -> list[list[int]]:
        inputs, input_length, forced_count = self.create_inputs([request.ids for request in batch])
        limits, start = [request.max_new_tokens for request in batch], input_length + forced_count
        settings = copy.copy(self.settings)
        # One token beyond every row's limit, so that ``forced_eos_token_id`` cannot hide a truncation.
        settings.max_new_tokens = forced_count + max(limits) + 1
        outputs = self.model.generate(
            **inputs,
            generation_config=settings,
            stopping_criteria=StoppingCriteriaList(
                [RowLengthLimit(start + torch.tensor(limits, device=self.model.device))]
            ),
            # Transformers 4 restores the model's value of any setting that equals the library's default.
            **({"use_model_defaults": False} if IS_TRANSFORMERS_4 else {}),
        )[:, start:].tolist()
        limits = [limit for limit in limits for _ in range(settings.num_return_sequences)]
        return [self._remove_padding(output[:limit]) for output, limit in zip(outputs, limits, strict=True)]

    def _remove_padding(self, ids: list[int]) -> list[int]:
        stop_indices = (index for index, token_id in enumerate(ids) if token_id in self.stop_token_ids)
        return ids[: next(stop_indices, len(ids)) + 1]


class Seq2SeqDecoder(TransformersDecoder):
    def create_inputs(self, rows: list[list[int]]) -> tuple[dict[str, Any], int, int]:
        inputs = create_padded_inputs(rows, self.settings.pad_token_id, self.model.device)
        return inputs, 1, int(self.settings.forced_bos_token_id is not None)

    def decode_batch(self, requests: Sequence[DecodingRequest]) -> list[list[int]]:
        if self.settings.num_beams > 1:
            return super().decode_batch(requests)
        # Finished rows stay in the batch, so the few long outputs are stopped early and decoded again together.
        outputs = super().decode_batch(
            [DecodingRequest(ids, min(limit, 3 * len(ids) // 2 + 8)) for ids, limit in requests]
        )
        unfinished = [
            index
            for index, output in enumerate(outputs)
            if output[-1] not in self.stop_token_ids and len(output) < requests[index].max_new_tokens
        ]
        for index, output in zip(unfinished, super().decode_batch([requests[i] for i in unfinished]), strict=True):
            outputs[index] = output
        return outputs
