"""A repeated letter: a key pressed twice, or a word lengthened for emphasis."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import split_difference


class DoubledLetterNoise(NoiseType):
    required_property = "is_typed_directly"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        is_emphasis = random.randrange(2)
        index = len(old) - 1 if is_emphasis else random.randrange(len(old))
        if not old[index].isalpha():
            return old
        letter = old[index] if old.isupper() else old[index].lower()
        return old[: index + 1] + letter * (2 + random.randrange(3) if is_emphasis else 1) + old[index + 1 :]

    def matches_edit(self, old: str, new: str) -> bool:
        prefix, removed, added, _ = split_difference(old, new)
        return not removed and set(added) == {prefix[-1:]}
