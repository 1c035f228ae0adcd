"""Encoders that compare texts: sentence similarity and BERTScore."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched

import numpy as np
import torch
from cachetools import LRUCache
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from textattack_nmt.core.batching import get_or_compute, split_like
from textattack_nmt.core.records import Tokens
from textattack_nmt.models.sentence_pooling import PoolingFunction, load_pooling
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.device import create_padding_mask, get_batch_tokens, pad_sequences, run_batched
from textattack_nmt.runtime.kernels import evaluation_mode
from textattack_nmt.runtime.model_cache import cache_models
from textattack_nmt.runtime.subwords import create_subword_tokenizer

# The layers that BERTScore's authors tuned on WMT16. Other encoders are read at three quarters of their depth.
BERTSCORE_LAYERS = {"bert-base-multilingual-cased": 9, "roberta-large": 17, "roberta-base": 10, "xlm-roberta-base": 9}
LAST_LAYER = -1


class Encoder:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.tokenizer = hub.load_pretrained(AutoTokenizer, name)
        self.model = (
            hub.load_pretrained(AutoModel, name, weights=True, dtype=torch.float32).to(device).requires_grad_(False)
        )
        self.subword_tokenizer = create_subword_tokenizer(self.tokenizer)
        self.embedding_cache: LRUCache[str, np.ndarray] = LRUCache(32_768)
        self.token_state_cache: LRUCache[str, torch.Tensor] = LRUCache(40_000, getsizeof=len)

    @cached_property
    def pool_states(self) -> PoolingFunction:
        return load_pooling(self.name)

    def compute_states(self, texts: Sequence[Tokens], layers: Sequence[int]) -> list[list[torch.Tensor]]:
        """Return (layers, tokens, D) for each window of each text, including the first and last special token."""
        cls_id, sep_id, pad_id = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id, self.tokenizer.pad_token_id
        window_size = self.model.config.max_position_embeddings - 4
        windows = [[[cls_id, *ids, sep_id] for ids in list(batched(text.ids, window_size)) or [()]] for text in texts]
        rows = [ids for text_windows in windows for ids in text_windows]

        def encode_batch(batch: list[list[int]]) -> list[torch.Tensor]:
            inputs = pad_sequences(batch, pad_id, self.device), create_padding_mask(batch, self.device)
            hidden_states = self.model(*inputs, output_hidden_states=True).hidden_states
            states = torch.stack([hidden_states[layer] for layer in layers], 1).cpu()  # (batch, layers, tokens, D)
            return [row[:, : len(ids)] for row, ids in zip(states, batch, strict=True)]

        with evaluation_mode(self.model), torch.no_grad():
            states = run_batched(encode_batch, rows, list(map(len, rows)), get_batch_tokens(self.device))
        return split_like(states, windows)

    def compute_similarities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return the cosine of each pair's sentence embeddings, as Sentence-Transformers computes it."""

        def embed_texts(texts: list[str]) -> Iterator[np.ndarray]:
            for batch in batched(texts, 1024):
                yield from map(self._embed_windows, self.compute_states(self.subword_tokenizer(batch), [LAST_LAYER]))

        embeddings = get_or_compute(self.embedding_cache, (text for pair in pairs for text in pair), embed_texts)
        return [float(embeddings[first] @ embeddings[second]) for first, second in pairs]

    def compute_bertscores(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return the F1 of greedy token matching (Zhang et al. 2020), without idf weights or rescaling."""
        layer = BERTSCORE_LAYERS.get(self.name.rpartition("/")[2], -(-3 * self.model.config.num_hidden_layers // 4))

        def compute_token_states(texts: list[str]) -> list[torch.Tensor]:
            states = self.compute_states(self.subword_tokenizer(texts), [layer])
            return [normalize(torch.cat(windows, 1)[0], dim=1) for windows in states]

        states = get_or_compute(self.token_state_cache, (text for pair in pairs for text in pair), compute_token_states)
        scores = []
        for hypothesis, reference in pairs:
            cosines = states[hypothesis] @ states[reference].T
            # Special tokens can be matched, but are not averaged.
            precision, recall = cosines.amax(1)[1:-1].mean(), cosines.amax(0)[1:-1].mean()
            scores.append(float((2 * precision * recall / (precision + recall)).nan_to_num()))
        return scores

    def _embed_windows(self, windows: list[torch.Tensor]) -> np.ndarray:
        """Average the windows' pooled last layers, weighted by their token counts."""
        embeddings = [self.pool_states(window[-1]) * window.shape[1] for window in windows]
        return normalize(torch.stack(embeddings).sum(0), dim=0).numpy()


@cache_models(max_size=4)
def load_encoder(name: str, device: torch.device) -> Encoder:
    return Encoder(name, device)
