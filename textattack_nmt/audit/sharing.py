"""A victim and a detector suite that compute nothing twice within an audit.

The plan bounds the number of inputs, so the translation caches need no eviction.
"""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Self

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import Detection, Row, Translation, TranslationExample
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.core.victim_wrapper import CachedVictim
from textattack_nmt.detectors.base import ErrorDetector, select_worst
from textattack_nmt.detectors.suite import DetectorSuite

DETECTION_CACHE_SIZE = 16_384

type Detections = dict[str, Detection]


class SharedVictim(CachedVictim):
    """Serves every test from one cache. All tests also share the repeated translations, which are their control."""

    def __init__(self, delegate: BaseVictim) -> None:
        # Clearing a ChainMap leaves its second map, so the stored clean translations outlive ``clear_cache``.
        self._clean_translations: dict[str, Translation] = {}
        self._repeated_translations: dict[str, Translation] = {}
        super().__init__(delegate, ChainMap({}, self._clean_translations), self._repeated_translations)
        self.compute_fingerprint = cache(delegate.compute_fingerprint)

    def add_clean_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.translation is not None:
                self._clean_translations[row.source] = Translation(row.translation, "translation" in row.truncated)
            if row.repeated_translation is not None:
                self._repeated_translations[row.source] = Translation(row.repeated_translation)
        self.cache.clear()  # Another worker may have stored different samples.

    def open_journal(self, path: Path) -> None:
        """Ignore a test's journal: ``delegate`` has one for the whole audit."""


@dataclass(frozen=True)
class SharedDetectors(DetectorSuite):
    """Caches the verdicts of a suite, and adds the ``test_detectors`` of the test that is running."""

    test_detectors: list[ErrorDetector] = field(default_factory=list)
    cache: ChainMap[TranslationExample, Detections] = field(
        default_factory=lambda: ChainMap(LRUCache(DETECTION_CACHE_SIZE), {}), repr=False
    )

    @classmethod
    def from_suite(cls, suite: DetectorSuite) -> Self:
        return cls(**{item.name: getattr(suite, item.name) for item in fields(suite)})

    def add_clean_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.translation is not None:
                example = TranslationExample(row.source, row.translation, (), "translation" in row.truncated)
                detections = {name: Detection(name, score) for name, score in row.error_scores.items()}
                self.cache.maps[1][example] = detections | {error.type: error for error in row.errors}
        self.cache.clear()  # Stored scores are rounded, and a resumed audit must read the same values.

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detections]:
        # The errors of a noisy input also depend on its clean translation.
        keys = [
            e if e.noisy_words else TranslationExample(e.source, e.translation, (), e.is_truncated) for e in examples
        ]
        cached = get_or_compute(self.cache, keys, super().detect_errors)
        rows = [dict(cached[key]) for key in keys]
        for detector in self.test_detectors:
            for row, detection in zip(rows, detector.detect_errors(examples), strict=True):
                if detection.is_error:
                    row[detection.type] = select_worst(row.get(detection.type, detection), detection)
        return rows
