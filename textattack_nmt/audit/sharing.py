"""A victim and a detector suite that compute nothing twice within an audit.

The plan bounds the number of inputs, so the translation caches need no eviction.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import Detection, Row, Translation, TranslationExample
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.detectors.base import ErrorDetector, select_worst
from textattack_nmt.detectors.suite import DetectorSuite

DETECTION_CACHE_SIZE = 16_384
DELEGATED_ATTRIBUTES = (
    "capabilities", "is_deterministic", "is_metered", "min_batch_size", "max_source_tokens", "max_target_tokens",
    "get_name", "describe_victim", "get_runtime_info", "count_tokens", "get_skip_reasons",
)  # fmt: skip

type Detections = dict[str, Detection]


class SharedVictim(BaseVictim):
    """Serves every test from one cache. ``on_translate`` receives the number of sources sent to ``delegate``."""

    def __init__(self, delegate: BaseVictim) -> None:
        self.delegate = delegate
        super().__init__(delegate.config)
        for name in DELEGATED_ATTRIBUTES:
            setattr(self, name, getattr(delegate, name))
        self.on_translate: Callable[[int], object] = lambda _: None
        self._fingerprint = delegate.compute_fingerprint()
        # The first map holds new translations, and the second the stored clean ones, which outlive ``clear_cache``.
        self._translations = ChainMap[str, Translation]({}, {})
        self._repeated_translations: dict[str, Translation] = {}

    def __getattr__(self, name: str) -> Any:
        """Delegate the methods of ``DifferentiableVictim``."""
        return getattr(self.delegate, name)

    def add_clean_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.translation is not None:
                self._translations.maps[1][row.source] = Translation(row.translation, "translation" in row.truncated)
            if row.repeated_translation is not None:
                self._repeated_translations[row.source] = Translation(row.repeated_translation)
        self._translations.clear()  # Another worker may have stored different samples.

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        return self._translate_once(self._translations, self.delegate.translate_batch, sources)

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        return self.delegate.translate_uncached(sources)

    def translate_again(self, sources: list[str]) -> list[Translation]:
        """Return a second, independent translation of each source. All tests share it as their control."""
        return self._translate_once(self._repeated_translations, self.delegate.translate_again, sources)

    def _translate_once(
        self, cache: Any, translate: Callable[[list[str]], list[Translation]], sources: Sequence[str]
    ) -> list[Translation]:
        def translate_and_count(uncached: list[str]) -> list[Translation]:
            results = translate(uncached)
            self.on_translate(len(uncached))
            return results

        translations = get_or_compute(cache, sources, translate_and_count)
        return [translations[source] for source in sources]

    def compute_fingerprint(self) -> str | None:
        return self._fingerprint

    def clear_cache(self) -> None:
        self._translations.clear()
        self.delegate.clear_cache()

    def open_journal(self, path: Path) -> None:
        """Ignore a test's journal: ``delegate`` has one for the whole audit."""


@dataclass(frozen=True)
class SharedDetectors(DetectorSuite):
    """Caches the verdicts of a suite, and adds ``consistency_detectors``, which also read the clean translation."""

    consistency_detectors: Sequence[ErrorDetector] = ()
    cache: ChainMap[TranslationExample, Detections] = field(
        default_factory=lambda: ChainMap(LRUCache(DETECTION_CACHE_SIZE), {}), repr=False
    )

    @classmethod
    def from_suite(cls, suite: DetectorSuite, consistency_detectors: Sequence[ErrorDetector]) -> Self:
        return cls(suite.detectors, suite.error_types, suite.unjudged_types, suite.context, consistency_detectors)

    def add_clean_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.translation is not None:
                example = TranslationExample(row.source, row.translation, (), "translation" in row.truncated)
                detections = {name: Detection(name, score) for name, score in row.error_scores.items()}
                self.cache.maps[1][example] = detections | {error.type: error for error in row.errors}
        self.cache.clear()  # Stored scores are rounded, and a resumed audit must read the same values.

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detections]:
        keys = [TranslationExample(e.source, e.translation, (), e.is_truncated, e.noisy_words) for e in examples]
        cached = get_or_compute(self.cache, keys, super().detect_errors)
        rows = [dict(cached[key]) for key in keys]
        for detector in self.consistency_detectors:
            for row, detection in zip(rows, detector.detect_errors(examples), strict=True):
                if detection.is_error:
                    row[detection.type] = select_worst(row.get(detection.type, detection), detection)
        return rows
