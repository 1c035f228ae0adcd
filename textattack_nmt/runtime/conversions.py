"""The on-disk cache of models converted to a format that loads or runs faster. This module does not import torch."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import platformdirs
import xxhash
from filelock import FileLock

from textattack_nmt.runtime.files import hash_files

# Beside the conversion in use, the cache keeps the most recently used ones up to this size.
MAX_CACHE_BYTES = 4 * 2**30
CHECKSUM_FILE = "checksum"


def get_cache_directory(library: str = "ctranslate2") -> Path:
    return Path(os.environ.get("NMT_ATTACK_CACHE") or platformdirs.user_cache_dir("textattack-nmt")) / library


@contextmanager
def open_cached_conversion(key: str, convert: Callable[[Path], None], library: str = "ctranslate2") -> Iterator[Path]:
    """Yield the locked directory of the conversion ``key``. ``convert`` writes a missing or damaged one first."""
    root = get_cache_directory(library)
    root.mkdir(parents=True, exist_ok=True)
    directory = root / xxhash.xxh3_128_hexdigest(f"{key} {version(library)}".encode())
    temporary_directory = root / "temporary"
    with FileLock(root / ".lock"):
        shutil.rmtree(temporary_directory, ignore_errors=True)
        if not _is_intact(directory):
            shutil.rmtree(directory, ignore_errors=True)
            temporary_directory.mkdir()
            convert(temporary_directory)
            (temporary_directory / CHECKSUM_FILE).write_bytes(_compute_checksum(temporary_directory))
            temporary_directory.rename(directory)
        os.utime(directory)
        _evict_conversions([path for path in root.iterdir() if path.is_dir() and path != directory])
        yield directory


def _evict_conversions(directories: list[Path]) -> None:
    byte_count = 0
    for directory in sorted(directories, key=lambda path: -path.stat().st_mtime_ns):
        byte_count += sum(path.stat().st_size for path in directory.iterdir())
        if byte_count > MAX_CACHE_BYTES:
            shutil.rmtree(directory)


def _compute_checksum(directory: Path) -> bytes:
    return hash_files(*sorted(path for path in directory.iterdir() if path.name != CHECKSUM_FILE)).encode()


def _is_intact(directory: Path) -> bool:
    checksum_path = directory / CHECKSUM_FILE
    return checksum_path.is_file() and checksum_path.read_bytes() == _compute_checksum(directory)
