"""Detector models whose outputs are kept on disk, so that fitting and measuring encode each sentence once."""

import pickle
import shelve
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import batched
from pathlib import Path

from detector_data import LabelledExample

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.learned.alignment import Aligner
from textattack_nmt.detectors.learned.model_set import NLI_KEY, ModelSet
from textattack_nmt.models.text_encoding import TextEncoding

open_shelf = cache(shelve.open)


class EncodingStore:
    """The part of a mapping that ``get_or_compute`` uses. Token states are stored in half precision."""

    def __init__(self, path: Path) -> None:
        self.connection = sqlite3.connect(path, timeout=600, autocommit=True)
        self.connection.execute("pragma journal_mode=wal")
        self.connection.execute("pragma synchronous=off")
        self.connection.execute("create table if not exists encodings(text primary key, value)")

    def __contains__(self, text: str) -> bool:
        return bool(self.connection.execute("select 1 from encodings where text=?", [text]).fetchone())

    def __getitem__(self, text: str) -> TextEncoding:
        [value] = self.connection.execute("select value from encodings where text=?", [text]).fetchone()
        embedding, states, spans = pickle.loads(value)
        return TextEncoding(embedding, states.astype("float32"), spans)

    def update(self, encodings: dict[str, TextEncoding]) -> None:
        for text, encoding in encodings.items():
            value = pickle.dumps((encoding.embedding, encoding.token_states.astype("float16"), encoding.token_spans))
            self.connection.execute("insert or ignore into encodings values(?, ?)", [text, value])


class DiskCachedModelSet(ModelSet):
    def __init__(self, config: DetectorConfig, cache_directory: Path) -> None:
        cache_directory.mkdir(parents=True, exist_ok=True)
        self.cache_directory = cache_directory
        super().__init__(config)
        self.contradiction_cache = open_shelf(str(cache_directory / NLI_KEY))

    def create_aligner(self, key: str) -> Aligner:
        aligner = super().create_aligner(key)
        aligner.cache = EncodingStore(self.cache_directory / f"{key}.sqlite")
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
        for batch in batched(indices, 64):
            results.update(zip(batch, function(languages, [rows[index].example for index in batch]), strict=True))
    return [results[index] for index in range(len(rows))]
