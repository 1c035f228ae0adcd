"""Hashes of model files and settings."""

import hashlib
import json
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


def hash_json(value: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True, default=str).encode())
