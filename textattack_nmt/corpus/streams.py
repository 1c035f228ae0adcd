"""Opens input files and stdin, and turns their errors into ``InputError``."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from textattack_nmt.core.errors import InputError, summarize_error

STDIN = "-"
MAX_DEPTH = 100


def get_suffix(path: str) -> str:
    """Return the lower-case suffix of ``path``, ignoring ``.gz``."""
    return Path(path.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: str) -> Iterator[Any]:
    try:
        if path == STDIN:
            with open(sys.stdin.fileno(), "rb", closefd=False) as file:
                yield file
        else:
            with gzip.open(path) if path.lower().endswith(".gz") else open(path, "rb") as named_file:
                yield named_file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or summarize_error(error)}") from error


@contextmanager
def open_seekable(path: str) -> Iterator[IO[bytes]]:
    """Open ``path`` for random access, through a temporary copy if it is a pipe or compressed."""
    with open_binary(path) as file:
        if file.seekable() and not isinstance(file, gzip.GzipFile):
            yield file
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy


@contextmanager
def open_text(path: str, encoding: str) -> Iterator[IO[str]]:
    """Open ``path`` without newline translation."""
    with open_binary(path) as binary_file:
        try:
            file = io.TextIOWrapper(binary_file, encoding, newline="\n")
        except LookupError as error:
            raise InputError(f"unknown --encoding {encoding!r}") from error
        try:
            yield file
        except UnicodeError as error:
            raise InputError(describe_encoding_error(path, encoding)) from error
        finally:
            file.close()


def describe_encoding_error(path: str, encoding: str) -> str:
    return f"{path} is not {encoding} text; name its encoding with --encoding (such as cp1252 or utf-16)"


def check_depth(depth: int, location: str) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{location}: nested deeper than the limit of {MAX_DEPTH} levels")
