"""A missing apostrophe, as in "dont"."""

from collections.abc import Sequence
from itertools import compress

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.segmentation import SegmentedText

_WITHOUT_APOSTROPHES = str.maketrans("", "", "'’ʼ´")


class ApostropheNoise(NoiseType):
    preserves_meaning = True
    required_property = "has_apostrophes"

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        if "'" not in sentence.text and "’" not in sentence.text:
            return ()
        return list(compress(sentence.spans, ["'" in word or "’" in word for word in sentence.words]))

    def perturb_text(self, old: str, random: HashRandom) -> str:
        return old.translate(_WITHOUT_APOSTROPHES)

    def matches_edit(self, old: str, new: str) -> bool:
        return old.translate(_WITHOUT_APOSTROPHES) == new.translate(_WITHOUT_APOSTROPHES)
