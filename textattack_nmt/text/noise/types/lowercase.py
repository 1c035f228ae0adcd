"""A whole sentence in lower case."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import CASED_SCRIPTS, get_script


class LowercaseNoise(NoiseType):
    is_sentence_level = True
    preserves_meaning = True

    def supports_language(self) -> bool:
        return get_script(self.language) in CASED_SCRIPTS

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return old.lower()

    def matches_edit(self, old: str, new: str) -> bool:
        return " " in old and new == old.lower()
