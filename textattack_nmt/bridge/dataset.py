"""Parallel text as a TextAttack dataset."""

from collections.abc import Iterable
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.reading import read_corpus

from textattack.datasets import Dataset


class References(str):
    """TextAttack takes exactly one string as ground truth. This one carries all references, or none."""

    references: tuple[str, ...] = ()

    @classmethod
    def from_pair(cls, pair: Pair) -> "References":
        ground_truth = cls("".join(pair.references[:1]))
        ground_truth.references = pair.references
        return ground_truth


def create_pair(source: str, ground_truth: object) -> Pair:
    if isinstance(ground_truth, References):
        return Pair(source, ground_truth.references)
    return Pair(source, (ground_truth,) if isinstance(ground_truth, str) else ())


class TranslationDataset(Dataset):
    """From pairs, or from the data options of ``nmt-attack run``. Rows without a reference are kept."""

    def __init__(
        self,
        pairs: Iterable[Any] | None = None,
        *,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        **options: Any,
    ) -> None:
        self.pairs = list(read_corpus(DataConfig(**options), src_lang, tgt_lang, pairs))
        super().__init__([(pair.source, References.from_pair(pair)) for pair in self.pairs])

    @classmethod
    def from_environment(cls) -> "TranslationDataset":
        config = VictimConfig(**VictimConfig.read_environment())
        return cls(src_lang=config.src_lang, tgt_lang=config.tgt_lang, **DataConfig.read_environment())
