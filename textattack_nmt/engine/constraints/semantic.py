"""Keeps LM swaps from changing the meaning of the sentence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.attack import SemanticConfig
from textattack_nmt.core.records import Edit, Edits, apply_edits
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.constraints.base import EditConstraint, Grade
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, call_batched
from textattack_nmt.languages.english import get_grammar_variants, may_be_related, may_be_synonyms
from textattack_nmt.languages.profile import get_profile

if TYPE_CHECKING:
    from textattack_nmt.models.language_models import FillMaskRequest

ENTAILMENT_MODELS = {"en": "cross-encoder/nli-MiniLM2-L6-H768"}
# The least cosine of the two words on their own, for a close swap and for a loose one.
CLOSE_SIMILARITY, LOOSE_SIMILARITY = 0.7, 0.35
# A close swap is among this many words that the LM predicts with the original masked.
LM_TOP_K = 40
# Words on each side that the entailment model reads. In a whole sentence it misses one changed word.
CONTEXT_WORD_COUNT = 3
MIN_ENTAILMENT = 0.9


class SemanticConstraint(EditConstraint):
    """Keeps numbers, names and negation, grades swaps as close or loose, and bounds the sentence similarity."""

    def __init__(self, config: SemanticConfig, lm_name: str | None = None) -> None:
        self.config, self.lm_name = config, lm_name
        self.min_grade = Grade[config.swaps.upper()]
        self.prediction_cache: LRUCache[FillMaskRequest, set[str]] = LRUCache(4096)

    def load_resources(self, environment: Environment) -> None:
        from textattack_nmt.models.encoders import load_encoder
        from textattack_nmt.models.entailment import load_entailment
        from textattack_nmt.models.language_models import load_language_model
        from textattack_nmt.runtime.device import select_device

        self.language, device = environment.language, select_device(environment.victim.config.device)
        self.profile = get_profile(self.language)
        entailment_name = self.config.entailment or ENTAILMENT_MODELS.get(str(self.language), "none")
        self.encoder = load_encoder(self.config.encoder, device)
        self.lm = load_language_model(self.lm_name, self.language, device, allow_bf16=environment.allow_bf16)
        self.entailment = None if entailment_name == "none" else load_entailment(entailment_name, device)

    def filter_positions(self, context: SentenceContext, positions: Sequence[int]) -> Sequence[int]:
        words = {position: context.words[position] for position in positions}
        return [
            position
            for position, word in words.items()
            if not (self._is_number_or_negation(word.text) or self.profile.is_name(word.text, context.text, word.start))
        ]

    def grade_replacements(
        self, context: SentenceContext, replacements: Sequence[tuple[int, str]]
    ) -> BatchedTask[list[Grade]]:
        from textattack_nmt.models.language_models import FillMaskRequest

        pairs = [(context.words[position].text, word) for position, word in replacements]
        grades = [self._grade_by_rule(*pair) for pair in pairs]
        unverified = [i for i, pair in enumerate(pairs) if grades[i] >= self.min_grade and not self._is_safe(*pair)]
        similarities = yield from call_batched(self.encoder.compute_similarities, [pairs[i] for i in unverified])
        for i, similarity in zip(unverified, similarities, strict=True):
            grades[i] = min(grades[i], Grade((similarity >= LOOSE_SIMILARITY) + (similarity >= CLOSE_SIMILARITY)))
        close_indices = [i for i in unverified if grades[i] is Grade.CLOSE]
        requests = [FillMaskRequest(context.text, (context.words[replacements[i][0]],)) for i in close_indices]
        predictions = yield from call_batched(self._predict_words, requests)
        for i, predicted_words in zip(close_indices, predictions, strict=True):
            if pairs[i][1] not in predicted_words:
                grades[i] = Grade.LOOSE
        return [grade if grade >= self.min_grade else Grade.REJECTED for grade in grades]

    def check_edit_sets(self, context: SentenceContext, edit_sets: Sequence[Edits]) -> BatchedTask[list[bool]]:
        rejected = yield from self._find_unentailed_edits(context, {edit for edits in edit_sets for edit in edits})
        pairs = {
            edits: (context.text, apply_edits(context.text, edits)) for edits in edit_sets if rejected.isdisjoint(edits)
        }
        cosines = yield from call_batched(self.encoder.compute_similarities, list(pairs.values()))
        accepted = {edits for edits, cosine in zip(pairs, cosines, strict=True) if cosine >= self.config.min_similarity}
        return [edits in accepted for edits in edit_sets]

    def _is_number_or_negation(self, word: str) -> bool:
        return self.profile.is_number(word) or self.profile.is_negation(word)

    def _is_safe(self, old: str, new: str) -> bool:
        """Return whether the swap keeps the meaning by rule, so that no model has to check it."""
        is_variant = self.language == "en" and new.lower() in get_grammar_variants(old)
        return is_variant or old.casefold() == new.casefold()

    def _grade_by_rule(self, old: str, new: str) -> Grade:
        """Return an upper bound on the grade of the swap."""
        if old.casefold() == new.casefold():
            return Grade.LOOSE  # Safe, but swaps to another word are tried first.
        if not new or self._is_number_or_negation(new) or new[0].isupper() != old[0].isupper():
            return Grade.REJECTED
        if self.language != "en" or self._is_safe(old, new) or may_be_synonyms(old, new):
            return Grade.CLOSE
        return Grade.LOOSE if may_be_related(old, new) else Grade.REJECTED

    def _predict_words(self, requests: list[FillMaskRequest]) -> list[set[str]]:
        predictions = get_or_compute(
            self.prediction_cache,
            requests,
            lambda uncached: [set(list(words)[:LM_TOP_K]) for [words] in self.lm(uncached)],
        )
        return [predictions[request] for request in requests]

    def _find_unentailed_edits(self, context: SentenceContext, edits: set[Edit]) -> BatchedTask[set[Edit]]:
        """Return the ``edits`` whose phrase and the original phrase do not entail each other."""
        if self.entailment is None:
            return set()
        phrases = {e: _extract_phrases(context, e) for e in sorted(edits) if not self._is_safe(e.old, e.new)}
        remaining = list(phrases)
        for direction in (1, -1):
            probabilities = yield from call_batched(self.entailment, [phrases[e][::direction] for e in remaining])
            remaining = [e for e, p in zip(remaining, probabilities, strict=True) if p >= MIN_ENTAILMENT]
        return phrases.keys() - remaining


def _extract_phrases(context: SentenceContext, edit: Edit) -> tuple[str, str]:
    """Return the words around ``edit``, before and after it is applied."""
    text, words = context.text, context.words
    start = min([edit.start, *[word.start for word in words if word.end <= edit.start][-CONTEXT_WORD_COUNT:]])
    end = max([edit.end, *[word.end for word in words if word.start >= edit.end][:CONTEXT_WORD_COUNT]])
    return text[start:end], text[start : edit.start] + edit.new + text[edit.end : end]
