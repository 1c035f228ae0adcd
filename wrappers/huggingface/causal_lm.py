"""A Transformers decoder-only model as a white-box victim."""

from collections.abc import Sequence
from typing import Any

import torch

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Tokens
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput
from textattack_nmt.runtime.decoding import compute_default_output_limit
from textattack_nmt.runtime.device import create_padding_mask, pad_sequences
from textattack_nmt.runtime.kernels import select_output_positions, use_eager_attention
from textattack_nmt.runtime.subwords import SubwordTokenizer
from textattack_nmt.wrappers.huggingface.base import TracedPass, TransformersVictim
from textattack_nmt.wrappers.huggingface.generation import Decoder, TransformersDecoder
from textattack_nmt.wrappers.huggingface.prefix_cache import PrefixCache
from textattack_nmt.wrappers.huggingface.prompt_tokenizer import PromptTokenizer
from textattack_nmt.wrappers.huggingface.teacher_forcing import CapturedActivations, EncodedRequest
from textattack_nmt.wrappers.huggingface.tokenizer import EMPTY_SPAN


class CausalDecoder(TransformersDecoder):
    def __init__(self, model: Any, settings: Any, prefix_cache: PrefixCache) -> None:
        super().__init__(model, settings)
        self.prefix_cache = prefix_cache

    def create_inputs(self, rows: list[list[int]]) -> tuple[dict[str, Any], int, int]:
        """Pad between the cached prefix and the rest of each prompt, so that all prompts end in one column."""
        cached_length, arguments = self.prefix_cache.create_arguments(rows, self.settings.num_beams)
        width = max(map(len, rows))

        def pad_row(row: list[int], value: int) -> list[int]:
            return row[:cached_length] + [value] * (width - len(row)) + row[cached_length:]

        # The repetition penalty ignores the mask, so padding repeats a token that the row already has.
        input_ids = torch.tensor([pad_row(row, row[0]) for row in rows], device=self.model.device)
        attention_mask = torch.tensor([pad_row([1] * len(row), 0) for row in rows], device=self.model.device)
        return {"input_ids": input_ids, "attention_mask": attention_mask, **arguments}, width, 0


class CausalLMVictim(TransformersVictim[PromptTokenizer]):
    """A chat or completion model. Its teacher-forced source is the whole prompt, with spans on the source text only.

    Attention is renormalised over the source text, and the gradient of the cached start of the prompt is zero.
    """

    def __init__(self, model: Any, tokenizer: Any, config: VictimConfig) -> None:
        if config.decoder == "ctranslate2":
            raise ModelError("--decoder ctranslate2 cannot be used with a decoder-only model")
        super().__init__(model, tokenizer, config, PromptTokenizer)

    def get_runtime_info(self) -> dict[str, str]:
        return super().get_runtime_info() | {"decoder": TransformersDecoder.name}

    def _reset_derived_state(self) -> None:
        super()._reset_derived_state()
        self._prefix_cache: PrefixCache | None = None

    def _get_prefix_cache(self) -> PrefixCache:
        self._prefix_cache = self._prefix_cache or PrefixCache(self.model, self.translation_tokenizer.shared_prefix)
        return self._prefix_cache

    def _create_decoder(self) -> Decoder:
        return CausalDecoder(self.model, self.settings, self._get_prefix_cache())

    def _run_requests(self, *arguments: Any) -> list[TeacherForcingOutput]:
        self._check_weights()
        self._get_prefix_cache()  # Built here, before any hook is registered.
        return super()._run_requests(*arguments)

    def _get_output_limit(self, source: Tokens) -> int:
        # The model's own max_new_tokens is ignored: in chat models it is a demo setting, not a property of the task.
        return compute_default_output_limit(len(source.ids) - self.translation_tokenizer.prompt_length)

    def _run_model(self, batch: list[EncodedRequest], **options: Any) -> tuple[Any, tuple[torch.Tensor, torch.Tensor]]:
        """Return the model's output with logits at the decoder steps only, and the indices of those steps."""
        device = self.model.device
        rows = [item.source.ids + item.decoder_ids[1:] for item in batch]
        cached_length, arguments = self._get_prefix_cache().create_arguments(rows)
        input_ids = pad_sequences(
            [row[cached_length:] for row in rows], self.translation_tokenizer.pad_token_id, device
        )
        # (batch, T) columns of ``input_ids``, starting at the last token of each prompt.
        first_columns = torch.tensor([[len(item.source.ids) - 1 - cached_length] for item in batch])
        columns = first_columns + torch.arange(max(len(item.decoder_ids) for item in batch))
        steps = (
            torch.arange(len(batch), device=device).unsqueeze(1),
            columns.clamp(max=input_ids.shape[1] - 1).to(device),
        )
        with select_output_positions(self.model, *steps):
            output = self.model(
                input_ids=input_ids,
                attention_mask=create_padding_mask(rows, device),
                use_cache=bool(arguments),
                **arguments,
                **options,
            )
        return output, steps

    def _compute_logits(self, batch: list[EncodedRequest]) -> torch.Tensor:
        return self._run_model(batch)[0].logits

    def _trace_pass(self, batch: list[EncodedRequest], layer: int) -> TracedPass:
        activations = CapturedActivations()
        with (
            use_eager_attention(self.model),
            self.model.get_input_embeddings().register_forward_hook(activations.record_embedding),
        ):
            output, (rows, columns) = self._run_model(batch, output_attentions=True)
        if not (attentions := getattr(output, "attentions", None)):
            raise ModelError(f"{self.get_name()} returns no attention weights; use a black-box recipe")
        # Hybrid models have fewer attention layers than layers.
        attention = attentions[max(-len(attentions), min(layer, len(attentions) - 1))].detach().float().mean(1)
        cached_length = attention.shape[2] - attention.shape[1]  # (batch, queries, keys)
        source_mask = pad_sequences(
            [[span != EMPTY_SPAN for span in item.source.spans] for item in batch], 0, rows.device
        )
        attention = attention[rows, columns, : source_mask.shape[1]] * source_mask.unsqueeze(1)  # (batch, T, S)
        activations.attention = torch.nn.functional.normalize(attention, p=1, dim=-1, eps=1e-30)
        activations.logits = output.logits.detach()

        def split_gradients(gradients: Sequence[torch.Tensor]) -> Sequence[torch.Tensor]:
            [gradient] = gradients  # (batch, uncached tokens, D)
            return torch.nn.functional.pad(gradient, (0, 0, cached_length, 0)), gradient[rows, columns]

        return TracedPass(output.logits, activations, split_gradients)

    def _get_input_length(self, item: EncodedRequest) -> int:
        return len(item.source.ids) + len(item.target.ids) - len(self._get_prefix_cache().prefix_ids)

    def _get_embedding(self, *, target: bool) -> tuple[SubwordTokenizer, torch.nn.Module]:
        return self.translation_tokenizer.word_subwords, self.model.get_input_embeddings()

    def _get_attention_layers(self) -> tuple[int, int]:
        layer_count = self.model.config.get_text_config().num_hidden_layers
        return layer_count, layer_count // 2
