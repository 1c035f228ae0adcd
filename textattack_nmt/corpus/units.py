"""Selects the requested languages from the translation units of a localisation file or a WMT test set."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, UnitMetadata
from textattack_nmt.corpus.columns import NO_REFERENCE, Columns
from textattack_nmt.corpus.language_tags import select_language


class Unit(NamedTuple):
    """One segment. ``variants`` are its (language tag, text), the original first; the tag is empty if unknown.

    The translation of an ``is_draft`` unit, such as a fuzzy one, is checked but is no reference.
    ``part`` names the unit's original document, from the second one of a file on.
    """

    variants: list[tuple[str, str]]
    id: str | None = None
    metadata: UnitMetadata = UnitMetadata()
    is_draft: bool = False
    is_translated: bool = False  # True if an empty translation is a fault, as one of several plural forms is.
    part: str = ""
    target_tag: str = ""  # The language that the file asks for, even if the unit has no translation yet.


def convert_units(units: Iterable[Unit], path: str, columns: Columns) -> Iterator[Pair]:
    """Yield a pair for each unit that has the source language. An untranslated unit has no reference.

    Raise ``InputError`` if no unit has the source language, or if all translations are in other languages.
    """
    if columns.source or set(columns.references) - {NO_REFERENCE}:
        raise InputError(f"{path} has languages, not columns; select them with --src-lang and --tgt-lang")
    all_tags: dict[str, None] = {}
    has_source = has_target = has_other_target = False
    for unit in units:
        if not (variants := list(unit.variants)):
            continue
        tags = [tag or (columns.tgt_lang if i else columns.src_lang) or "" for i, (tag, _) in enumerate(variants)]
        all_tags |= dict.fromkeys(tag for tag, _ in variants if tag)
        try:
            source_indices = select_language(tags, columns.src_lang) if columns.src_lang else [0]
            if not source_indices:
                continue
            source = variants.pop(source_indices[0])[1]
            del tags[source_indices[0]]
            target_indices = [] if columns.references else select_targets(tags, columns.tgt_lang)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        has_source = True
        has_target |= bool(target_indices)
        has_other_target |= bool(variants) and not columns.references
        if source.strip():
            yield _create_pair(unit, source, [variants[index][1] for index in target_indices], path, columns)
    if all_tags and (not has_source or (has_other_target and not has_target)):
        missing_language = columns.tgt_lang if has_source else columns.src_lang
        raise InputError(f"{path} has no text in {missing_language}; its languages are {', '.join(all_tags)}")


def select_targets(tags: list[str], tgt_lang: str | None) -> list[int]:
    if tgt_lang:
        return select_language(tags, tgt_lang)
    if len(set(tags)) > 1:
        raise InputError(f"there are translations into {', '.join(dict.fromkeys(tags))}; select one with --tgt-lang")
    return list(range(len(tags)))


def _create_pair(unit: Unit, source: str, targets: list[str], path: str, columns: Columns) -> Pair:
    # Tools fill a new target with a copy of its source.
    references = tuple(
        text for text in targets if text and not (unit.is_draft and (text == source or not columns.is_checked))
    )
    is_untranslated = not references and not unit.is_translated
    metadata = replace(unit.metadata, is_untranslated=True) if is_untranslated else unit.metadata
    return Pair(source, references, unit.id, f"{path}#{unit.part}" if unit.part else path, metadata)
