"""The base class of noise types that look words up in a table of replacements."""

from collections.abc import Sequence
from itertools import compress, count, pairwise
from typing import ClassVar

from textattack_nmt.core.records import Span
from textattack_nmt.languages.profile import Replacements
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import copy_case
from textattack_nmt.text.segmentation import SegmentedText


def normalize_key(text: str) -> str:
    return text.lower().replace("’", "'")


class WordListNoise(NoiseType):
    """Replaces words and phrases by the entries of the profile's ``section_name`` and of ``extra_replacements``."""

    section_name: ClassVar[str]

    def __init__(self, language: str | None, extra_replacements: Replacements | None = None) -> None:
        super().__init__(language)
        self.replacements = {**self.profile.get_section(self.section_name), **(extra_replacements or {})}
        self._phrases_by_bigram: dict[tuple[str, ...], list[str]] = {}
        for phrase in sorted((key for key in self.replacements if " " in key), key=len, reverse=True):
            self._phrases_by_bigram.setdefault(tuple(phrase.split(" ")[:2]), []).append(phrase)

    def supports_language(self) -> bool:
        return bool(self.replacements)

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        """Return the listed words and phrases of ``sentence``."""
        text, words, spans = sentence
        keys = normalize_key(" ".join(words)).split(" ")
        sites = list(compress(spans, map(self.replacements.__contains__, keys)))
        for index in compress(count(), map(self._phrases_by_bigram.__contains__, pairwise(keys))):
            for phrase in self._phrases_by_bigram[keys[index], keys[index + 1]]:
                start, end = spans[index][0], spans[min(index + phrase.count(" "), len(spans) - 1)][1]
                if normalize_key(text[start:end]) == phrase:
                    sites.append((start, end))
        return sites

    def perturb_text(self, old: str, random: HashRandom) -> str:
        replacements = self.replacements.get(normalize_key(old))
        return copy_case(old, random.choice(replacements)) if replacements else old

    def matches_edit(self, old: str, new: str) -> bool:
        return normalize_key(new) in map(normalize_key, self.replacements.get(normalize_key(old), ()))
