"""``findings.xlsx``, in which a reviewer decides on each finding, and the file of accepted findings."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Span
from textattack_nmt.core.summaries import Finding
from textattack_nmt.corpus.columns import Columns
from textattack_nmt.corpus.files import read_data_file
from textattack_nmt.report.audit_text import reveal_characters
from textattack_nmt.report.findings import ID_LENGTH, get_input_spans
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.storage.files import open_atomic

WORKBOOK = "findings.xlsx"
# Holds the hash of the workbook as it was written, which shows whether a reviewer has saved it since.
HASH_FILE = ".findings.hash"
COLUMN_WIDTHS = {
    "id": 15, "decision": 11, "file": 16, "unit_id": 18, "row": 7, "language": 10, "test": 14, "type": 14, "input": 50,
    "translation": 50, "explanation": 50, "unedited_input": 40, "unedited_translation": 40, "comment": 30,
}  # fmt: skip
# Excel's limits are 32,767 characters in a cell and about a million rows.
MAX_CELL_LENGTH, MAX_FINDING_COUNT = 3000, 100_000
ACCEPTING, REJECTING = ("accept", "accepted", "ok", "yes"), ("", "fix", "reject", "rejected", "no")
_ID = re.compile(rf"[0-9a-f]{{{ID_LENGTH}}}")


def write_workbook(output_directory: Path, findings: Iterable[tuple[str, Finding]]) -> None:
    """Write one row for each target language and finding. A workbook that a reviewer has saved is renamed first."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook, path, hash_path = Workbook(write_only=True), output_directory / WORKBOOK, output_directory / HASH_FILE
    sheet = workbook.create_sheet("Findings")
    for index, width in enumerate(COLUMN_WIDTHS.values(), 1):
        sheet.column_dimensions[get_column_letter(index)].width = width
    sheet.freeze_panes, sheet.auto_filter.ref = "C2", f"A1:{get_column_letter(len(COLUMN_WIDTHS))}1"
    choices = DataValidation("list", formula1='"accept,fix"', allow_blank=True, sqref=f"B2:B{MAX_FINDING_COUNT + 1}")
    sheet.data_validations.append(choices)
    sheet.append(list(COLUMN_WIDTHS))
    for language, finding in islice(findings, MAX_FINDING_COUNT):
        sheet.append(list(_create_cells(sheet, language, finding)))
    if path.exists() and not (hash_path.exists() and hash_path.read_text() == hash_files(path)):
        path.replace(path.with_name(f"findings-reviewed-{hash_files(path)[:8]}.xlsx"))
    with open_atomic(path, encoding=None) as file:
        workbook.save(file)
    hash_path.write_text(hash_files(path))


def _create_cells(sheet: Any, language: str, finding: Finding) -> Iterator[Any]:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment

    errors, is_edited = finding["errors"], bool(finding["edits"])
    values = {key: finding.get(key) for key in COLUMN_WIDTHS} | {
        "decision": "accept" if finding["accepted"] else None,
        "language": language,
        "type": ", ".join(error["type"] for error in errors),
        "explanation": "\n".join(error["message"] for error in errors),
        "unedited_input": finding["source"] if is_edited else None,
        "unedited_translation": finding["clean_translation"] if is_edited else None,
    }
    spans = {"input": [*chain(*get_input_spans(finding))], "translation": [error["target_span"] for error in errors]}
    alignment = Alignment(vertical="top", wrap_text=True)
    for key, value in values.items():
        if not isinstance(value, str):
            yield value
            continue
        cell = WriteOnlyCell(sheet, _mark_spans(value, spans.get(key, ())))
        cell.data_type, cell.number_format, cell.alignment = "s", "@", alignment  # Never a formula or a number.
        yield cell


def _mark_spans(text: str, spans: Iterable[Span | None]) -> Any:
    from openpyxl.cell.rich_text import CellRichText, TextBlock
    from openpyxl.cell.text import InlineFont

    text = text if len(text) <= MAX_CELL_LENGTH else text[:MAX_CELL_LENGTH] + "…"
    if not (marked := {index for span in spans if span for index in range(*span)}):
        return _escape_text(text)
    font = InlineFont(b=True, u="single", color="FFA8231B")
    runs = groupby(enumerate(text), lambda item: item[0] in marked)
    texts = ((is_marked, _escape_text("".join(character for _, character in run))) for is_marked, run in runs)
    return CellRichText([TextBlock(font if is_marked else InlineFont(), run) for is_marked, run in texts])


def _escape_text(text: str) -> str:
    """Reveal what XML cannot hold or a reader cannot see, and keep Excel from decoding ``_x0041_`` as a letter."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", "\n".join(map(reveal_characters, text.split("\n"))))


def read_accepted_ids(path: str | None) -> frozenset[str]:
    """Read a reviewed table, or a text file with an id at the start of each line and comments after it or ``#``."""
    if path is None:
        return frozenset()
    try:
        if Path(path).suffix.lower() in (".xlsx", ".csv", ".tsv"):
            return _read_decisions(path)
        lines = Path(path).read_text("utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"cannot read --accepted {path}: {error.strerror}") from None
    rows = ((number, line.partition("#")[0].split()) for number, line in enumerate(lines, 1))
    return frozenset(_parse_id(words[0], f"{path}, line {number}") for number, words in rows if words)


def _read_decisions(path: str) -> frozenset[str]:
    """An id that is accepted in one row and rejected in another is not accepted."""
    accepted_ids, rejected_ids = set[str](), set[str]()
    for pair in read_data_file(path, DataConfig(), Columns("id", ("decision",), None, None)):
        decision = "".join(pair.references).strip().casefold()
        if decision not in (*ACCEPTING, *REJECTING):
            raise InputError(f"{path}: the decision on {pair.source} must be accept, fix or empty; got {decision!r}")
        if decision:
            (accepted_ids if decision in ACCEPTING else rejected_ids).add(_parse_id(pair.source, f"{path}, column id"))
    return frozenset(accepted_ids - rejected_ids)


def _parse_id(text: str, location: str) -> str:
    if not _ID.fullmatch(finding_id := text.strip().lower()):
        raise InputError(f"{location}: expected a finding id of {ID_LENGTH} hexadecimal digits; got {text[:20]!r}")
    return finding_id
