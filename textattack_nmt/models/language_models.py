"""Language models that propose replacement words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import torch
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from textattack_nmt.core.batching import split_like
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Word
from textattack_nmt.models.vocabulary import Vocabulary
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.batch_runner import BatchRunner
from textattack_nmt.runtime.device import create_padding_mask, get_batch_tokens, has_fast_bf16, pad_sequences
from textattack_nmt.runtime.kernels import select_output_positions
from textattack_nmt.runtime.model_cache import cache_models
from textattack_nmt.runtime.pretrained import load_directory
from textattack_nmt.runtime.subwords import create_subword_tokenizer
from textattack_nmt.text.segmentation import follows_space

DEFAULT_LMS = {"en": "FacebookAI/roberta-base"}
MULTILINGUAL_LM = "FacebookAI/xlm-roberta-base"
DIRECTIONS = ("forward", "backward")
# Tokens read for each word. Many are punctuation or word fragments, so this is well above the candidate count.
TOP_K = 96

Replacements = dict[str, float]


@dataclass(frozen=True)
class FillMaskRequest:
    """``words`` to replace, in sentence order. With ``is_visible``, a masked LM sees those that are single tokens."""

    text: str
    words: tuple[Word, ...]
    is_visible: bool = False

    def split_segments(self) -> list[str]:
        """Split the text so that the words, each with its preceding space, are at the odd indices."""
        offsets = [offset for word in self.words for offset in (word.start - follows_space(self.text, word), word.end)]
        return [self.text[start:end] for start, end in zip([0, *offsets], [*offsets, len(self.text)], strict=True)]


@dataclass(frozen=True)
class EncodedInput:
    """A model input, with the position of the first token and the token count of each word to replace."""

    ids: list[int]
    positions: list[int]
    token_counts: list[int]

    @classmethod
    def from_segments(cls, segments: Sequence[list[int]]) -> Self:
        ends = list(accumulate(map(len, segments)))
        return cls(
            [token_id for ids in segments for token_id in ids], ends[:-1:2], [len(ids) for ids in segments[1::2]]
        )

    def split_windows(self, window_size: int) -> list["EncodedInput"]:
        """Return the windows of at most ``window_size`` tokens that contain a word to replace."""
        windows = []
        for start in range(0, len(self.ids), window_size):
            ids = self.ids[start : start + window_size]
            token_counts = [
                (position - start, min(count, start + len(ids) - position))
                for position, count in zip(self.positions, self.token_counts, strict=True)
                if 0 <= position - start < len(ids)
            ]
            if token_counts:
                windows.append(EncodedInput(ids, *map(list, zip(*token_counts, strict=True))))
        return windows


def create_causal_mask(length: int, model: Any) -> torch.Tensor:
    """Return a mask that also hides right padding. Transformers takes as long to build one as a small LM to run."""
    masked_value = torch.finfo(model.dtype).min
    return torch.full((1, 1, length, length), masked_value, dtype=model.dtype, device=model.device).triu(1)


def compute_logits_at(
    model: Any, ids: Sequence[list[int]], positions: Sequence[list[int]], pad_token_id: int, mask: torch.Tensor
) -> torch.Tensor:
    """Return (positions, vocabulary). The output layer, often the largest, runs at ``positions`` only."""
    indices = [(row, column) for row, columns in enumerate(positions) for column in columns]
    rows, columns = torch.tensor([indices], device=model.device).unbind(-1)
    with select_output_positions(model, rows, columns):
        return model(input_ids=pad_sequences(ids, pad_token_id, model.device), attention_mask=mask).logits[0]


class LanguageModel(ABC):
    """Batches requests and converts logits to words. A subclass encodes the requests and computes the logits."""

    def __init__(self, tokenizer: Any, model: torch.nn.Module, device: torch.device, window_size: int) -> None:
        self.tokenizer, self.device, self.window_size = tokenizer, device, window_size
        self.model = model.to(device).eval().requires_grad_(False)
        self.vocabulary = Vocabulary(tokenizer)
        self.runner = BatchRunner(get_batch_tokens(device))

    @abstractmethod
    def encode_requests(self, requests: Sequence[FillMaskRequest]) -> list[EncodedInput]: ...

    @abstractmethod
    def compute_logits(self, batch: list[EncodedInput]) -> torch.Tensor:
        """Return (words in ``batch``, vocabulary)."""

    def _compute_top_k(self, batch: list[EncodedInput]) -> list[list[tuple[list[int], list[float]]]]:
        logits = self.compute_logits(batch).float()
        top_k = logits.topk(min(TOP_K, logits.shape[-1]))
        rows = zip(top_k.indices.tolist(), top_k.values.tolist(), strict=True)
        return split_like(rows, [item.positions for item in batch])

    def __call__(self, requests: Sequence[FillMaskRequest]) -> list[list[Replacements]]:
        """Return, for each word of each request, other words by descending probability."""
        windows = [window for item in self.encode_requests(requests) for window in item.split_windows(self.window_size)]
        with torch.inference_mode():
            results = self.runner.run_batches(self._compute_top_k, windows, [len(window.ids) + 2 for window in windows])
        rows = (row for result in results for row in result)
        return [
            [self.vocabulary.get_replacements(request.text, word, *next(rows)) for word in request.words]
            for request in requests
        ]


class MaskedLM(LanguageModel):
    """A pretrained masked LM. The words of a request are masked together, as in pretraining, and cost one pass."""

    def __init__(self, name: str, device: torch.device) -> None:
        directory = hub.resolve_directory(name)
        tokenizer = load_directory(AutoTokenizer, directory, name=name)
        if tokenizer.mask_token_id is None:
            raise ModelError(f"{name} is not a masked LM")
        model = load_directory(AutoModelForMaskedLM, directory, name=name, weights=True, dtype=torch.float32)
        if getattr(model.config, "is_encoder_decoder", False):
            raise ModelError(f"{name} is an encoder-decoder, not a masked LM")
        super().__init__(tokenizer, model, device, model.config.max_position_embeddings - 4)
        self.subwords = create_subword_tokenizer(tokenizer)

    def encode_requests(self, requests: Sequence[FillMaskRequest]) -> list[EncodedInput]:
        segments = [request.split_segments() for request in requests]
        tokenized = split_like(self.subwords([text for texts in segments for text in texts]), segments)
        mask = [self.tokenizer.mask_token_id]
        return [
            EncodedInput.from_segments(
                [
                    mask if index % 2 and not (request.is_visible and len(tokens.ids) == 1) else tokens.ids
                    for index, tokens in enumerate(segment_tokens)
                ]
            )
            for request, segment_tokens in zip(requests, tokenized, strict=True)
        ]

    def compute_logits(self, batch: list[EncodedInput]) -> torch.Tensor:
        ids = [[self.tokenizer.cls_token_id, *item.ids, self.tokenizer.sep_token_id] for item in batch]
        positions = [[position + 1 for position in item.positions] for item in batch]
        mask = create_padding_mask(ids, self.device)
        return compute_logits_at(self.model, ids, positions, self.tokenizer.pad_token_id, mask)


class LMPair(LanguageModel):
    """The paper's LM (section 4): P(word | left context) x P(word | right context)."""

    def __init__(self, directory: Path, device: torch.device) -> None:
        tokenizer = hub.load_pretrained(AutoTokenizer, str(directory))
        self.forward, self.backward = (
            hub.load_pretrained(AutoModelForCausalLM, str(directory / name), weights=True, attn_implementation="eager")
            for name in DIRECTIONS
        )
        self.forward.config.use_cache = self.backward.config.use_cache = False
        models = torch.nn.ModuleList([self.forward, self.backward])
        super().__init__(tokenizer, models, device, self.forward.config.n_positions - 2)
        # Segments are encoded separately, so SentencePiece must not add or remove spaces at their edges.
        proto = sentencepiece_model_pb2.ModelProto.FromString((directory / "source.spm").read_bytes())
        proto.normalizer_spec.add_dummy_prefix = proto.normalizer_spec.remove_extra_whitespaces = False
        self.processor = SentencePieceProcessor(model_proto=proto.SerializeToString())

    def encode_requests(self, requests: Sequence[FillMaskRequest]) -> list[EncodedInput]:
        encoded = []
        for request in requests:
            segments = request.split_segments()
            first_index = 0 if segments[0] else 1
            segments[first_index] = " " + segments[first_index]
            encoded.append(EncodedInput.from_segments([self.processor.encode(text) for text in segments]))
        return encoded

    def compute_logits(self, batch: list[EncodedInput]) -> torch.Tensor:
        """Adding logits multiplies the two probabilities, up to a factor that is the same for every word."""
        start_id, pad_id = self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
        mask = create_causal_mask(1 + max(len(item.ids) for item in batch), self.forward)
        ids, positions = [[start_id, *item.ids] for item in batch], [item.positions for item in batch]
        reversed_ids = [[start_id, *item.ids[::-1]] for item in batch]
        reversed_positions = [
            [
                len(item.ids) - position - count
                for position, count in zip(item.positions, item.token_counts, strict=True)
            ]
            for item in batch
        ]
        forward_logits = compute_logits_at(self.forward, ids, positions, pad_id, mask)
        return forward_logits + compute_logits_at(self.backward, reversed_ids, reversed_positions, pad_id, mask)


def load_language_model(
    name: str | None, language: str | None, device: torch.device, *, allow_bf16: bool = False
) -> LanguageModel:
    """Load the masked LM or LM pair ``name``, or the default for ``language``.

    ``allow_bf16`` selects bf16 where the device is fast at it; near ties then depend on the batch.
    """
    dtype = torch.bfloat16 if allow_bf16 and has_fast_bf16(device) else torch.float32
    return _load_cached_model(name or DEFAULT_LMS.get(str(language), MULTILINGUAL_LM), device, dtype)


@cache_models(max_size=2)
def _load_cached_model(name: str, device: torch.device, dtype: torch.dtype) -> LanguageModel:
    is_pair = all((Path(name) / direction).is_dir() for direction in DIRECTIONS)
    language_model = LMPair(Path(name), device) if is_pair else MaskedLM(name, device)
    language_model.model.to(dtype)
    return language_model
