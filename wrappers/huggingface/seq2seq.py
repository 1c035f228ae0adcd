"""A Transformers encoder-decoder as a white-box victim."""

import logging
from typing import Any, Self

import torch

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError, summarize_error
from textattack_nmt.core.records import Tokens
from textattack_nmt.runtime.decoding import compute_default_output_limit
from textattack_nmt.runtime.subwords import SubwordTokenizer
from textattack_nmt.wrappers.huggingface import teacher_forcing
from textattack_nmt.wrappers.huggingface.base import TracedPass, TransformersVictim
from textattack_nmt.wrappers.huggingface.checkpoint import load_checkpoint
from textattack_nmt.wrappers.huggingface.ctranslate2_decoder import CTranslate2Decoder, get_incompatibility_reason
from textattack_nmt.wrappers.huggingface.generation import Decoder, Seq2SeqDecoder, get_active_settings
from textattack_nmt.wrappers.huggingface.teacher_forcing import EncodedRequest, OutputProjection
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer

logger = logging.getLogger(__name__)
# The second layer gave the strongest attention attack on held-out sentences (docs/recipes.md).
DEFAULT_LAYER = 1
CONVERSION_ERRORS = (ModelError, ImportError, OSError, RuntimeError, ValueError, KeyError, AttributeError)


class Seq2SeqVictim(TransformersVictim[TranslationTokenizer]):
    """T5, MADLAD, Marian, mBART, M2M-100 or NLLB, for the languages of ``config``."""

    def __init__(self, model: Any, tokenizer: Any, config: VictimConfig) -> None:
        super().__init__(model, tokenizer, config, TranslationTokenizer)
        self.settings.decoder_start_token_id, *tag_ids = self.translation_tokenizer.template.decoder_prefix
        # Forced rather than passed as input, because beam search counts the tag in a hypothesis's length.
        self.settings.forced_bos_token_id = tag_ids[0] if tag_ids else None
        self._decoder_info = {"decoder": "none"}

    @classmethod
    def load(cls, config: VictimConfig) -> Self:
        return cls(*load_checkpoint(config), config)

    def get_runtime_info(self) -> dict[str, str]:
        """Return the ``decoder`` that ran, which is ``none`` before any translation, and any ``fallback_reason``."""
        return super().get_runtime_info() | self._decoder_info

    def _create_decoder(self) -> Decoder:
        reference, reason = Seq2SeqDecoder(self.model, self.settings), None
        if self.config.decoder != "transformers" and not (
            reason := get_incompatibility_reason(self.model, self.settings)
        ):
            try:
                decoder = CTranslate2Decoder(reference, self.translation_tokenizer, self._get_model_hash())
            except CONVERSION_ERRORS as error:
                reason = summarize_error(error)
                if self.config.decoder == "auto":
                    logger.warning("decoding with Transformers, because CTranslate2 failed: %s", reason)
            else:
                self._decoder_info = {"decoder": decoder.name}
                return decoder
        if self.config.decoder == "ctranslate2":
            raise ModelError(f"--decoder ctranslate2 cannot be used: {reason}")
        self._decoder_info = {"decoder": reference.name} | ({"fallback_reason": reason} if reason else {})
        return reference

    def _get_output_limit(self, source: Tokens) -> int:
        settings, limit = get_active_settings(self.settings), compute_default_output_limit(len(source.ids))
        if "max_new_tokens" in settings:
            return min(limit, settings["max_new_tokens"])
        if "max_length" in settings:
            return min(limit, max(1, settings["max_length"] - len(self.translation_tokenizer.template.decoder_prefix)))
        return limit

    def _compute_logits(self, batch: list[EncodedRequest]) -> torch.Tensor:
        inputs = teacher_forcing.collate_batch(self.translation_tokenizer, batch, self.model.device)
        del inputs["labels"]
        return self.model(**inputs, use_cache=False).logits

    def _trace_pass(self, batch: list[EncodedRequest], layer: int) -> TracedPass:
        output_layer, hidden_states = self.model.get_output_embeddings(), []
        with (
            teacher_forcing.capture_activations(self.model, layer) as activations,
            output_layer.register_forward_pre_hook(lambda _, inputs: hidden_states.append(inputs[0])),
        ):
            logits = self._compute_logits(batch)
        if type(output_layer) is not torch.nn.Linear:  # An adapter adds to the layer's output.
            return TracedPass(logits, activations)
        return TracedPass(logits, activations, projection=OutputProjection(hidden_states[0], output_layer.weight))

    def _get_input_length(self, item: EncodedRequest) -> int:
        return max(len(item.source.ids), len(item.decoder_ids))

    def _get_embedding(self, *, target: bool) -> tuple[SubwordTokenizer, torch.nn.Module]:
        if target:
            return self.translation_tokenizer.target_subwords, self.model.get_decoder().embed_tokens
        return self.translation_tokenizer.source_subwords, self.model.get_encoder().embed_tokens

    def _get_attention_layers(self) -> tuple[int, int]:
        layer_count = getattr(self.model.config, "num_decoder_layers", None) or self.model.config.decoder_layers
        return layer_count, min(DEFAULT_LAYER, layer_count - 1)
