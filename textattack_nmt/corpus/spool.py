"""A stream copied to a temporary file, so that it can be validated first and read again, in constant memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import batched

from textattack_nmt.core.errors import InputError

CHUNK_SIZE = 128


class Spool[T]:
    def __init__(self, items: Iterable[T]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        # Closing the raw file discards the buffer, whose flush would fail a second time on a full disk.
        weakref.finalize(self, self._file.raw.close)
        self._item_count = 0
        for chunk in batched(items, CHUNK_SIZE):
            try:
                pickle.dump(chunk, self._file)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"cannot copy the input to {tempfile.gettempdir()}: {error.strerror}; "
                    "set TMPDIR to another directory"
                ) from error
            self._item_count += len(chunk)
        self._end_offset = self._file.tell()

    def __len__(self) -> int:
        return self._item_count

    def __iter__(self) -> Iterator[T]:
        offset = 0
        while offset < self._end_offset:
            self._file.seek(offset)
            chunk = pickle.load(self._file)
            offset = self._file.tell()
            yield from chunk
