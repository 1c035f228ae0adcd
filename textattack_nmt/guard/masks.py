"""Replaces text that must stay exact with masks, in the first style that the victim preserves in that sentence."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

import regex

from textattack_nmt.core.records import Span
from textattack_nmt.guard.alignment import WordAligner
from textattack_nmt.guard.base import Rewrite, join_segments, split_at_spans
from textattack_nmt.guard.markup import BARE_AMPERSAND, find_elements, is_block_tag
from textattack_nmt.text.messages.printf import number_arguments
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.protection import Protection

# A name, a citation, a code and a number. None of them changes in upper case.
MASK_STYLES = ("X{}", "[{}]", "ZQ{}X", "739{}")
# Each lost mask takes one alignment of the whole text. In a text with more masks, the lost ones are appended.
MAX_ALIGNED_MASKS = 16
# Symbols that the vocabulary of a translator often lacks.
_RARE_SYMBOLS = regex.compile(r"[[\p{So}\p{Sm}\p{Co}§¶†‡•※‽‰¤]--[\x00-\x7f°×−]]+", regex.V1)
_MASK = re.compile("|".join(re.escape(style).replace(r"\{\}", r"\d+") for style in MASK_STYLES))
_XML_ITEM = re.compile(r"&#?\w+;|<[^<>]+/>")
_HORIZONTAL_SPACE = re.compile(r"[^\S\n\r\t]*")


@dataclass(frozen=True)
class MaskedText:
    """``text`` has ``masks`` in place of ``originals``. ``paddings`` are the spaces added before and after each."""

    text: str
    masks: list[str]
    originals: list[str]
    paddings: list[tuple[bool, bool]]
    aligner: WordAligner

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"( ?)({'|'.join(map(re.escape, self.masks))})(?!\d)((?= ))?", re.IGNORECASE)

    def is_preserved(self, translations: Sequence[str]) -> bool:
        return sorted(match[2].upper() for match in self.pattern.finditer(translations[0])) == sorted(self.masks)

    def restore_originals(self, translations: Sequence[str]) -> str:
        """A repeated mask is removed, and a lost one is inserted beside the translation of its neighbours."""
        translation = translations[0]
        if any(map(_XML_ITEM.match, self.originals)) and not BARE_AMPERSAND.search(self.text):
            translation = BARE_AMPERSAND.sub("&amp;", translation)
        found = {match[2].upper() for match in self.pattern.finditer(translation)}
        is_aligned = len(self.masks) <= MAX_ALIGNED_MASKS
        for mask in (mask for mask in self.masks if mask not in found):
            offset = self._find_insertion_offset(translation, mask) if is_aligned else len(translation)
            translation = f"{translation[:offset]} {mask}{translation[offset:]}" if offset else f"{mask} {translation}"
        unused = dict(zip(self.masks, zip(self.originals, self.paddings, strict=True), strict=True))
        pieces, position = [], 0
        for match in self.pattern.finditer(translation):
            original, (is_left_padded, is_right_padded) = unused.pop(match[2].upper(), ("", (True, False)))
            pieces += [
                translation[position : match.start()],
                "" if is_left_padded else match[1][: position <= match.start()],
                original,
            ]
            position = match.end() + (is_right_padded and match[3] is not None)
        return "".join(pieces) + translation[position:]

    def _find_insertion_offset(self, translation: str, mask: str) -> int:
        start = re.search(rf"{re.escape(mask)}(?!\d)", self.text).start()  # type: ignore[union-attr]
        previous_word = regex.search(r"(?r)\w+", self.text, endpos=start)
        # An offset inside a tag or another mask would break it.
        tags = [span[:2] for span in find_protected_spans(translation)]
        tags += [match.span(2) for match in self.pattern.finditer(translation)]
        words = self.aligner.find_target_words(translation)
        words = [word for word in words if not any(start < word[1] < end for start, end in tags)]
        if not previous_word or not words:
            return 0
        scores = self.aligner.align_words(self.text, translation, words).score_words(previous_word.span())
        return words[int(scores.argmax())][1]


@dataclass(frozen=True)
class MaskStep:
    """Masks protected spans except numbers, the ``find_terms`` that are never translated, and rare symbols.

    With ``keeps_tags``, paired and block tags stay in the text for the tag step.
    """

    protection: Protection
    find_terms: Callable[[str], Sequence[Span]]
    aligner: WordAligner
    keeps_tags: bool

    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        return list(map(self._rewrite_source, sources))

    def _rewrite_source(self, text: str) -> Rewrite:
        text = self._decode_letters(text)
        spans = self._find_spans(text)
        originals, separators = split_at_spans(text, spans)
        if not spans:
            return Rewrite([text])
        if not any(map(str.isalpha, "".join(separators))):
            return Rewrite([], lambda _: text)
        # printf arguments are restored with numbers, which they keep only if the translation reorders them.
        numbered_text = number_arguments(text) if "%" in text else text
        numbered_spans = self._find_spans(numbered_text) if numbered_text != text else []
        numbered = split_at_spans(numbered_text, numbered_spans)[0] if len(numbered_spans) == len(spans) else originals
        arguments = {new: old for old, new in zip(originals, numbered, strict=True) if old != new}
        # What follows the last sentence, such as an emoji, needs no position in it.
        suffix = ""
        if not separators[-1].strip() and separators[-2].rstrip().endswith((".", "!", "?", ":")):
            start = spans.pop()[0]
            end = len(text[:start].rstrip())
            text, suffix, numbered = text[:end], text[end:start] + numbered[-1] + separators[-1], numbered[:-1]
        rewrite = create_mask_rewrite(text, spans, numbered, self.aligner)
        first, *fallbacks = (
            replace(item, restore=partial(_finish_translation, item.restore, suffix, arguments))
            for item in (rewrite, *rewrite.fallbacks)
        )
        return replace(first, fallbacks=fallbacks)

    def _decode_letters(self, text: str) -> str:
        """Decode an entity that is part of a word, as in "caf&eacute;" or "don&#39;t", which a mask would split."""
        spans = [span[:2] for span in self.protection.find_spans(text) if span.kind == "entity"] if "&" in text else []
        entities, separators = split_at_spans(text, spans)
        for index, (start, end) in enumerate(spans):
            character = html.unescape(entities[index])
            is_inside_word = text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()
            if character.isalpha() or (character in "'’" and is_inside_word):
                entities[index] = character
        return join_segments(separators, entities)

    def _find_spans(self, text: str) -> list[Span]:
        """Return disjoint spans. Those that only spaces separate become one, which keeps their order."""
        protected = [span for span in self.protection.find_spans(text) if span.kind != "number"]
        tags: set[Span] = set()
        if self.keeps_tags and any(span.kind == "markup" for span in protected):
            elements, unpaired = find_elements(text)
            tags = {span for element in elements for span in element}
            tags.update(span for span in unpaired if is_block_tag(text[slice(*span)]))
        symbols = [] if text.isascii() else [match.span() for match in _RARE_SYMBOLS.finditer(text)]
        spans: list[Span] = []
        tag_end = 0
        for start, end in sorted(
            {*(span[:2] for span in protected), *self.find_terms(text), *symbols}, key=_order_span
        ):
            if (start, end) in tags and not (spans and start < spans[-1][1]):
                tag_end = end
            elif spans and (start <= spans[-1][1] or _HORIZONTAL_SPACE.fullmatch(text, spans[-1][1], start)):
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            elif start >= tag_end:
                spans.append((start, end))
        return spans


def has_only_masks(text: str) -> bool:
    """Whether ``text`` has no letter or digit outside masks, and so nothing to translate."""
    return not any(map(str.isalnum, _MASK.sub("", text)))


def _order_span(span: Span) -> Span:
    return span[0], -span[1]


def _finish_translation(
    restore: Callable[[Sequence[str]], str], suffix: str, arguments: dict[str, str], translations: Sequence[str]
) -> str:
    """``arguments`` maps each numbered printf argument, in order, to its form in the source."""
    text = restore(translations) + suffix
    offsets = list(map(text.find, arguments))
    for numbered, original in arguments.items() if offsets == sorted(offsets) else ():
        text = text.replace(numbered, original)
    return text


def create_mask_rewrite(text: str, spans: Sequence[Span], originals: list[str], aligner: WordAligner) -> Rewrite:
    """Mask the sorted ``spans`` of ``text``, and restore each as its item of ``originals``."""
    if not spans:
        return Rewrite([text])
    separators, uppercase_text = split_at_spans(text, spans)[1], text.upper()
    # A mask that touches a letter or digit would become part of that word.
    paddings = [(text[start - 1 : start].isalnum(), text[end : end + 1].isalnum()) for start, end in spans]
    rewrites = []
    for style in MASK_STYLES:
        unused_masks = (mask for mask in map(style.format, count(1)) if mask not in uppercase_text)
        masks = [next(unused_masks) for _ in spans]
        padded = [" " * left + mask + " " * right for mask, (left, right) in zip(masks, paddings, strict=True)]
        masked = MaskedText(join_segments(separators, padded), masks, originals, paddings, aligner)
        rewrites.append(Rewrite([masked.text], masked.restore_originals, is_restorable=masked.is_preserved))
    return replace(rewrites[0], fallbacks=rewrites[1:])
