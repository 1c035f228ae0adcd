"""Reads a user's misspelling list and raw and corrected pairs."""

from pathlib import Path

from textattack_nmt.core.errors import InputError
from textattack_nmt.text.noise.word_lists import normalize_key


def read_misspellings(path: str) -> dict[str, list[str]]:
    """Map each word to its misspellings. The separator is a tab, or whitespace on a line without tabs."""
    misspellings: dict[str, list[str]] = {}
    for line_number, line in enumerate(_read_lines(path), 1):
        fields = [field.strip() for field in line.split("\t" if "\t" in line else None) if field.strip()]
        if not fields or line.startswith("#"):
            continue
        if len(fields) == 1:
            raise InputError(f"line {line_number} of {path} has 1 field; expected a word and its misspellings")
        misspellings.setdefault(normalize_key(fields[0]), []).extend(fields[1:])
    if not misspellings:
        raise InputError(f"{path} contains no misspellings")
    return misspellings


def read_noise_pairs(raw_path: str, corrected_path: str) -> list[tuple[str, str]]:
    """Return the ``(raw, corrected)`` pairs of two line-aligned files."""
    raw_lines, corrected_lines = _read_lines(raw_path), _read_lines(corrected_path)
    if len(raw_lines) != len(corrected_lines):
        raise InputError(f"{raw_path} has {len(raw_lines)} lines, but {corrected_path} has {len(corrected_lines)}")
    return list(zip(raw_lines, corrected_lines, strict=True))


def _read_lines(path: str) -> list[str]:
    try:
        return Path(path).read_text("utf-8-sig").removesuffix("\n").split("\n")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8: invalid byte at offset {error.start}") from None
