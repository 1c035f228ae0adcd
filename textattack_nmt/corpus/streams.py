"""Opens input files and stdin, and turns their errors into ``InputError``."""

import codecs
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
# The limit of a JSON value or a key-value file, which is held in memory.
MAX_DOCUMENT_LENGTH = 20_000_000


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
    with open_binary(path) as binary_file, decode_file(binary_file, path, encoding) as file:
        yield file


@contextmanager
def decode_file(binary_file: Any, path: str, encoding: str) -> Iterator[IO[str]]:
    """Decode without newline translation. A UTF-16 byte order mark overrides the default ``encoding``."""
    if encoding == "utf-8" and binary_file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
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


def read_text(path: str, encoding: str) -> str:
    with open_text(path, encoding) as file:
        text = file.read(MAX_DOCUMENT_LENGTH + 1)
    if len(text) > MAX_DOCUMENT_LENGTH:
        raise InputError(f"{path} is longer than the limit of {MAX_DOCUMENT_LENGTH:,} characters")
    if "\0" in text:
        raise InputError(f"{describe_encoding_error(path, encoding)}; it has a NUL character")
    return text.removeprefix("\ufeff")


def join_surrogates(text: str) -> str:
    """Combine the UTF-16 halves that two escapes gave."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def describe_encoding_error(path: str, encoding: str) -> str:
    return f"{path} is not {encoding} text; name its encoding with --encoding (such as cp1252 or utf-16)"


def check_depth(depth: int, location: str) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{location}: nested deeper than the limit of {MAX_DEPTH} levels")
