"""A missing or extra space: joined words, a split word, or a space on the wrong side of punctuation."""

from collections.abc import Sequence
from itertools import pairwise

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import SegmentedText, split_graphemes

_MAX_UNSPLIT_LENGTH = 6


class SpacingNoise(NoiseType):
    preserves_meaning = True

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        """Return the long words, and the pairs of words that at most two characters separate."""
        pairs = [(left[0], right[1]) for left, right in pairwise(sentence.spans) if right[0] - left[1] <= 2]
        return pairs + [span for span in sentence.spans if span[1] - span[0] > _MAX_UNSPLIT_LENGTH or not pairs]

    def perturb_text(self, old: str, random: HashRandom) -> str:
        left, space, right = old.partition(" ")
        if space:
            if left[-1] in ".,;:!?" and random.randrange(2):
                return f"{left[:-1]} {left[-1]} {right}"
            return left + right
        if "-" in old:
            return old.replace("-", " ")
        letters = split_graphemes(old)
        if len(letters) < 2:
            return old
        letters.insert(1 + random.randrange(len(letters) - 1), " ")
        return "".join(letters)

    def matches_edit(self, old: str, new: str) -> bool:
        return "".join(old.replace("-", "").split()) == "".join(new.replace("-", "").split())
