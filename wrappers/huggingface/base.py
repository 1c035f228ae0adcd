"""What encoder-decoder and decoder-only victims share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Tokens, Translation
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput, TeacherForcingRequest
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.runtime.batch_runner import BatchRunner
from textattack_nmt.runtime.decoding import DecodingRequest
from textattack_nmt.runtime.device import get_batch_tokens
from textattack_nmt.runtime.files import hash_json
from textattack_nmt.runtime.kernels import evaluation_mode, freeze_weights
from textattack_nmt.runtime.subwords import SubwordTokenizer
from textattack_nmt.wrappers.huggingface import fingerprint, teacher_forcing
from textattack_nmt.wrappers.huggingface.generation import Decoder, create_generation_settings, get_active_settings
from textattack_nmt.wrappers.huggingface.prompt_tokenizer import PromptTokenizer
from textattack_nmt.wrappers.huggingface.teacher_forcing import CapturedActivations, EncodedRequest
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer


@dataclass(frozen=True)
class TracedPass:
    """A differentiable forward pass. ``split_gradients`` maps the embeddings' gradients to (source, target)."""

    logits: torch.Tensor
    activations: CapturedActivations
    split_gradients: Callable[[Sequence[torch.Tensor]], Sequence[torch.Tensor]] = tuple
    projection: teacher_forcing.OutputProjection | None = None


class TransformersVictim[T: (TranslationTokenizer, PromptTokenizer)](BaseVictim):
    """A ``DifferentiableVictim`` on a Transformers model. A subclass supplies the forward pass and the decoder."""

    capabilities = Capability.TRANSLATION | Capability.GRADIENTS
    is_deterministic = True

    def __init__(
        self, model: Any, tokenizer: Any, config: VictimConfig, tokenizer_class: Callable[[Any, Any, VictimConfig], T]
    ) -> None:
        super().__init__(config)
        # A PEFT wrapper's base model contains the adapter layers.
        self.model = model = model.get_base_model() if hasattr(model, "get_base_model") else model
        self.tokenizer = tokenizer
        self.translation_tokenizer: T = tokenizer_class(model, tokenizer, config)
        self.max_source_tokens = self.translation_tokenizer.max_source_tokens
        self.max_target_tokens = self.translation_tokenizer.max_target_tokens
        self.settings = create_generation_settings(
            model, config.beams, self.translation_tokenizer.stop_token_ids, self.translation_tokenizer.pad_token_id
        )
        self._weight_monitor, self._weights_version = fingerprint.WeightMonitor(model), 0
        self._reset_derived_state()

    @abstractmethod
    def _create_decoder(self) -> Decoder: ...

    @abstractmethod
    def _compute_logits(self, batch: list[EncodedRequest]) -> torch.Tensor:
        """Return (batch, decoder steps, vocabulary)."""

    @abstractmethod
    def _trace_pass(self, batch: list[EncodedRequest], layer: int) -> TracedPass: ...

    @abstractmethod
    def _get_input_length(self, item: EncodedRequest) -> int:
        """Return the length by which teacher-forced batches are sorted and limited."""

    @abstractmethod
    def _get_output_limit(self, source: Tokens) -> int:
        """Return the output limit that applies without ``max_output_tokens``."""

    @abstractmethod
    def _get_embedding(self, *, target: bool) -> tuple[SubwordTokenizer, torch.nn.Module]:
        """Return one side's embedding table, after its tokenizer for words that follow a space."""

    @abstractmethod
    def _get_attention_layers(self) -> tuple[int, int]:
        """Return the number of decoder layers and the index of the default one."""

    def _reset_derived_state(self) -> None:
        """Drop everything that was computed from the weights."""
        self._decoder: Decoder | None = None
        self._model_hash: str | None = None
        self._runner = BatchRunner(get_batch_tokens(self.model.device))

    def _check_weights(self) -> None:
        if self._weight_monitor.has_changed(self.model):
            self._weights_version += 1
            self._reset_derived_state()

    def get_weights_version(self) -> int:
        self._check_weights()
        return self._weights_version

    def reuse_weights(self, config: VictimConfig) -> BaseVictim | None:
        if replace(self.config, src_lang=config.src_lang, tgt_lang=config.tgt_lang) != config:
            return None
        return type(self)(self.model, self.tokenizer, config)  # type: ignore[call-arg]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_decoder": None}

    def _get_model_hash(self) -> str:
        self._model_hash = self._model_hash or fingerprint.hash_model(self.model)
        return self._model_hash

    def compute_fingerprint(self) -> str:
        """Hash the weights, architecture, tokenizer, template and generation settings."""
        self._check_weights()
        tokenizer = self.translation_tokenizer
        [short_input] = tokenizer.encode_sources(["a"])
        return hash_json(
            [
                self._get_model_hash(),
                fingerprint.hash_tokenizer(self.tokenizer),
                tokenizer.target_subwords([fingerprint.PROBE_TEXT])[0].ids,
                short_input.ids + tokenizer.get_decoder_prefix(short_input),
                self.settings.eos_token_id,
                get_active_settings(self.settings),
            ]
        )

    def get_runtime_info(self) -> dict[str, str]:
        return {"device": self.model.device.type, "dtype": str(self.model.dtype).removeprefix("torch.")}

    def count_tokens(self, texts: Sequence[str], *, target: bool = False) -> list[int]:
        if target:
            return [len(tokens.ids) for tokens in self.tokenize_targets(texts)]
        return self.translation_tokenizer.count_source_tokens(texts)

    def tokenize_targets(self, texts: Sequence[str]) -> list[Tokens]:
        return self.translation_tokenizer.target_subwords(texts)

    @property
    def decoder(self) -> Decoder:
        self._decoder = self._decoder or self._create_decoder()
        return self._decoder

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        self._check_weights()
        requests = self._create_decoding_requests(sources)
        return list(map(self._create_translation, sources, self.decoder.decode_batch(requests)))

    def list_alternatives(self, sources: Sequence[str], count: int) -> list[list[Translation]]:
        self._check_weights()
        requests = self._create_decoding_requests(sources)
        return [
            [self._create_translation(source, ids) for ids in hypotheses]
            for source, hypotheses in zip(sources, self.decoder.list_hypotheses(requests, count), strict=True)
        ]

    def _create_decoding_requests(self, sources: Sequence[str]) -> list[DecodingRequest]:
        tokenizer, max_output_tokens = self.translation_tokenizer, self.config.max_output_tokens
        return [
            DecodingRequest(
                source.ids, min(max_output_tokens or self._get_output_limit(source), tokenizer.max_target_tokens)
            )
            for source in tokenizer.encode_sources(sources)
        ]

    def _create_translation(self, source: str, ids: list[int]) -> Translation:
        tokenizer = self.translation_tokenizer
        return Translation(tokenizer.decode_output(ids, source), is_truncated=ids[-1] not in tokenizer.stop_token_ids)

    def resolve_attention_layer(self, layer: int | None) -> int:
        layer_count, default_layer = self._get_attention_layers()
        if layer is not None and not -layer_count <= layer < layer_count:
            raise InputError(
                f"--layer must be between {-layer_count} and {layer_count - 1} for this model, not {layer}"
            )
        return default_layer if layer is None else layer

    def score_targets(self, requests: Sequence[TeacherForcingRequest]) -> list[TeacherForcingOutput]:
        """Compute the loss and token accuracy with one forward pass for each batch."""

        def score_batch(batch: list[EncodedRequest]) -> list[TeacherForcingOutput]:
            return self._score_logits(batch, self._compute_logits(batch))[1]

        with torch.no_grad():
            return self._run_requests(score_batch, requests)

    def compute_gradients(
        self, requests: Sequence[TeacherForcingRequest], *, layer: int | None = None, include_top_k: bool = False
    ) -> list[TeacherForcingOutput]:
        """Also compute attention and embedding gradients. The ``grad`` of the weights is not touched."""
        layer_index = self.resolve_attention_layer(layer)

        def differentiate_batch(batch: list[EncodedRequest]) -> list[TeacherForcingOutput]:
            traced = self._trace_pass(batch, layer_index)
            losses, outputs = self._score_logits(batch, traced.logits, traced.projection)
            gradients = traced.split_gradients(torch.autograd.grad(losses.sum(), traced.activations.embeddings))
            return teacher_forcing.attach_activations(
                outputs, batch, traced.activations, gradients, include_top_k=include_top_k
            )

        with torch.enable_grad(), freeze_weights(self.model):
            return self._run_requests(differentiate_batch, requests)

    def _score_logits(
        self,
        batch: list[EncodedRequest],
        logits: torch.Tensor,
        projection: teacher_forcing.OutputProjection | None = None,
    ) -> tuple[torch.Tensor, list[TeacherForcingOutput]]:
        labels = teacher_forcing.create_labels(batch, self.translation_tokenizer.eos_token_id, logits.device)
        losses = teacher_forcing.compute_losses(batch, logits, labels, projection)
        return losses, teacher_forcing.create_outputs(batch, losses, logits)

    def _run_requests(
        self,
        function: Callable[[list[EncodedRequest]], list[TeacherForcingOutput]],
        requests: Sequence[TeacherForcingRequest],
    ) -> list[TeacherForcingOutput]:
        encoded = teacher_forcing.encode_requests(self.translation_tokenizer, requests)
        with evaluation_mode(self.model):
            return self._runner.run_batches(function, encoded, list(map(self._get_input_length, encoded)))

    def embed_words(self, words: Sequence[tuple[str, bool]], *, target: bool = False) -> np.ndarray:
        """Return (words, D): the mean subword embedding of each ``(word, follows_space)``."""
        subwords, table = self._get_embedding(target=target)
        # After a bracket, a word is split as it is after punctuation or in unspaced text.
        bracket, *word_ids = subwords.encode_words(["(", *(text if spaced else f"({text}" for text, spaced in words)])
        # Sorted, so that two words with the same subwords tie exactly instead of differing by rounding.
        bags = [
            sorted(ids[len(bracket) :] if not spaced and ids[: len(bracket)] == bracket else ids)
            or [self.tokenizer.unk_token_id or 0]
            for ids, (_, spaced) in zip(word_ids, words, strict=True)
        ]
        token_ids, indices = np.unique(np.fromiter(chain.from_iterable(bags), int), return_inverse=True)
        offsets = np.fromiter(accumulate(map(len, bags), initial=0), int)[:-1]
        with torch.no_grad():
            vectors = table(torch.from_numpy(token_ids).to(self.model.device)).float().cpu()
        return torch.nn.functional.embedding_bag(torch.from_numpy(indices), vectors, torch.from_numpy(offsets)).numpy()
