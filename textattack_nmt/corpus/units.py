"""Selects the requested languages from the translation units of a TMX, XLIFF, PO or WMT file."""

from collections.abc import Iterable, Iterator

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import NO_REFERENCE, Columns
from textattack_nmt.corpus.language_tags import select_language

# The (language tag, text) variants of one segment, the original first. An empty tag means that the file names none.
Unit = list[tuple[str, str]]


def convert_units(units: Iterable[Unit], path: str, columns: Columns) -> Iterator[Pair]:
    """Yield a pair for each unit that has the source language. An untranslated unit has no reference.

    Raise ``InputError`` if no unit has the source language, or if all translations are in other languages.
    """
    if columns.source or set(columns.references) - {NO_REFERENCE}:
        raise InputError(f"{path} has languages, not columns; select them with --src-lang and --tgt-lang")
    all_tags: dict[str, None] = {}
    has_source = has_target = has_other_target = False
    for unit in filter(None, units):
        tags = [tag or (columns.tgt_lang if index else columns.src_lang) or "" for index, (tag, _) in enumerate(unit)]
        all_tags |= dict.fromkeys(tag for tag, _ in unit if tag)
        try:
            source_indices = select_language(tags, columns.src_lang) if columns.src_lang else [0]
            if not source_indices:
                continue
            source = unit.pop(source_indices[0])[1]
            del tags[source_indices[0]]
            target_indices = [] if columns.references else _select_targets(tags, columns.tgt_lang)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        has_source = True
        has_target |= bool(target_indices)
        has_other_target |= bool(unit) and not columns.references
        if source.strip():
            yield Pair(source, tuple(text for index in target_indices if (text := unit[index][1])))
    if all_tags and (not has_source or (has_other_target and not has_target)):
        missing_language = columns.tgt_lang if has_source else columns.src_lang
        raise InputError(f"{path} has no text in {missing_language}; its languages are {', '.join(all_tags)}")


def _select_targets(tags: list[str], tgt_lang: str | None) -> list[int]:
    if tgt_lang:
        return select_language(tags, tgt_lang)
    if len(set(tags)) > 1:
        raise InputError(f"there are translations into {', '.join(dict.fromkeys(tags))}; select one with --tgt-lang")
    return list(range(len(tags)))
