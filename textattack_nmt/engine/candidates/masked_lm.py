"""The words that a language model finds most probable at the original's position (Zeng & Xiong, section 4)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask, call_batched

if TYPE_CHECKING:
    from textattack_nmt.models.language_models import LanguageModel
    from textattack_nmt.models.vocabulary import Vocabulary

# Cheng et al.'s weight of the LM against the translation model, on the target side.
LM_WEIGHT = 0.5


@dataclass(eq=False)
class MaskedLMGenerator:
    """``model_name`` is a masked LM or a trained LM pair; None selects one by language.

    With ``show_words``, source words of one subword stay unmasked. They also do when a search requests all
    positions at once, since the LM would otherwise have no context.
    """

    model_name: str | None = None
    candidate_count: int = 10
    show_words: bool = False
    swaps_words = True
    requires_top_k = True  # on the target side
    models: dict[str | None, LanguageModel] = field(default_factory=dict, repr=False)
    victim_vocabulary: Vocabulary | None = field(default=None, repr=False)

    def load_resources(self, environment: Environment) -> None:
        from textattack_nmt.models.language_models import load_language_model
        from textattack_nmt.runtime.device import select_device

        device = select_device(environment.victim.config.device)
        self.models[environment.language] = load_language_model(
            self.model_name, environment.language, device, allow_bf16=environment.allow_bf16
        )

    def generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> BatchedTask[list[list[str]]]:
        from textattack_nmt.models.language_models import FillMaskRequest

        words = tuple(context.words[position] for position in positions)
        show_words = (self.show_words or context.requests_all_positions) and not context.is_target
        request = FillMaskRequest(context.text, words, show_words)
        [distributions] = yield from call_batched(self.models[context.language], [request])
        if context.is_target:
            distributions = [
                self.mix_with_victim(distribution, context, position)
                for distribution, position in zip(distributions, positions, strict=True)
            ]
        return [list(distribution)[: self.candidate_count] for distribution in distributions]

    def mix_with_victim(self, lm: dict[str, float], context: SentenceContext, position: int) -> dict[str, float]:
        """Interpolate the probabilities ``lm`` with the victim's own at the word's first token, best first."""
        from textattack_nmt.models.vocabulary import Vocabulary

        assert context.teacher_forcing and context.teacher_forcing.top_k_logits
        self.victim_vocabulary = self.victim_vocabulary or Vocabulary(context.differentiable_victim.tokenizer)
        step = int((context.word_token_alignment[position] > 0).argmax())
        token_ids, logits = (table[step].tolist() for table in context.teacher_forcing.top_k_logits)
        victim = self.victim_vocabulary.get_replacements(context.text, context.words[position], token_ids, logits)
        mixture = {word: LM_WEIGHT * lm.get(word, 0) + (1 - LM_WEIGHT) * victim.get(word, 0) for word in lm | victim}
        return dict(sorted(mixture.items(), key=lambda item: -item[1]))


def create_masked_lm_generator(config: CandidateConfig) -> MaskedLMGenerator:
    return MaskedLMGenerator(config.lm, config.candidate_count)
