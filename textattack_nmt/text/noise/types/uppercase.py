"""A whole sentence in upper case."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType


class UppercaseNoise(NoiseType):
    is_sentence_level = True
    preserves_meaning = True
    required_property = "is_cased"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return self.profile.uppercase_text(old)

    def matches_edit(self, old: str, new: str) -> bool:
        return " " in old and new == self.profile.uppercase_text(old)
