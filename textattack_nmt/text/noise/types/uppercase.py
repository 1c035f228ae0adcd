"""A whole sentence in upper case."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import CASED_SCRIPTS, get_script


class UppercaseNoise(NoiseType):
    is_sentence_level = True
    preserves_meaning = True

    def supports_language(self) -> bool:
        return get_script(self.language) in CASED_SCRIPTS

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return old.upper()

    def matches_edit(self, old: str, new: str) -> bool:
        return " " in old and new == old.upper()
