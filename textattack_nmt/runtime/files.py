"""Hashes of model files."""

import hashlib
from pathlib import Path
from typing import Any

import xxhash


def hash_files(*paths: Path) -> str:
    """Return one hash of the concatenated contents of ``paths``."""
    digest: Any = xxhash.xxh3_128()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
