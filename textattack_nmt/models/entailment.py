"""A natural-language-inference model, which separates a synonym from an antonym where an encoder cannot."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from cachetools import LRUCache
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.device import get_batch_tokens, pad_sequences, run_batched
from textattack_nmt.runtime.kernels import evaluation_mode
from textattack_nmt.runtime.model_cache import cache_models

type TextPair = tuple[str, str]
MAX_TOKENS = 512


class Entailment:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.tokenizer = hub.load_pretrained(AutoTokenizer, name)
        with _provide_torchscript():
            model = hub.load_pretrained(AutoModelForSequenceClassification, name, weights=True, dtype=torch.float32)
        self.label_indices = {label.casefold(): index for index, label in model.config.id2label.items()}
        self._get_label_index("entailment")
        self.model = model.to(device).requires_grad_(False)
        self.cache: LRUCache[TextPair, list[float]] = LRUCache(32_768)

    def __call__(self, pairs: Sequence[TextPair]) -> list[float]:
        """Return the probability that the second text of each pair follows from the first."""
        return self.compute_probabilities(pairs, "entailment")

    def compute_probabilities(self, pairs: Sequence[TextPair], label: str) -> list[float]:
        """Return the probability of ``label`` for each pair of a premise and a hypothesis."""
        label_index = self._get_label_index(label)
        distributions = get_or_compute(self.cache, pairs, self.classify_uncached)
        return [distributions[pair][label_index] for pair in pairs]

    def classify_uncached(self, pairs: list[TextPair]) -> list[list[float]]:
        def classify_batch(batch: list[dict[str, list[int]]]) -> list[list[float]]:
            pad_ids = {"input_ids": self.tokenizer.pad_token_id}
            inputs = {
                key: pad_sequences([row[key] for row in batch], pad_ids.get(key, 0), self.device) for key in batch[0]
            }
            return self.model(**inputs).logits.softmax(-1).tolist()

        max_length = min(MAX_TOKENS, self.tokenizer.model_max_length)
        rows = [
            dict(self.tokenizer(*pair, truncation=True, max_length=max_length, split_special_tokens=True))
            for pair in pairs
        ]
        lengths = [len(row["input_ids"]) for row in rows]
        with evaluation_mode(self.model), torch.no_grad():
            return run_batched(classify_batch, rows, lengths, get_batch_tokens(self.device))

    def _get_label_index(self, label: str) -> int:
        if label not in self.label_indices:
            raise ModelError(f"{self.name} has no label for {label}")
        return self.label_indices[label]


@contextmanager
def _provide_torchscript() -> Iterator[None]:
    """Make ``torch.jit.script`` the identity where torch has removed it. Transformers 4 needs it to import DeBERTa."""
    namespace = vars(torch.jit)
    is_missing = "script" not in namespace
    namespace.setdefault("script", lambda function: function)
    try:
        yield
    finally:
        if is_missing:
            del namespace["script"]


@cache_models(max_size=2)
def load_entailment(name: str, device: torch.device) -> Entailment:
    return Entailment(name, device)
