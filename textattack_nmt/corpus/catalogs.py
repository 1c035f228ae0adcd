"""Catalogs, which map keys to the strings of one language, and the join of a source catalog with its translations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, UnitMetadata
from textattack_nmt.corpus.columns import Columns
from textattack_nmt.corpus.language_tags import LANGUAGE_TAG, is_language_label, rank_label
from textattack_nmt.corpus.streams import check_depth
from textattack_nmt.corpus.units import Unit, convert_units
from textattack_nmt.text.messages.plurals import CATEGORIES, get_plural_categories, is_count_optional

# Each key repeats the keys above it, so the memory grows with the product of these two.
MAX_PREFIX_LENGTH, MAX_STRING_COUNT = 500, 500_000
# Browser extensions and FormatJS wrap each string in an object with its description.
TEXT_FIELDS = ("message", "defaultMessage")
WRAPPER_FIELDS = {*TEXT_FIELDS, "description", "placeholders", "id"}
# go-i18n lists its strings.
LIST_FIELDS = {"id", "translation"}
# files[one] in Android and Apple files, files.one in Rails, and files_one in i18next.
_PLURAL_KEY = re.compile(rf"(.*[._\[])({'|'.join(CATEGORIES)})(\]?)", re.DOTALL)


@dataclass
class Catalog:
    """``language`` is empty if the file declares none. The texts of ``draft_keys`` are no references."""

    path: str
    texts: dict[str, str]
    language: str = ""
    draft_keys: set[str] = field(default_factory=set)


def create_catalog(document: Any, path: str) -> Catalog:
    """Flatten a JSON or YAML object. An ARB file names its language in ``@@locale``, and Rails in its only key."""
    if isinstance(document, list) and all(isinstance(item, dict) and item.keys() >= LIST_FIELDS for item in document):
        document = {str(item["id"]): item["translation"] for item in document}
    if not isinstance(document, Mapping):
        raise InputError(f"{path} does not map keys to strings; read a list of sentences or records with --data")
    language, key = document.get("@@locale"), str(next(iter(document), ""))
    if (
        len(document) == 1
        and isinstance(document[key], Mapping)
        and LANGUAGE_TAG.fullmatch(key)
        and is_language_label(key)
    ):
        language, document = key, document[key]
    return Catalog(path, flatten_texts(document, path), language if isinstance(language, str) else "")


def flatten_texts(document: Any, path: str) -> dict[str, str]:
    """Return each string of ``document`` under a key such as ``menu.items[0]``."""
    items = _iterate_texts(document, "", path, 0)
    texts = dict(islice(items, MAX_STRING_COUNT))
    if next(items, None):
        raise InputError(f"{path} has more than the limit of {MAX_STRING_COUNT:,} strings")
    return texts


def _iterate_texts(value: Any, key: str, path: str, depth: int) -> Iterator[tuple[str, str]]:
    check_depth(depth, path)
    if isinstance(value, Mapping) and key and value.keys() <= WRAPPER_FIELDS:
        value = next((value[name] for name in TEXT_FIELDS if isinstance(value.get(name), str)), value)
    if isinstance(value, str):
        yield key, value
    elif len(key) > MAX_PREFIX_LENGTH:
        raise InputError(
            f"{path}: the key {key[:40]!r}... is longer than the limit of {MAX_PREFIX_LENGTH:,} characters"
        )
    elif isinstance(value, Mapping):
        for name, item in value.items():
            if not (name.startswith(("@@", "$schema")) or (name.startswith("@") and isinstance(item, Mapping))):
                yield from _iterate_texts(item, f"{key}.{name}" if key else name, path, depth + 1)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _iterate_texts(item, f"{key}[{index}]", path, depth + 1)


def join_catalogs(source: Catalog, targets: Sequence[Catalog], columns: Columns) -> Iterator[Pair]:
    """Yield a pair for each key of ``source``, and for each plural form that the target language has."""
    for catalog, language in [(source, columns.src_lang), *((target, columns.tgt_lang) for target in targets)]:
        if catalog.language and language and not rank_label(catalog.language, language):
            raise InputError(f"{catalog.path} has no text in {language}; its language is {catalog.language}")
        if catalog.texts and not any(
            _get_base_key(key) in source.texts or key in source.texts for key in catalog.texts
        ):
            raise InputError(
                f"{source.path} and {catalog.path} have no key in common; "
                f"their first keys are {next(iter(source.texts), '')!r} and {next(iter(catalog.texts))!r}"
            )
    units = (
        Unit(
            [("", text), *(("", target.texts.get(key, "")) for target in targets)],
            key,
            metadata,
            any(key in target.draft_keys for target in targets),
        )
        for key, text, metadata in _list_sources(source, targets, columns.tgt_lang)
    )
    # A finding of check is fixed in the translation's file.
    return convert_units(units, targets[0].path if targets and columns.is_checked else source.path, columns)


def _get_base_key(key: str) -> str:
    return match[1][:-1] if (match := _PLURAL_KEY.fullmatch(key)) else key


def _list_sources(
    source: Catalog, targets: Sequence[Catalog], tgt_lang: str | None
) -> Iterator[tuple[str, str, UnitMetadata]]:
    target_keys = {key for target in targets for key in target.texts}
    for key, text in source.texts.items():
        match = _PLURAL_KEY.fullmatch(key)
        prefix, suffix = (match[1], match[3]) if match else (f"{key}[", "]")
        keys = {category: f"{prefix}{category}{suffix}" for category in CATEGORIES}
        forms = {category: source.texts[name] for category, name in keys.items() if name in source.texts}
        if not match and keys["other"] in target_keys:  # Only the translation varies by number.
            forms = {"other": text}
        elif not (match and "other" in forms and (suffix or len(forms) > 1)):
            yield key, text, UnitMetadata()
            continue
        elif key != keys["other"]:
            continue
        elif prefix[:-1] in target_keys and key not in target_keys:  # Only the source varies by number.
            yield prefix[:-1], text, UnitMetadata()
            continue
        counts = get_plural_categories(tgt_lang, "selectordinal" if "_ordinal_" in key else "plural")
        for category, name in keys.items():
            if name in target_keys or (counts.get(category) if targets else category in forms):
                is_optional = category != "other" and is_count_optional(counts.get(category, [0]))
                metadata = UnitMetadata(other_source=forms["other"], is_count_optional=is_optional)
                yield name, forms.get(category, forms["other"]), metadata
