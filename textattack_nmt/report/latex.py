"""A table as LaTeX, in which every cell is plain text."""

from collections.abc import Sequence

from textattack_nmt.core.records import escape_control_characters
from textattack_nmt.report.tables import Table

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After a row's end, [ and * would be read as its arguments. Two hyphens would become a dash.
        **{character: f"{{{character}}}" for character in "[*"},
        "-": "-{}",
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def format_latex_table(table: Table) -> str:
    """Return a ``tabular`` for the booktabs package, after the table's note as comments."""

    def format_row(cells: Sequence[str]) -> str:
        texts = (escape_control_characters(" ".join(cell.split())) for cell in cells)
        return " & ".join(text.translate(_ESCAPES) for text in texts) + r" \\"

    lines = [
        *(f"% {escape_control_characters(line)}" for line in table.note.replace("^^", "^ ^ ").splitlines()),
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", format_row(table.header), r"\midrule", *map(format_row, table.rows), r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
