"""An append-only file of paid replies, which several workers may share."""

import json
from pathlib import Path

import xxhash

from textattack_nmt.core.records import Translation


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
        try:
            file = self._path.open("rb")
        except FileNotFoundError:
            return
        with file:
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
