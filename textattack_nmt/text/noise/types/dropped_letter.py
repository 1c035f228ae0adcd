"""A missing letter."""

from textattack_nmt.languages.scripts import is_cjk
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import split_difference
from textattack_nmt.text.segmentation import split_graphemes


class DroppedLetterNoise(NoiseType):
    required_property = "is_typed_directly"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        if len(old) < 3 or is_cjk(old):
            return old
        # The first letter is rarely dropped. A vowel sign is a keystroke of its own, so it can be dropped alone.
        index = 1 + random.randrange(len(old) - 1)
        if old[index] in "'’-":
            return old
        return old[:index] + old[index + 1 :]

    def matches_edit(self, old: str, new: str) -> bool:
        _, removed, added, _ = split_difference(old, new)
        return bool(new) and not added and len(split_graphemes(removed)) == 1
