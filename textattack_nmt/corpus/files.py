"""Selects the reader for a file. A format's library is imported only for a file of that format."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from textattack_nmt.core.config.data import FORMATS, DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.catalog_files import read_catalogs
from textattack_nmt.corpus.catalogs import join_catalogs
from textattack_nmt.corpus.columns import Columns
from textattack_nmt.corpus.formats import CATALOG_FORMATS, UNIT_FORMATS, get_format
from textattack_nmt.corpus.frames import read_parquet
from textattack_nmt.corpus.json_files import read_json
from textattack_nmt.corpus.language_tags import select_language
from textattack_nmt.corpus.lines import MAX_LINE_LENGTH, read_lines
from textattack_nmt.corpus.po_files import read_po_units
from textattack_nmt.corpus.records import convert_items
from textattack_nmt.corpus.sgm import read_sgm
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.corpus.streams import get_suffix
from textattack_nmt.corpus.tables import Table
from textattack_nmt.corpus.units import Unit, convert_units, select_targets


def read_data_file(path: str, config: DataConfig, columns: Columns) -> Iterator[Pair]:
    match file_format := config.format or get_format(path):
        case "tsv" | "csv":
            lines = Spool(read_lines(path, config.encoding, accept_cr=True))
            return Table(lines, path, file_format, columns, config.header).read_pairs(path)
        case "json" | "jsonl":
            return read_json(path, config.encoding, columns)
        case "parquet":
            return convert_items(enumerate(read_parquet(path), 1), f"{path}, row", columns, path)
        case "xlsx":
            from textattack_nmt.corpus.workbook import read_workbook

            return read_workbook(path, config, columns)
        case _ if file_format in UNIT_FORMATS:
            return convert_units(read_units(path, file_format, config, columns), path, columns)
        case _ if file_format in CATALOG_FORMATS:
            return read_keyed_files([(path, file_format)], config.encoding, columns)
        case "sgm":
            return (Pair(text) for _, text in read_sgm(read_lines(path, config.encoding), path, MAX_LINE_LENGTH))
        case "text":
            return map(Pair, read_lines(path, config.encoding))
    raise InputError(f"cannot tell the format of {path!r} from its name; set --format to one of {', '.join(FORMATS)}")


def read_units(path: str, file_format: str | None, config: DataConfig, columns: Columns) -> Iterator[Unit]:
    if file_format == "po":
        return read_po_units(path, config.encoding, all_forms=columns.is_checked)
    from textattack_nmt.corpus.xml_files import read_xml_units

    return read_xml_units(path, config.encoding, columns.src_lang)


def get_catalog_format(path: str, config: DataConfig) -> str | None:
    """Return the format of a ``--source`` or ``--reference`` file, if it maps keys to strings."""
    file_format = config.format or get_format(path)
    if file_format == "xml" and Path(path).is_file():
        from textattack_nmt.corpus.xml_content import get_name, iterate_elements

        with suppress(InputError):  # WMT's SGM files may end in .xml.
            return "android" if get_name(next(iterate_elements(path, config.encoding, ()))) == "resources" else None
    is_json = file_format == "json" and get_suffix(path) not in (".jsonl", ".ndjson")
    return file_format if is_json or file_format in CATALOG_FORMATS else None


def read_keyed_files(files: Sequence[tuple[str, str | None]], encoding: str, columns: Columns) -> Iterator[Pair]:
    """Join the first (path, format) of ``files`` with the others, or else with its own translations."""
    catalogs = []
    for path, file_format in files:
        if file_format is None:
            raise InputError(f"{files[0][0]} maps keys to strings, so {path} must too; got another format")
        catalogs.append(read_catalogs(path, file_format, encoding))
    source, targets = catalogs[0][0], [items[0] for items in catalogs[1:]]
    if len(catalogs[0]) > 1 and not targets:
        source = catalogs[0][[*select_language([item.language for item in catalogs[0]], columns.src_lang), 0][0]]
        others = [item for item in catalogs[0] if item is not source and not columns.references]
        targets = [others[index] for index in select_targets([item.language for item in others], columns.tgt_lang)]
        if not targets and columns.is_checked:
            languages = ", ".join(item.language for item in catalogs[0])
            raise InputError(f"{source.path} has no text in {columns.tgt_lang}; its languages are {languages}")
    return join_catalogs(source, targets, columns)
