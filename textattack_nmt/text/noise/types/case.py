"""One word in the wrong case: usually a missing capital, sometimes capitals for emphasis."""

from collections.abc import Sequence
from itertools import compress
from operator import not_

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import SegmentedText


class CaseNoise(NoiseType):
    preserves_meaning = True
    required_property = "is_cased"

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        """Repeat the words that have a capital, so that they are about three quarters of the sites."""
        capitalized_spans = list(compress(sentence.spans, map(not_, map(str.islower, sentence.words))))
        return sentence.spans + capitalized_spans * (3 * len(sentence.spans) // (len(capitalized_spans) or 1))

    def perturb_text(self, old: str, random: HashRandom) -> str:
        if not old.islower():
            return self.profile.lowercase_text(old)
        return random.choice((self.profile.uppercase_text(old), self.profile.uppercase_text(old[0]).title() + old[1:]))

    def matches_edit(self, old: str, new: str) -> bool:
        return self.profile.uppercase_text(old).casefold() == self.profile.uppercase_text(new).casefold()
