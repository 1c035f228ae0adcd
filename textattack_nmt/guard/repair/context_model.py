"""A masked LM that scores given words in context. Its encoder is int8 on the CPU, and it loads on first use."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import batched
from math import log
from typing import Any, NamedTuple

import numpy as np

from textattack_nmt.runtime import hub

ENGLISH_MODEL, MULTILINGUAL_MODEL = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
LAYER_COUNT = 12
# The languages of simplemma's dictionaries that are not among the 100 of XLM-R.
UNSUPPORTED_LANGUAGES = frozenset({"ast", "enm", "grc", "gv", "lb", "se"})
# In characters: the least distance between slots that are masked in the same pass, and the context on each side.
MIN_MASK_DISTANCE, CONTEXT_LENGTH = 24, 200
MAX_TOKENS = 254
HEAD_BATCH_SIZE = 64


class Slot(NamedTuple):
    """The ``forms`` that may stand at ``text[start:end]``, which ``mask_count`` masks replace.

    With a ``mask_count`` of 0 the model sees the word, and only differences between scores are meaningful.
    """

    text: str
    start: int
    end: int
    forms: Sequence[str]
    mask_count: int = 1


class ContextModel:
    def __init__(self, language: str | None, device: str | None) -> None:
        self.name, self.device = ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL, device

    @lru_cache(maxsize=65_536)  # noqa: B019
    def encode_form(self, form: str) -> list[int]:
        """Return the token ids of ``form``: a word after a space, or punctuation after a word."""
        return self._encode_text(form, continues_word=True)

    def estimate_log_prior(self, form: str) -> float:
        """Return a case-sensitive log frequency. Token ids are in order of frequency, so Zipf's law gives it."""
        return -sum(log(10 * (token_id + 1)) for token_id in self.encode_form(form))

    def score_slots(self, slots: Sequence[Slot]) -> list[dict[str, float]]:
        """Return the log probability of each form of each slot, if the form has one token for each mask."""
        if not slots:
            return []
        inputs = {index: item for group in _group_slots(slots) for index, item in self._encode_group(group).items()}
        states = self._encoder.encode_windows({window for window, _ in inputs.values()})
        scores: list[dict[str, float]] = [{} for _ in slots]
        for indices in batched(inputs, HEAD_BATCH_SIZE):
            rows = [states[inputs[index][0]][inputs[index][1]] for index in indices]
            hidden = self._transform_states(np.concatenate(rows))
            is_masked = np.repeat([slots[index].mask_count > 0 for index in indices], list(map(len, rows)))
            normalizers = np.zeros(len(hidden))
            normalizers[is_masked] = self._compute_normalizers(hidden[is_masked])
            offset = 0
            for index, row in zip(indices, rows, strict=True):
                positions = slice(offset, offset := offset + len(row))
                for form in slots[index].forms:
                    if len(ids := self.encode_form(form)) == len(row):
                        logits = (self._head["embeddings"][ids] * hidden[positions]).sum(1) + self._head["bias"][ids]
                        scores[index][form] = float((logits - normalizers[positions]).sum())
        return scores

    def _encode_group(self, group: dict[int, Slot]) -> dict[int, tuple[tuple[int, ...], list[int]]]:
        """Return the input ids, and the positions of each slot among its states, which start with a special token."""
        slots = list(group.values())
        text, start = slots[0].text, max(0, slots[0].start - CONTEXT_LENGTH)
        ids: list[int] = []
        positions = {}
        for index, slot in group.items():
            ids += self._encode_context(text, start, slot.start)
            slot_ids = [self._mask_id] * slot.mask_count or self.encode_form(text[slot.start : slot.end])
            positions[index] = list(range(len(ids) + 1, len(ids) + len(slot_ids) + 1))
            ids, start = ids + slot_ids, slot.end
        window = tuple((ids + self._encode_context(text, start, start + CONTEXT_LENGTH))[:MAX_TOKENS])
        return {index: (window, items) for index, items in positions.items() if items[-1] <= MAX_TOKENS}

    def _encode_context(self, text: str, start: int, end: int) -> list[int]:
        # Forms are scored as they are encoded after a space, so a slot at the start must follow a sentence.
        context = text[start:end].rstrip().replace("’", "'") if end else "."
        return self._encode_text(context, continues_word=bool(start or not end)) if context else []

    def _encode_text(self, text: str, *, continues_word: bool) -> list[int]:
        """The prefix "a" stops the tokenizer from treating punctuation as the start of a word."""
        has_prefix = continues_word and not text[0].isalnum()
        return self._tokenizer.encode(" a"[: 1 + has_prefix] + text, add_special_tokens=False).ids[has_prefix:]

    def _transform_states(self, states: np.ndarray) -> np.ndarray:
        """Apply the dense layer, GELU and layer normalization of RoBERTa's output head."""
        head = self._head
        hidden = states @ head["dense.weight"].T + head["dense.bias"]
        hidden = 0.5 * hidden * (1 + np.tanh(0.7978846 * hidden * (1 + 0.044715 * hidden * hidden)))
        hidden = (hidden - hidden.mean(1, keepdims=True)) / np.sqrt(hidden.var(1, keepdims=True) + 1e-5)
        return hidden * head["layer_norm.weight"] + head["layer_norm.bias"]

    def _compute_normalizers(self, hidden: np.ndarray) -> np.ndarray:
        logits = hidden @ self._head["embeddings"].T + self._head["bias"]
        maxima = logits.max(1)
        return maxima + np.log(np.exp(logits - maxima[:, None]).sum(1))

    @cached_property
    def _tokenizer(self) -> Any:
        return self._encoder.tokenizer

    @cached_property
    def _mask_id(self) -> int:
        return self._tokenizer.token_to_id("<mask>")

    @cached_property
    def _encoder(self) -> Any:
        from textattack_nmt.models.token_encoder import load_token_encoder

        return load_token_encoder(self.name, LAYER_COUNT, self.device)

    @cached_property
    def _head(self) -> dict[str, np.ndarray]:
        return _load_head(self.name)


def _group_slots(slots: Sequence[Slot]) -> list[dict[int, Slot]]:
    """Assign the slots of each text to few passes. A slot's pass does not depend on the slots of other texts."""
    groups: dict[tuple[str, bool], list[dict[int, Slot]]] = defaultdict(list)
    for index, slot in sorted(enumerate(slots), key=lambda item: item[1].start):
        text_groups = groups[slot.text, slot.mask_count > 0]
        for group in text_groups:
            first, last = next(iter(group.values())), next(reversed(group.values()))
            is_distant = slot.start - last.end >= (MIN_MASK_DISTANCE if slot.mask_count else 0)
            if is_distant and slot.start - first.start < 2 * CONTEXT_LENGTH:
                group[index] = slot
                break
        else:
            text_groups.append({index: slot})
    return [group for text_groups in groups.values() for group in text_groups]


@lru_cache(maxsize=2)
def _load_head(name: str) -> dict[str, np.ndarray]:
    from safetensors import safe_open

    with safe_open(hub.resolve_directory(name) / "model.safetensors", "numpy") as file:
        keys = ("bias", "dense.weight", "dense.bias", "layer_norm.weight", "layer_norm.bias")
        head = {key: file.get_tensor(f"lm_head.{key}") for key in keys}
        return head | {"embeddings": file.get_tensor("roberta.embeddings.word_embeddings.weight")}
