"""Atomic writes and JSON files."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from textattack_nmt.core.errors import InputError

_TEMPORARY_NAME = re.compile(r"\.(.+)\.[0-9a-f]{8}\.tmp")
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


@contextmanager
def open_atomic(path: Path, *, encoding: str | None = "utf-8") -> Iterator[IO[Any]]:
    """Open a file that appears at ``path`` only once it is complete. An ``encoding`` of None opens it as binary."""
    temporary_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with temporary_path.open("w", encoding=encoding, newline="") if encoding else temporary_path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def remove_temporary_files(directory: Path) -> None:
    """Delete what a killed ``open_atomic`` left in ``directory``, for the files that have been written since."""
    for path in directory.glob(".*.tmp"):
        if (match := _TEMPORARY_NAME.fullmatch(path.name)) and (directory / match[1]).exists():
            path.unlink(missing_ok=True)


def write_json(path: Path, data: object) -> None:
    with open_atomic(path) as file:
        json.dump(data, file, ensure_ascii=False, indent=2, allow_nan=False)
        file.write("\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def encode_json_line(data: object) -> str:
    """Return one line of JSON, with the characters that some readers treat as line breaks escaped."""
    return (
        _encode_json(data).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").replace("\x85", r"\u0085") + "\n"
    )
