"""HTML and XLIFF tags, and inline Markdown."""

import re
from collections import Counter
from functools import cache, lru_cache
from html.parser import HTMLParser
from typing import Any, NamedTuple

# Their values are text, which is meant to be translated.
TEXT_ATTRIBUTES = frozenset("alt title placeholder label summary aria-label aria-description".split())
# An id identifies these. Their other attributes describe the original code, and tools omit them in a target.
XLIFF_CODES = frozenset("g x bx ex ph pc sc ec it bpt ept".split())
VOID_ELEMENTS = frozenset("br hr img wbr".split())
# These are markup even without an end tag or attributes. Any other such tag may be a metavariable, as <file> is.
KNOWN_TAGS = VOID_ELEMENTS | frozenset("b i u p li ul ol em strong span div td tr sep mask unk pad eos".split())

UNTRANSLATABLE_START, UNTRANSLATABLE_END = '<mrk translate="no">', "</mrk>"

_LABEL = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,100}+\](?:\([^()\s]{0,300}+\))?){0,300}+"
_DESTINATION = r"""\((?:[^()\s]|\([^()\s]{0,100}+\)){1,2000}+(?: "[^"\n]{0,200}+")?\)"""
# The delimiters of a link or an image, around its label.
LINK_PATTERN = rf"!?\[(?={_LABEL}\]{_DESTINATION})|\]{_DESTINATION}"
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*_~\\/.%$-])(\*{1,3}+|_{1,2}+|~~)(?=[\w\0\[($€£“„«\"「])"
    r"[^\n]{1,300}?(?<![\s*_~\\/(%])(\1)(?![A-Za-z0-9*_~])"
)
_MARKDOWN_NAMES = {"strong_open": "**", "em_open": "*", "s_open": "~~"}


class Tag(NamedTuple):
    """Equal tags are interchangeable: the order and quoting of ``attributes`` do not count."""

    name: str
    is_end: bool = False
    is_empty: bool = False
    attributes: tuple[tuple[str, str], ...] = ()


class _TagParser(HTMLParser):
    attributes: tuple[tuple[str, str | None], ...] = ()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.attributes = tuple(attrs)


@lru_cache(4096)
def parse_tag(text: str) -> Tag | None:
    """Parse a start, end or empty-element tag. Return None for other markup, such as a comment."""
    if not (match := re.match(r"[<\[](/?)([\w:.-]+)", text)):
        return None
    name, parser = match[2].lower(), _TagParser()
    parser.feed(f"<a{text[match.end() : -1].replace('=', ' value=', text[0] == '[')}>")
    attributes = {
        key: "" if key in TEXT_ATTRIBUTES else "".join((value or "").split()) for key, value in parser.attributes
    }
    if name in XLIFF_CODES and "id" in attributes:
        attributes = {"id": attributes["id"]}
    return Tag(name, bool(match[1]), text.endswith("/>") or name in VOID_ELEMENTS, tuple(sorted(attributes.items())))


def mark_untranslatable(text: str) -> str:
    """Wrap ``text`` in a mark that protects it. A translation must keep ``text``, and may drop the mark."""
    return f"{UNTRANSLATABLE_START}{text}{UNTRANSLATABLE_END}"


def find_emphasis_delimiters(text: str, offset: int = 0) -> list[tuple[int, int]]:
    """Return the spans of the paired ``*``, ``_`` and ``~~`` runs at word boundaries, shifted by ``offset``."""
    spans = []
    for match in _EMPHASIS.finditer(text):
        spans += [(offset + match.start(group), offset + match.end(group)) for group in (1, 2)]
        spans += find_emphasis_delimiters(text[match.end(1) : match.start(2)], offset + match.end(1))
    return spans


def count_markdown_elements(text: str) -> Counter[str]:
    """Count the links, images and emphases that CommonMark finds, as ``](URL)``, ``![](URL)`` and their delimiters."""
    elements: Counter[str] = Counter()
    for token in _load_markdown_parser().parseInline(text)[0].children or ():
        if token.type == "link_open" and token.markup != "autolink":
            elements[f"]({token.attrs['href']})"] += 1
        elif token.type == "image":
            elements[f"![]({token.attrs['src']})"] += 1
        elif token.type in _MARKDOWN_NAMES:
            elements[_MARKDOWN_NAMES[token.type]] += 1
    return elements


@cache
def _load_markdown_parser() -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser
