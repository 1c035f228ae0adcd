"""Glossaries: tables of source terms and their required translations."""

from dataclasses import replace

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import NO_REFERENCE, Columns, HeaderScore
from textattack_nmt.corpus.files import read_data_file
from textattack_nmt.corpus.formats import get_format
from textattack_nmt.corpus.language_tags import is_language_label
from textattack_nmt.corpus.streams import STDIN

TERM_NAME, TRANSLATION_NAME = "term", "translation"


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
    pairs, errors = [], []
    for candidate_columns in (columns, replace(columns, source=TERM_NAME)):
        try:
            pairs = list(read_data_file(path, config, candidate_columns))
        except InputError as error:
            errors.append(error)
        if any(pair.references for pair in pairs):
            break
    else:
        if config.format in ("tsv", "csv", "xlsx"):
            pairs = _read_headerless_table(path, config, columns)
        elif errors:
            raise errors[0]
    entries = [(pair.source.strip(), term.strip()) for pair in pairs for term in pair.references]
    if not (entries := [entry for entry in entries if all(entry)]):
        raise InputError(f"the glossary {path} has no entry with both a source term and a target term")
    return entries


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
