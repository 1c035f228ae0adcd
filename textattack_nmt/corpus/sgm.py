"""WMT's SGM test sets, which are not well-formed XML: attributes may be unquoted, and text may hold ``&`` or ``<``."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from html.parser import HTMLParser

from textattack_nmt.core.errors import InputError

# The document and segment id, if the format has them, and the text.
Segment = tuple[str | None, str]
# With its semicolon only: HTML would also read "&copy" in a URL as a character.
REFERENCE = re.compile(r"&#?\w+;")


class SgmParser(HTMLParser):
    # Markup inside a segment is text.
    CDATA_CONTENT_ELEMENTS = ("seg",)  # type: ignore[misc]

    def __init__(self, path: str) -> None:
        super().__init__(convert_charrefs=False)
        self.path = path
        self.segments: list[Segment] = []
        self.open_segment_id: str | None = None
        self._document_id: str | None = None
        self._fragments: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "doc":
            self._document_id = dict(attrs).get("docid")
        elif tag == "seg":
            self.open_segment_id = f"segment {dict(attrs).get('id')} of document {self._document_id}"

    def handle_data(self, data: str) -> None:
        if self.open_segment_id:
            self._fragments.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "seg" and self.open_segment_id:
            text = "".join(self._fragments)
            if "<seg " in text.lower():
                self.check_segment_closed()  # This end tag is a later segment's.
            self.segments.append((self.open_segment_id, REFERENCE.sub(lambda match: unescape(match[0]), text.strip())))
            self.open_segment_id, self._fragments = None, []

    def check_segment_closed(self) -> None:
        if self.open_segment_id:
            raise InputError(f"{self.path}: {self.open_segment_id} has no </seg>")


def read_sgm(lines: Iterable[str], path: str, max_segment_length: int) -> Iterator[Segment]:
    parser, pending_length = SgmParser(path), 0
    for line in lines:
        parser.feed(line + "\n")
        pending_length = 0 if parser.segments else pending_length + len(line)
        if pending_length > max_segment_length:
            raise InputError(f"{path}: no </seg> within the limit of {max_segment_length:,} characters")
        yield from parser.segments
        parser.segments.clear()
    parser.close()
    yield from parser.segments
    parser.check_segment_closed()
