"""A neighbouring key on the language's keyboard, in place of a letter or in addition to it."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import split_difference


class KeyboardNoise(NoiseType):
    required_property = "keyboard"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        index = random.randrange(len(old))
        neighbours = self.profile.key_neighbours.get(old[index])
        if not neighbours or len(old) == 1:
            return old
        is_insertion = old[index].isalpha() and random.randrange(3) == 0
        return old[: index + is_insertion] + random.choice(neighbours) + old[index + 1 :]

    def matches_edit(self, old: str, new: str) -> bool:
        prefix, removed, added, suffix = split_difference(old, new)
        intended_keys = removed or prefix[-1:] + suffix[:1]
        is_one_key = len(added) == 1 and len(removed) <= 1
        return is_one_key and any(added in self.profile.key_neighbours.get(key, "") for key in intended_keys)
