"""Converts a model's top tokens to replacement words."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp
from typing import Any

from textattack_nmt.core.records import Word
from textattack_nmt.text.segmentation import follows_space, is_cjk, is_word

WORD_START_MARKERS = ("▁", "Ġ")


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    text: str
    casefolded: str
    starts_word: bool
    is_cjk: bool


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.special_ids = set(tokenizer.all_special_ids)
        self.size = tokenizer.vocab_size
        # WordPiece marks continuations instead, with a ## that ``is_word`` rejects.
        self.marks_word_starts = any(piece.startswith(WORD_START_MARKERS) for piece in tokenizer.tokenize("a a"))
        self.entries: dict[int, VocabularyEntry | None] = {}

    def _create_entry(self, token_id: int) -> VocabularyEntry | None:
        if token_id in self.special_ids or token_id >= self.size:
            return None
        piece = self.tokenizer.convert_ids_to_tokens(token_id)
        text = piece.lstrip("▁") if "▁" in piece else self.tokenizer.convert_tokens_to_string([piece]).strip()
        if not is_word(text):
            return None
        starts_word = piece.startswith(WORD_START_MARKERS) or not self.marks_word_starts
        return VocabularyEntry(text, text.casefold(), starts_word, is_cjk(text))

    def get_replacements(
        self, text: str, word: Word, token_ids: Iterable[int], logits: Iterable[float]
    ) -> dict[str, float]:
        """Return the tokens that can replace ``word`` in ``text``, in order, with probabilities that sum to 1.

        They are whole words of the same script, other than ``word``, and are capitalised if it is.
        """
        word_is_cjk, casefolded, is_capitalized = is_cjk(word.text), word.text.casefold(), word.text[0].isupper()
        must_start_word = follows_space(text, word) and not word_is_cjk
        entries = self.entries
        logit_by_word: dict[str, float] = {}
        for token_id, logit in zip(token_ids, logits, strict=True):
            if token_id not in entries:
                entries[token_id] = self._create_entry(token_id)
            entry = entries[token_id]
            if not entry or entry.is_cjk != word_is_cjk or entry.casefolded == casefolded:
                continue
            if entry.starts_word or not must_start_word:
                logit_by_word.setdefault(
                    entry.text[0].upper() + entry.text[1:] if is_capitalized else entry.text, logit
                )
        max_logit = max(logit_by_word.values(), default=0.0)
        weights = [exp(logit - max_logit) for logit in logit_by_word.values()]
        total_weight = sum(weights)
        return {new: weight / total_weight for new, weight in zip(logit_by_word, weights, strict=True)}
