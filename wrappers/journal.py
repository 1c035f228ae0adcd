"""An append-only file of paid replies, which several workers may share, and the wrapper that serves it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import xxhash
from cachetools import LRUCache

from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.core.victim_wrapper import CACHE_SIZE, VictimWrapper


class Journal:
    """Maps sources to the translations of the victim with ``fingerprint``.

    A record is one line of JSON, appended in one write. It starts with its line feed, so that a record torn by a
    kill or a full disk never merges with the next one.
    """

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        self._fingerprint = fingerprint
        self._translations: dict[str, Translation] = {}
        self._offset = 0

    def read_new_records(self) -> None:
        """Load the records that any worker has appended since the last call."""
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                # The last line has no line feed and may still be growing, so the next call reads it again.
                self._offset += len(line) if line.endswith(b"\n") else 0
                try:
                    record = json.loads(line)
                    self._translations.setdefault(record["key"], Translation(record["text"], record["is_truncated"]))
                except (ValueError, KeyError, TypeError):
                    continue

    def get_translation(self, source: str) -> Translation | None:
        return self._translations.get(self._compute_key(source))

    def append_translation(self, source: str, translation: Translation) -> None:
        record = {"key": self._compute_key(source), "text": translation.text, "is_truncated": translation.is_truncated}
        data = b"\n" + json.dumps(record).encode()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(data)

    def _compute_key(self, source: str) -> str:
        return xxhash.xxh3_128_hexdigest(f"{self._fingerprint}\0{source}".encode())


class JournaledVictim(VictimWrapper):
    """After ``open_journal``, serves stored replies and appends each new one as it arrives."""

    def __init__(self, delegate: BaseVictim) -> None:
        super().__init__(delegate)
        self._journal: Journal | None = None
        self._repeat_journal: Journal | None = None
        self._recent_translations: LRUCache[str, Translation] = LRUCache(CACHE_SIZE)

    def open_journal(self, path: Path) -> None:
        """Use the file at ``path``, and add the replies that were paid for before this call."""
        fingerprint = str(self.compute_fingerprint())
        self._journal, self._repeat_journal = Journal(path, fingerprint), Journal(path, f"{fingerprint} repeated")
        self._journal.read_new_records()
        for source, translation in self._recent_translations.items():
            if not self._journal.get_translation(source):
                self._journal.append_translation(source, translation)

    def clear_cache(self) -> None:
        self._recent_translations.clear()

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        translations = self._translate_with_journal(self._journal, list(sources))
        self._recent_translations.update(zip(sources, translations, strict=True))
        return translations

    def translate_again(self, sources: list[str]) -> list[Translation]:
        return self._translate_with_journal(self._repeat_journal, sources)

    def _translate_with_journal(self, journal: Journal | None, sources: list[str]) -> list[Translation]:
        if not journal:
            return self.translate_uncached(sources)
        journal.read_new_records()
        stored = {source: translation for source in sources if (translation := journal.get_translation(source))}
        missing_sources = [source for source in dict.fromkeys(sources) if source not in stored]
        for source, translation in self.delegate.stream_translations(missing_sources):
            journal.append_translation(source, translation)
            stored[source] = translation
        return [stored[source] for source in sources]
