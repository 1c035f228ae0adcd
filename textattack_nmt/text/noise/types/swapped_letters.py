"""Two adjacent letters in the wrong order."""

from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import split_graphemes


class SwappedLettersNoise(NoiseType):
    required_property = "is_typed_directly"

    def perturb_text(self, old: str, random: HashRandom) -> str:
        letters = split_graphemes(old)
        first_index = int(old.istitle())
        if len(letters) < 2 + first_index:
            return old
        index = first_index + random.randrange(len(letters) - 1 - first_index)
        left, right = letters[index : index + 2]
        if not (left[0].isalpha() and right[0].isalpha()):
            return old
        letters[index : index + 2] = right, left
        return "".join(letters)

    def matches_edit(self, old: str, new: str) -> bool:
        old_letters, new_letters = split_graphemes(old), split_graphemes(new)
        pairs = zip(old_letters, new_letters, strict=False)
        index = next((index for index, (left, right) in enumerate(pairs) if left != right), len(old_letters))
        old_letters[index : index + 2] = old_letters[index : index + 2][::-1]
        return old != new and old_letters == new_letters
