"""Takes tags out of a text, and puts them back, well nested, around the words that translate their content."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from textattack_nmt.core.records import Span
from textattack_nmt.guard.alignment import WordAligner, WordAlignment, find_best_range
from textattack_nmt.guard.base import Rewrite, join_segments, split_at_spans
from textattack_nmt.guard.markup import BARE_AMPERSAND, Element, find_elements, is_block_tag

_MARKUP_CHARACTER = re.compile(f"<|{BARE_AMPERSAND.pattern}")
_ESCAPES = {"<": "&lt;", "&": "&amp;"}
# The score of a word that another element has, which no sum of alignment scores outweighs.
TAKEN_SCORE = -1e6
SIBLING_SEPARATOR = " / "


@dataclass
class Node:
    """An element whose content is ``text[start:end]`` in the text without tags."""

    opening_tag: str
    closing_tag: str
    start: int
    # True if the separator before the content is not in the source.
    follows_sibling: bool = False
    end: int = 0
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class TagStep:
    """Block tags, such as ``<li>``, separate segments. Tags without a partner are left to the masks."""

    aligner: WordAligner

    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        return list(map(self._rewrite_source, sources))

    def _rewrite_source(self, text: str) -> Rewrite:
        elements, unpaired = find_elements(text)
        boundaries = _find_boundaries(text, elements, unpaired)
        if not elements and not boundaries:
            return Rewrite([text])
        offsets = [0, *(offset for span in boundaries for offset in span), len(text)]
        spans = [_strip_span(text, *span) for span in zip(offsets[::2], offsets[1::2], strict=True)]
        segments, separators = split_at_spans(text, [span for span in spans if span[0] < span[1]])
        parsed = list(map(_remove_tags, segments))
        is_xml = any(text[start] == "<" for start, _ in [*boundaries, *(element.opening for element in elements)])
        return Rewrite([plain for plain, _ in parsed], partial(self._restore_tags, parsed, separators, is_xml))

    def _restore_tags(
        self, parsed: list[tuple[str, Node]], separators: list[str], is_xml: bool, translations: Sequence[str]
    ) -> str:
        segments = []
        for (source, root), translation in zip(parsed, translations, strict=True):
            placer = TagPlacer(source, translation, self.aligner, is_xml and not _MARKUP_CHARACTER.search(source))
            segments.append(placer.render_node(root, (0, len(translation))))
        return join_segments(separators, segments)


def _find_boundaries(text: str, elements: list[Element], unpaired: list[Span]) -> list[Span]:
    """Return the block tags, and the tags of the elements that contain one or a line break."""
    tags = [*unpaired, *(span for element in elements for span in element)]
    blocks = [span for span in tags if is_block_tag(text[slice(*span)])]
    offsets = np.array(sorted([start for start, _ in blocks] + [match.start() for match in re.finditer("\n", text)]))
    for opening, closing in elements:
        if np.searchsorted(offsets, opening[1]) < np.searchsorted(offsets, closing[0]):
            blocks += [opening, closing]
    return sorted(set(blocks))


def _strip_span(text: str, start: int, end: int) -> Span:
    content = text[start:end]
    start += len(content) - len(content.lstrip())
    return start, start + len(content.strip())


def _remove_tags(text: str) -> tuple[str, Node]:
    """Return ``text`` without its paired tags, and the tree of its elements."""
    elements = find_elements(text)[0]
    closing_tags = {element.opening: text[slice(*element.closing)] for element in elements}
    plain, position, stack = "", 0, [Node("", "", 0)]
    for span in sorted(span for element in elements for span in element):
        plain += text[position : span[0]]
        if span in closing_tags:
            siblings = stack[-1].children
            # Adjacent elements, such as the items of a menu path, are separate words.
            follows_sibling = bool(siblings) and siblings[-1].end == len(plain) and plain[-1:].isalnum()
            plain += SIBLING_SEPARATOR * follows_sibling
            siblings.append(Node(text[slice(*span)], closing_tags[span], len(plain), follows_sibling))
            stack.append(siblings[-1])
        else:
            stack.pop().end = len(plain)
        position = span[1]
    plain += text[position:]
    stack[0].end = len(plain)
    return plain, stack[0]


@dataclass
class TagPlacer:
    """Places the elements of ``source`` in ``translation``. ``escapes_text`` escapes a stray ``<`` or ``&``."""

    source: str
    translation: str
    aligner: WordAligner
    escapes_text: bool

    @cached_property
    def words(self) -> list[Span]:
        return self.aligner.find_target_words(self.translation)

    @cached_property
    def alignment(self) -> WordAlignment:
        return self.aligner.align_words(self.source, self.translation, self.words)

    def render_node(self, root: Node, span: Span) -> str:
        """Return ``translation[span]`` with the tags of ``root``. It iterates, since input sets the nesting depth."""
        pieces: list[str] = []
        pending: list[str | tuple[Node, Span]] = [(root, span)]
        while pending:
            if isinstance(item := pending.pop(), str):
                pieces.append(item)
                continue
            node, (start, end) = item
            position = start
            parts: list[str | tuple[Node, Span]] = [node.opening_tag]
            for child_span, child in self._place_children(node, (position, end)):
                gap = self._get_text(position, child_span[0])
                parts += [
                    "" if position > start and self._is_inserted_separator(gap, child) else gap,
                    (child, child_span),
                ]
                position = child_span[1]
            pending += reversed([*parts, self._get_text(position, end), node.closing_tag])
        return "".join(pieces)

    def _is_inserted_separator(self, gap: str, node: Node) -> bool:
        return node.follows_sibling and gap.strip() in SIBLING_SEPARATOR

    def _get_text(self, start: int, end: int) -> str:
        text = self.translation[start:end]
        return _MARKUP_CHARACTER.sub(lambda match: _ESCAPES[match[0]], text) if self.escapes_text else text

    def _place_children(self, node: Node, span: Span) -> list[tuple[Span, Node]]:
        """Return disjoint parts of ``span``. Content that was copied is placed first, since its position is certain."""
        spans: dict[int, Span] = {}
        for find_span in (self._find_copy, self._find_aligned_span):
            for index, child in enumerate(node.children):
                if index not in spans and (found := find_span(child, node, span, list(spans.values()))):
                    spans[index] = found
        placed = [(spans.get(index, (span[1], span[1])), child) for index, child in enumerate(node.children)]
        return sorted(placed, key=lambda item: item[0])

    def _find_copy(self, child: Node, parent: Node, span: Span, taken: list[Span]) -> Span | None:
        content = self.source[child.start : child.end].strip()
        if content == self.source[parent.start : parent.end].strip() and len(parent.children) == 1:
            return span
        pattern = re.compile(rf"(?<![^\W_]){re.escape(content)}(?![^\W_])")
        source_starts = [match.start() for match in pattern.finditer(self.source, parent.start, parent.end)]
        matches = [match.span() for match in pattern.finditer(self.translation, *span)]
        if not content or len(matches) != len(source_starts):
            return None
        matches = [
            match for match, start in zip(matches, source_starts, strict=True) if child.start <= start < child.end
        ]
        return next((match for match in matches if not _overlaps_any(match, taken)), None)

    def _find_aligned_span(self, child: Node, parent: Node, span: Span, taken: list[Span]) -> Span | None:
        starts, ends = np.array(self.words).reshape(-1, 2).T
        taken_starts, taken_ends = np.array(taken).reshape(-1, 2).T
        is_taken = ((starts[:, None] < taken_ends) & (taken_starts < ends[:, None])).any(1)
        is_free = (span[0] <= starts) & (ends <= span[1]) & ~is_taken
        if not is_free.any():
            return None
        content = self.source[child.start : child.end]
        if not any(map(str.isalnum, content)):
            scores = self.alignment.score_words((child.end, child.end + 2))
            offset = self.words[int(np.argmax(np.where(is_free, scores, TAKEN_SCORE)))][0]
            return offset, offset
        first, last = find_best_range(
            np.where(is_free, self.alignment.score_words((child.start, child.end)), TAKEN_SCORE)
        )
        start, end = self.words[first][0], self.words[last - 1][1]
        # Punctuation at the edges of the content, as in "<b>Note:</b>", is inside the translated element too.
        while not content.lstrip()[0].isalnum() and start > span[0] and _is_mark(self.translation[start - 1]):
            start -= 1
        for _ in re.search(r"\W*\Z", content.rstrip()[-4:])[0]:  # type: ignore[index]
            end += end < span[1] and _is_mark(self.translation[end])
        return None if _overlaps_any((start, end), taken) else (start, end)


def _overlaps_any(span: Span, others: list[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _is_mark(character: str) -> bool:
    return not character.isalnum() and not character.isspace()
