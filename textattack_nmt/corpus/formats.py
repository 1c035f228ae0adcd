"""Names a file's format from its suffix, and recognises structured files that are passed as plain text."""

import re
from collections.abc import Sequence

from textattack_nmt.corpus.streams import get_suffix

HEAD_LINE_COUNT = 30
SUFFIXES = {
    "tsv": (".tsv", ".tab", ".txt"),
    "csv": (".csv",),
    "xlsx": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "json": (".json", ".jsonl", ".ndjson", ".arb"),
    "xml": (".xml", ".tmx", ".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff", ".tbx"),
    "po": (".po", ".pot"),
    "sgm": (".sgm", ".sgml"),
    "yaml": (".yaml", ".yml"),
    "properties": (".properties",),
    "fluent": (".ftl",),
    "strings": (".strings",),
    "stringsdict": (".stringsdict",),
    "xcstrings": (".xcstrings",),
}
# Formats whose files have a unit for each string, with all its languages.
UNIT_FORMATS = ("xml", "tmx", "xliff", "tbx", "po")
# Formats whose files map keys to strings. A JSON or XML file may be one too.
CATALOG_FORMATS = ("android", "yaml", "properties", "fluent", "strings", "stringsdict", "xcstrings")
BINARY_FORMAT_NAMES = {"xlsx": "an xlsx workbook", "parquet": "Parquet"}

_PROLOG = r"(?:<[?!][^>]*>\s*)*"
# Matched at the start of the non-blank lines, in this order.
SIGNATURES = {
    "SGM": rf"{_PROLOG}(?:<(?:srcset|refset|tstset|mteval)[\s>]|<doc\s[^>]*docid|<seg id=.*</seg>$)",
    "TMX": rf"{_PROLOG}<tmx[\s>]",
    "XLIFF": rf"{_PROLOG}<xliff[\s>]",
    "XML": r"<\?xml\s|<!doctype\s|<(?:dataset|resources|html)[\s>]|<[a-z][^<>\n]*(?<!/)>\n<[a-z!]",
    "JSON": r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*(?:\[\s*)?"(?:\\.|[^"\\\n])*"\s*,\s*"',
    "PO": r'(?:#.*\n)*(?:msgctxt ".*\n(?:".*\n)*)?msgid "',
}
SOURCE_HEADER = re.compile(r'(?:^|[,;|\t])"? *(?:source|src)(?:[ _]text)? *"?(?:[,;|\t]|$)', re.IGNORECASE)
REFERENCE_HEADER = re.compile(
    r'(?:^|[,;|\t])"? *(?:target|tgt|reference|ref|translation|mt)(?:[ _]text)? *"?(?:[,;|\t]|$)', re.IGNORECASE
)
LANGUAGE_HEADER = re.compile(r'(?:"?[a-z]{2}(?:[-_][A-Za-z]{2,4})?"?(?:[,;|\t](?!$)|$)){2,}')


def get_format(path: str) -> str | None:
    """Return the key of ``SUFFIXES`` that ``path`` has a suffix of."""
    return next((name for name, suffixes in SUFFIXES.items() if get_suffix(path) in suffixes), None)


def get_binary_format(path: str) -> str | None:
    return BINARY_FORMAT_NAMES.get(get_format(path) or "")


def detect_structured_format(path: str, head: Sequence[str]) -> str | None:
    """Return the display name of the format that starts with the lines ``head``, or None for plain text.

    Inline tags, commas and quotes occur in plain text, so none of them is evidence on its own.
    """
    lines = [line.strip() for line in head if line.strip()]
    text = "\n".join(lines)
    for name, signature in SIGNATURES.items():
        if re.compile(signature, re.IGNORECASE | re.MULTILINE).match(text):
            return name
    if get_format(path) == "po" and text.startswith("#"):
        return "PO"
    tab_line_count = sum("\t" in line for line in lines)
    if get_suffix(path) in (".tsv", ".tab") or tab_line_count >= max(2, 0.9 * len(lines)):
        return "a TSV table"
    has_header = any(
        SOURCE_HEADER.search(line) and REFERENCE_HEADER.search(line) and ", " not in line for line in lines
    )
    if get_format(path) == "csv" or has_header or (lines and LANGUAGE_HEADER.fullmatch(lines[0])):
        return "a TSV table" if tab_line_count else "a CSV table"
    return None
