"""Natural noise as replacements for one word."""

from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.languages.profile import get_side_profile
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.noise.loading import create_noise_generator
from textattack_nmt.text.protection import Protection


class NaturalCandidateGenerator(WordCandidateGenerator):
    """Up to ``candidate_count`` noisy forms of a word, from the types of ``config``. Words with digits get none."""

    def __init__(
        self, config: NaturalNoiseConfig, candidate_count: int = 10, protection: Protection | None = None
    ) -> None:
        self.config, self.candidate_count, self.protection = config, candidate_count, protection
        self._noise_generators: dict[str | None, NoiseGenerator] = {}

    def load_resources(self, environment: Environment) -> None:
        self.get_noise_generator(get_side_profile(environment.victim.languages, environment.language).tag)

    def get_noise_generator(self, language: str | None) -> NoiseGenerator:
        if language not in self._noise_generators:
            self._noise_generators[language] = create_noise_generator(self.config, language, self.protection)
        return self._noise_generators[language]

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        word = context.words[position].text
        if any(map(str.isdigit, word)):
            return []
        key = f"{position}\0{context.is_target}\0{context.random_key}"
        return self.get_noise_generator(context.profile.tag).generate_variants(word, self.candidate_count, key)


def create_natural_generator(config: CandidateConfig) -> NaturalCandidateGenerator:
    """Use the noise options of ``config`` if its recipe has them, and otherwise the default mix."""
    noise_config = config if isinstance(config, NaturalNoiseConfig) else NaturalNoiseConfig()
    return NaturalCandidateGenerator(noise_config, config.candidate_count)
