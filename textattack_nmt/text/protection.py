"""The ``--protect`` setting, and the check that edits leave protected spans intact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit, apply_edits
from textattack_nmt.text.protected_spans import (
    PROTECTED_KINDS,
    ProtectedSpan,
    compile_user_pattern,
    find_protected_spans,
)

# Kinds of word that only word swaps must avoid. "number" covers spelled-out numbers.
WORD_KINDS = ("name", "negation", "number")


@dataclass(frozen=True)
class Protection:
    """The kinds of span, the user's patterns and the kinds of word that are protected."""

    span_kinds: tuple[str, ...] = PROTECTED_KINDS
    patterns: tuple[str, ...] = ()
    word_kinds: tuple[str, ...] = WORD_KINDS

    @classmethod
    def from_values(cls, values: Sequence[str]) -> Self:
        """Parse ``--protect``: ``no-KIND`` and ``none`` turn kinds off, and any other value is a pattern."""
        all_kinds = tuple(dict.fromkeys(PROTECTED_KINDS + WORD_KINDS))
        disabled_kinds, patterns = set(all_kinds if "none" in values else ()), []
        for value in values:
            kind = value.removeprefix("no-")
            if kind in all_kinds and kind != value:
                disabled_kinds.add(kind)
            elif value in all_kinds or (kind != value and kind.isalpha()):
                raise InputError(
                    f"--protect got {value!r}; it takes none, a regular expression such as '({value})', "
                    f"or no-KIND with one of {', '.join(all_kinds)}"
                )
            elif value != "none":
                patterns.append(compile_user_pattern(value).pattern)
        return cls(
            tuple(kind for kind in PROTECTED_KINDS if kind not in disabled_kinds),
            tuple(patterns),
            tuple(kind for kind in WORD_KINDS if kind not in disabled_kinds),
        )

    def find_spans(self, text: str) -> list[ProtectedSpan]:
        return find_protected_spans(text, self.span_kinds, self.patterns)

    def allows_edits(self, text: str, edits: Sequence[Edit], spans: Sequence[ProtectedSpan]) -> bool:
        """Whether ``edits`` change, extend, merge or create no span of ``text``, whose spans are ``spans``."""
        edited_text = apply_edits(text, edits)
        edited_spans = self.find_spans(edited_text)
        if len(edited_spans) != len(spans):
            return False
        return not spans or all(
            kind == other.kind
            and text[start:end] == edited_text[other.start : other.end]
            and not any(edit.start < end and start < edit.end for edit in edits)
            for (start, end, kind), other in zip(spans, edited_spans, strict=True)
        )
