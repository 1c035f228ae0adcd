"""gettext catalogs."""

import gettext
import re
from collections.abc import Iterator

from babel.messages.pofile import PoFileError, read_po

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.corpus.lines import read_lines
from textattack_nmt.corpus.units import Unit

# The counts whose forms translate msgid and msgid_plural. Some languages have special forms for 2 to 4.
SINGULAR_COUNT, PLURAL_COUNT = 1, 5
VALID_LINE = re.compile(r'|#.*|(?:msg(?:id|id_plural|ctxt|str|str\[\d+\]) +)?"(?:\\.|[^"\\])*+"')


def read_po_units(path: str, encoding: str) -> Iterator[Unit]:
    """Yield each message, and its plural. Obsolete entries are omitted, and a fuzzy one counts as untranslated."""
    lines = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        # Babel would drop the last character of an unterminated string, and rejects an obsolete previous msgid.
        if not VALID_LINE.fullmatch(line.strip()):
            raise InputError(f"{path} is not a valid PO file: line {line_number} is not a comment or a quoted string")
        lines.append("" if line.startswith("#~|") else line)
    try:
        catalog = read_po(lines, ignore_obsolete=True, abort_invalid=True)
        get_form_index = gettext.c2py(catalog.plural_expr)
        form_indices = [get_form_index(count) for count in (SINGULAR_COUNT, PLURAL_COUNT)]
    except (PoFileError, ArithmeticError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not a valid PO file: {summarize_error(error)}") from error
    target_tag = (catalog.locale_identifier or "").partition("@")[0]
    for message in catalog:
        if isinstance(message.id, str):
            rows = [(message.id, str(message.string or ""))] if message.id else []
        else:
            forms = dict(enumerate(message.string or ()))
            rows = [(source, forms.get(index, "")) for source, index in zip(message.id, form_indices, strict=False)]
        for source, target in rows:
            yield [("", source), (target_tag, "" if message.fuzzy else target)]
