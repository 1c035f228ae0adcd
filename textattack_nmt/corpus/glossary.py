"""Glossaries: tables of source terms and their required translations."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.catalog_files import read_catalogs
from textattack_nmt.corpus.columns import NO_REFERENCE, Columns, HeaderScore
from textattack_nmt.corpus.files import read_data_file
from textattack_nmt.corpus.formats import get_format
from textattack_nmt.corpus.language_tags import LANGUAGE_TAG, is_language_label, rank_label
from textattack_nmt.corpus.lines import read_lines
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.corpus.streams import STDIN
from textattack_nmt.corpus.tables import Table

TERM_NAME, TRANSLATION_NAME = "term", "translation"
TABLE_FORMATS = ("tsv", "csv", "xlsx")
_LANGUAGE_CELLS = re.compile(r'(?:[,;|\t] ?"?[A-Za-z]{2,3}(?:[-_]\w{2,4})?"?){2}[\s,;]*$')


def read_glossary(
    path: str, src_lang: str | None, tgt_lang: str | None, encoding: str = "utf-8"
) -> list[tuple[str, str]]:
    """Return the (source term, target term) entries of a file in any ``--data`` format.

    A table needs a header only if it has more than two columns. Entries with an empty side are omitted.
    """
    if path == STDIN:
        raise InputError("the glossary must be a file, not stdin")
    config = DataConfig(encoding=encoding, format=get_format(path) or "tsv")
    columns = Columns(None, (), src_lang, tgt_lang, (TRANSLATION_NAME,))
    pairs = _read_language_rows(path, config, columns) if config.format in TABLE_FORMATS else None
    if pairs is None:
        pairs = _read_pairs(path, config, columns)
    entries = [(pair.source.strip(), term.strip()) for pair in pairs for term in pair.references]
    if not (entries := [entry for entry in entries if all(entry)]):
        raise InputError(f"the glossary {path} has no entry with both a source term and a target term")
    if all(rank_label(source, src_lang) and rank_label(target, tgt_lang) for source, target in entries):
        raise InputError(f"the glossary {path} must have the term and its translation before the two language columns")
    return entries


def _read_pairs(path: str, config: DataConfig, columns: Columns) -> list[Pair]:
    errors = []
    for candidate_columns in (columns, replace(columns, source=TERM_NAME)):
        try:
            pairs = list(read_data_file(path, config, candidate_columns))
            if any(pair.references for pair in pairs):
                return pairs
        except InputError as error:
            errors.append(error)
    if config.format in TABLE_FORMATS:
        return _read_headerless_table(path, config, columns)
    if config.format in ("json", "yaml"):
        with suppress(InputError):
            return _convert_term_map(read_catalogs(path, config.format, config.encoding)[0].texts, columns.tgt_lang)
    if errors:
        raise errors[0]
    return []


def _convert_term_map(texts: dict[str, str], tgt_lang: str | None) -> list[Pair]:
    """Each key is a term. Its value is a translation, a list of them, or an object of them by language."""
    entries = [(re.sub(r"\[\d+\]$", "", key), text) for key, text in texts.items()]
    if all("." in key and is_language_label(key.rpartition(".")[2]) for key, _ in entries):
        entries = [
            (key.rpartition(".")[0], text) for key, text in entries if rank_label(key.rpartition(".")[2], tgt_lang)
        ]
    return [Pair(term, (text,)) for term, text in entries]


def _read_language_rows(path: str, config: DataConfig, columns: Columns) -> list[Pair] | None:
    """Read DeepL's layout, whose rows are a term, its translation and their two languages. Return None for another."""
    try:
        numbered_columns = replace(columns, source="1", references=("2", "3", "4"))
        if config.format == "xlsx":
            rows = list(read_data_file(path, replace(config, header="no"), numbered_columns))
        else:  # Titles and a header may precede the first such row.
            lines = dropwhile(
                lambda line: not _LANGUAGE_CELLS.search(line), read_lines(path, config.encoding, accept_cr=True)
            )
            rows = list(Table(Spool(lines), path, str(config.format), numbered_columns, "no").read_pairs(path))
    except InputError:
        return None
    tags = {tag.strip().lower() for row in rows for tag in row.references[1:]}
    if len(rows) == 1 and columns.score_header([rows[0].source, rows[0].references[0]]) >= HeaderScore.BOTH_COLUMNS:
        return None
    if not all(LANGUAGE_TAG.fullmatch(tag) and is_language_label(tag) for tag in tags):
        return None
    return [
        Pair(row.source, row.references[:1])
        for row in rows
        if all(
            not code or rank_label(tag, code)
            for tag, code in zip(row.references[1:], (columns.src_lang, columns.tgt_lang), strict=True)
        )
    ]


def _read_headerless_table(path: str, config: DataConfig, columns: Columns) -> list[Pair]:
    def read_columns(*reference_numbers: str) -> list[Pair]:
        numbered_columns = replace(columns, source="1", references=reference_numbers)
        return list(read_data_file(path, replace(config, header="no"), numbered_columns))

    header_error = InputError(
        f"the glossary {path} must have two columns, or a header that names its source and target columns"
    )
    try:
        has_third_column = any(pair.references[0].strip() for pair in read_columns("3"))
    except InputError:
        has_third_column = False
    read_columns(NO_REFERENCE)  # Errors that concern the file, not its columns, keep their own message.
    try:
        pairs = read_columns("2")
    except InputError:
        raise header_error from None
    first_row = [pairs[0].source, *pairs[0].references]
    if has_third_column or columns.score_header(first_row) >= HeaderScore.BOTH_COLUMNS:
        raise header_error
    if columns.score_header(first_row) and all(map(is_language_label, first_row)):
        raise InputError(f"the glossary {path} is for {' and '.join(first_row)}; got --tgt-lang {columns.tgt_lang}")
    return pairs
