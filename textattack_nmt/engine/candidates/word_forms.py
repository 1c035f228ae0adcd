"""Replacements that keep a word's meaning by rule. An LM offers only some of them, and none for a rare word."""

from collections.abc import Sequence
from dataclasses import dataclass

from textattack_nmt.engine.candidates.masked_lm import MaskedLMGenerator
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask


@dataclass(eq=False)
class WordFormGenerator(MaskedLMGenerator):
    """Adds to the LM's words the source word in other letter cases and, for English, its grammatical variants."""

    def generate_candidates(self, context: SentenceContext, positions: Sequence[int]) -> BatchedTask[list[list[str]]]:
        word_lists = yield from super().generate_candidates(context, positions)
        if context.is_target:
            return word_lists
        originals = [context.words[position].text for position in positions]
        return [
            [word for word in dict.fromkeys([*words, *get_word_forms(original, context.language)]) if word != original]
            for words, original in zip(word_lists, originals, strict=True)
        ]


def get_word_forms(word: str, language: str | None) -> list[str]:
    from textattack_nmt.languages.english import get_grammar_variants

    variants = get_grammar_variants(word) if language == "en" else []
    cased_variants = [variant.capitalize() if word.istitle() else variant for variant in variants]
    return [*cased_variants, word.lower(), word.capitalize(), word.upper()]
