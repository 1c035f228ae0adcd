"""A whole sentence in lower case."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType


class LowercaseNoise(NoiseType):
    is_sentence_level = True
    preserves_meaning = True
    required_property = "is_cased"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return self.profile.lowercase_text(old)

    def matches_edit(self, old: str, new: str) -> bool:
        return " " in old and new == self.profile.lowercase_text(old)
