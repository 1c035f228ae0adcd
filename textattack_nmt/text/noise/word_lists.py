"""Tables of replacements, and the base class of noise types that look words up in one."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import compress, count, pairwise
from typing import ClassVar

from textattack_nmt.core.records import Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.strings import copy_case
from textattack_nmt.text.segmentation import SegmentedText

Replacements = Mapping[str, Sequence[str]]


@cache
def read_bundled_table(name: str) -> list[list[str]]:
    """Return the rows of the tab-separated file ``name`` in the package's data directory."""
    lines = files("textattack_nmt").joinpath("data", name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def read_replacements(name: str, language: str | None) -> Replacements:
    return {key: values for row_language, key, *values in read_bundled_table(name) if row_language == language}


def normalize_key(text: str) -> str:
    return text.lower().replace("’", "'")


class WordListNoise(NoiseType):
    """Replaces words and phrases by the entries of ``table_name`` and of ``extra_replacements``."""

    table_name: ClassVar[str]

    def __init__(self, language: str | None, extra_replacements: Replacements | None = None) -> None:
        super().__init__(language)
        self.replacements = {**read_replacements(self.table_name, language), **(extra_replacements or {})}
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
