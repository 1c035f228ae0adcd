"""gettext catalogs, streamed. Babel's reader refuses headers that msgfmt takes, and knows no octal escapes."""

import codecs
import gettext
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import UnitMetadata
from textattack_nmt.corpus.lines import read_raw_lines, validate_lines
from textattack_nmt.corpus.streams import decode_file, open_seekable
from textattack_nmt.corpus.units import Unit
from textattack_nmt.text.messages.plurals import group_counts, is_count_optional

HEAD_SIZE = 65_536
# The counts whose forms are the references of msgid and msgid_plural. Some languages have special forms for 2 to 4.
SINGULAR_COUNT, PLURAL_COUNT = 1, 5
SCRIPT_MODIFIERS = {"latin": "Latn", "cyrillic": "Cyrl"}
_TOKEN = re.compile(
    r'\s*+(?:(msg(?:ctxt|id_plural|id|str(?:\s*\[\s*\d{1,2}\s*\])?)|domain)|"((?:[^"\\]++|\\.)*+)"|(#.*))'
)
_ESCAPE = re.compile(r"((?:\\[0-3]?[0-7]{1,2}|\\x[0-9A-Fa-f]{2})++)|\\(.)")
_ESCAPED_CHARACTERS = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))


@dataclass
class Entry:
    """``fields`` maps each keyword, such as ``msgstr[1]``, to the strings that follow it."""

    fields: dict[str, list[str]] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    def get_text(self, keyword: str) -> str:
        return "".join(self.fields.get(keyword, ()))

    @property
    def has_translation(self) -> bool:
        return "msgstr" in self.fields or "msgstr[0]" in self.fields


class Header:
    """The languages and the plural forms. ``form_counts`` has the sample integers of each form."""

    def __init__(self, text: str = "") -> None:
        fields = {name.strip().lower(): value.strip() for name, value in re.findall(r"^(.+?):(.*)", text, re.MULTILINE)}
        self.source_tag, self.target_tag = (
            _parse_locale(fields.get(key, "")) for key in ("x-source-language", "language")
        )
        self.form_counts, self.form_count = group_counts(lambda count: int(count != 1)), None
        match = re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", fields.get("plural-forms", ""))
        with suppress(ArithmeticError, ValueError):  # A template has "plural=EXPRESSION".
            if match:
                self.form_counts, self.form_count = group_counts(gettext.c2py(match[2].strip())), int(match[1])

    def get_form_index(self, count: int) -> int:
        return next(index for index, counts in self.form_counts.items() if count in counts)


def read_po_units(path: str, encoding: str, *, all_forms: bool = False) -> Iterator[Unit]:
    """Yield each message that is not obsolete. A plural gives its two sources, or with ``all_forms`` each form."""
    header = Header()
    for entry in read_entries(path, encoding):
        source, context = entry.get_text("msgid"), entry.get_text("msgctxt")
        if not source and not context:
            header = Header(entry.get_text("msgstr"))
            continue
        formats = [flag.removesuffix("-format") for flag in entry.flags if flag.endswith("-format")]
        message_format = min(formats, key=lambda name: name.startswith("no-"), default=None)
        if "msgid_plural" in entry.fields:
            rows = _select_forms(entry, header, message_format, all_forms)
        else:
            rows = [("", source, UnitMetadata(message_format))]
        is_translated = all_forms and "fuzzy" not in entry.flags and bool(entry.get_text("msgstr[0]"))
        for suffix, text, metadata in rows:
            variants = [(header.source_tag, text), (header.target_tag, entry.get_text(f"msgstr{suffix}"))]
            yield Unit(variants, (context or source) + suffix, metadata, "fuzzy" in entry.flags, is_translated)


def _select_forms(
    entry: Entry, header: Header, message_format: str | None, all_forms: bool
) -> list[tuple[str, str, UnitMetadata]]:
    """Return the subscript of ``msgstr``, the source and the metadata of each row of a plural."""
    singular, plural = entry.get_text("msgid"), entry.get_text("msgid_plural")
    forms = [(header.get_form_index(SINGULAR_COUNT), True), (header.get_form_index(PLURAL_COUNT), False)]
    if all_forms:
        # Russian's first form also stands for 21, so it cannot translate a singular that omits the number.
        has_number = all(singular.count(sign) == plural.count(sign) for sign in "%{")
        counts = header.form_counts[singular_index := forms[0][0]]
        is_singular = len(header.form_counts) > 1 and (has_number or is_count_optional(counts))
        form_count = max(sum(keyword.startswith("msgstr[") for keyword in entry.fields), header.form_count or 0)
        forms = [(index, is_singular and index == singular_index) for index in range(form_count)]
    return [
        (
            f"[{index}]",
            singular if is_singular else plural,
            UnitMetadata(
                message_format,
                other_source=plural if is_singular else singular,
                is_count_optional=is_count_optional(header.form_counts.get(index, [0])),
                is_surplus_form=index >= (header.form_count or index + 1),
            ),
        )
        for index, is_singular in forms
    ]


def _parse_locale(name: str) -> str:
    """Convert a POSIX locale such as ``sr_RS.UTF-8@latin`` to a language tag, or to "" if it is none."""
    if not (match := re.fullmatch(r"([A-Za-z]{2,3})((?:[-_]\w{2,4}){0,2})(?:\.[\w-]+)?(?:@(\w+))?", name)):
        return ""
    script = SCRIPT_MODIFIERS.get(match[3])
    return f"{match[1]}_{script}{match[2]}" if script else match[1] + match[2]


def read_entries(path: str, encoding: str) -> Iterator[Entry]:
    """Any ``encoding`` but UTF-8 overrides the charset that the header declares."""
    with open_seekable(path) as binary_file:
        match = re.search(rb'Content-Type:[^"]*charset=\s*([\w-]+)', head := binary_file.read(HEAD_SIZE), re.IGNORECASE)
        if match and encoding == "utf-8" and not head.startswith(codecs.BOM_UTF8):
            with suppress(LookupError):  # A template has "charset=CHARSET".
                encoding = codecs.lookup(match[1].decode()).name.replace("ascii", "utf-8")
        binary_file.seek(0)
        with decode_file(binary_file, path, encoding) as file:
            yield from _parse_entries(validate_lines(read_raw_lines(file), path, encoding), path, encoding)


def _parse_entries(lines: Iterable[str], path: str, encoding: str) -> Iterator[Entry]:
    entry, line_number = Entry(), 0
    strings: list[str] | None = None

    def create_error(problem: str) -> InputError:
        return InputError(f"{path} is not a valid PO file: line {line_number} {problem}")

    for line_number, line in enumerate(map(str.rstrip, lines), 1):  # noqa: B007
        position = 0
        while position < len(line):
            if not (token := _TOKEN.match(line, position)):
                raise create_error("is not a comment or a quoted string")
            position, (keyword, string, comment) = token.end(), token.groups()
            if string is not None:
                if strings is None:
                    raise create_error("has a string without a keyword")
                strings.append(string)
                continue
            if entry.has_translation and not (keyword or "").startswith("msgstr"):
                yield _unescape_entry(entry, encoding)
                entry, strings = Entry(), None
            if comment and comment.startswith(("#,", "#=")):
                entry.flags += re.split(r"[,\s]+", comment[2:])
            elif comment and comment.startswith("#~"):
                entry.flags.clear()  # They belong to the obsolete entry.
            elif keyword == "domain":
                strings = []
            elif keyword:
                keyword = "".join(keyword.split())
                if keyword in entry.fields or (keyword.startswith("msgstr") and "msgid" not in entry.fields):
                    raise create_error(f"has {keyword} where an entry needs one msgid and then its msgstr")
                strings = entry.fields[keyword] = []
    if entry.has_translation:
        yield _unescape_entry(entry, encoding)
    elif entry.fields:
        raise create_error("ends the file before the entry's msgstr")


def _unescape_entry(entry: Entry, encoding: str) -> Entry:
    def unescape(match: re.Match[str]) -> str:
        if match[2]:
            return _ESCAPED_CHARACTERS.get(match[2], match[0])
        return match[1].encode().decode("unicode_escape").encode("latin-1").decode(encoding, "replace")

    for strings in entry.fields.values():
        strings[:] = [_ESCAPE.sub(unescape, "".join(strings))]
    return entry
