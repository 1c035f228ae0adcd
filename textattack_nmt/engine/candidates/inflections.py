"""Other inflections of an English noun, verb or adjective (Tan et al. 2020)."""

from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.languages.english import get_inflections


class InflectionGenerator(WordCandidateGenerator):
    swaps_words = True

    def load_resources(self, environment: Environment) -> None:
        if environment.language != "en":
            raise InputError(f"inflections are for English text, not {environment.language!r}")

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        return get_inflections(context.words[position].text)


def create_inflection_generator(config: CandidateConfig) -> InflectionGenerator:
    return InflectionGenerator()
