"""Selects the reader for ``--data``. A format's library is imported only for a file of that format."""

from collections.abc import Iterator

from textattack_nmt.core.config.data import FORMATS, DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import Columns
from textattack_nmt.corpus.formats import get_format
from textattack_nmt.corpus.frames import read_parquet
from textattack_nmt.corpus.json_files import read_json
from textattack_nmt.corpus.lines import MAX_LINE_LENGTH, read_lines
from textattack_nmt.corpus.records import convert_items
from textattack_nmt.corpus.sgm import read_sgm
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.corpus.tables import Table
from textattack_nmt.corpus.units import convert_units


def read_data_file(path: str, config: DataConfig, columns: Columns) -> Iterator[Pair]:
    match file_format := config.format or get_format(path):
        case "tsv" | "csv":
            lines = Spool(read_lines(path, config.encoding, accept_cr=True))
            return Table(lines, path, file_format, columns, config.header).read_pairs()
        case "json" | "jsonl":
            return read_json(path, config.encoding, columns)
        case "parquet":
            return convert_items(enumerate(read_parquet(path), 1), f"{path}, row", columns)
        case "xlsx":
            from textattack_nmt.corpus.workbook import read_workbook

            return read_workbook(path, config, columns)
        case "xml" | "tmx" | "xliff":
            from textattack_nmt.corpus.xml_files import read_xml_units

            return convert_units(read_xml_units(path, config.encoding, columns.src_lang), path, columns)
        case "po":
            from textattack_nmt.corpus.po_files import read_po_units

            return convert_units(read_po_units(path, config.encoding), path, columns)
        case "sgm":
            return (Pair(text) for _, text in read_sgm(read_lines(path, config.encoding), path, MAX_LINE_LENGTH))
        case "text":
            return map(Pair, read_lines(path, config.encoding))
    raise InputError(f"cannot tell the format of {path!r} from its name; set --format to one of {', '.join(FORMATS)}")
