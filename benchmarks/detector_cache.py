"""Detector models whose outputs are kept on disk, so that fitting and measuring encode each sentence once."""

import shelve
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import batched
from pathlib import Path

from detector_data import LabelledExample

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.alignment import Aligner
from textattack_nmt.detectors.model_set import NLI_KEY, ModelSet

open_shelf = cache(shelve.open)


class DiskCachedModelSet(ModelSet):
    def __init__(self, config: DetectorConfig, cache_directory: Path) -> None:
        cache_directory.mkdir(parents=True, exist_ok=True)
        self.cache_directory = cache_directory
        super().__init__(config)
        self.contradiction_cache = open_shelf(str(cache_directory / NLI_KEY))

    def create_aligner(self, key: str) -> Aligner:
        aligner = super().create_aligner(key)
        aligner.cache = open_shelf(str(self.cache_directory / key))
        return aligner


def map_by_language[R](
    function: Callable[[LanguagePair, list[TranslationExample]], Sequence[R]], rows: Sequence[LabelledExample]
) -> list[R]:
    """Call ``function`` on batches of one language pair, and return its results in the order of ``rows``."""
    indices_by_languages = defaultdict(list)
    for index, row in enumerate(rows):
        indices_by_languages[row.languages].append(index)
    results: dict[int, R] = {}
    for languages, indices in indices_by_languages.items():
        for batch in batched(indices, 128):
            results.update(zip(batch, function(languages, [rows[index].example for index in batch]), strict=True))
    return [results[index] for index in range(len(rows))]
