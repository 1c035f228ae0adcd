"""A sentence under repair, and what the repairers share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import regex

from textattack_nmt.core.records import Edit, Span, Word, apply_edits
from textattack_nmt.guard.base import Repair
from textattack_nmt.guard.repair.context_model import ContextModel
from textattack_nmt.guard.repair.lexicon import Lexicon
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.text.segmentation import find_words

_SENTENCE_START = regex.compile(r"""(?r)(?:[.!?:]\s+|(?:^|\s)["“„«‘'(¿¡]+)""")


@dataclass(frozen=True)
class RepairContext:
    """``find_locked_spans`` returns the protected spans and glossary terms of a text, which no repair may change."""

    profile: LanguageProfile
    lexicon: Lexicon
    model: ContextModel
    find_locked_spans: Callable[[str], Sequence[Span]]


@dataclass
class Draft:
    """``text`` after ``repairs``. ``was_uppercase`` is true if it was in capitals before them."""

    text: str
    context: RepairContext
    repairs: list[Repair] = field(default_factory=list)
    was_uppercase: bool = False

    @cached_property
    def _locked_characters(self) -> bytearray:
        is_locked = bytearray(len(self.text))
        for start, end in self.context.find_locked_spans(self.text):
            is_locked[start:end] = b"\1" * (end - start)
        return is_locked

    def is_locked(self, start: int, end: int) -> bool:
        return self._locked_characters.find(1, start, end) >= 0

    @cached_property
    def all_words(self) -> list[Word]:
        return find_words(self.text, self.context.profile.language)

    @cached_property
    def words(self) -> list[Word]:
        """The words that may be repaired. Those with a digit are numbers, codes or masks."""
        words = (word for word in self.all_words if word.text.isalpha() or not any(map(str.isdigit, word.text)))
        return [word for word in words if not self.is_locked(word.start, word.end)]

    @property
    def starts_in_lowercase(self) -> bool:
        first = self.words[0] if self.words else None
        return first is not None and first == self.all_words[0] and first.text.islower() and self.text[0] != "."

    @property
    def lacks_case(self) -> bool:
        """Whether the writer used no capitals, so that a lower-case word may be a name."""
        return self.starts_in_lowercase and not any(
            word.text.istitle() and word.text[1:2].isalpha() for word in self.words
        )

    @property
    def is_noisy(self) -> bool:
        """Whether there is evidence of careless typing, which makes further noise more probable."""
        return bool(self.repairs) or self.starts_in_lowercase

    def is_sentence_start(self, word: Word) -> bool:
        return word.start == self.all_words[0].start or _SENTENCE_START.match(self.text, 0, word.start) is not None

    def apply_repairs(self, step: str, edits: Iterable[Edit]) -> None:
        self.apply_named_repairs((step, edit) for edit in edits)

    def apply_named_repairs(self, named_edits: Iterable[tuple[str, Edit]]) -> None:
        """Apply the disjoint edits, and record each under the name of its step."""
        if changes := [(step, edit) for step, edit in named_edits if edit.new != edit.old]:
            self.repairs += [Repair(step, edit.old, edit.new) for step, edit in changes]
            self.text = apply_edits(self.text, [edit for _, edit in changes])
            for name in ("_locked_characters", "all_words", "words"):
                vars(self).pop(name, None)


class Repairer(Protocol):
    def __call__(self, drafts: Sequence[Draft], context: RepairContext, /) -> None:
        """Apply one kind of repair to each of ``drafts``."""
