"""The records that pass between layers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from textattack_nmt.core.languages import get_base_language

MAX_CHARACTERS = 10_000

Span = tuple[int, int]
Status = Literal["attacked", "unchanged", "skipped", "checked"]
# What found an error. A rule's errors are exact, so a gate does not treat their number as a sample.
Tier = Literal["rule", "model", "judge"]
# The reason of an unchanged row whose search translated candidates, none of which did damage.
NO_DAMAGE = "no damaging edit was found"


@dataclass(frozen=True, slots=True)
class UnitMetadata:
    """What a localisation file states about a string, apart from its text."""

    format: str | None = None  # a gettext format flag without "-format", such as "c", "python" or "no-c"
    max_length: int | None = None  # of the translation, in ``length_unit``
    length_unit: Literal["char", "byte"] = "char"
    other_source: str | None = None  # of a plural form: the singular source if the row has the plural, and vice versa
    is_count_optional: bool = False  # true if this plural form stands for so few numbers that it may omit the number
    is_surplus_form: bool = False  # true if the header of a PO file declares fewer plural forms
    is_untranslated: bool = False


@dataclass(frozen=True)
class Pair:
    """A source and its references. With no reference, the clean translation is used as one.

    ``unit_id`` is the id, key or context that the user's ``file`` gives the source.
    """

    source: str
    references: tuple[str, ...] = ()
    unit_id: str | None = None
    file: str | None = None
    metadata: UnitMetadata | None = None

    @property
    def usable_references(self) -> tuple[str, ...]:
        return tuple(filter(str.strip, self.references))

    @property
    def validation_error(self) -> str | None:
        """The reason why no victim can be attacked on this pair, or None."""
        if not self.source.strip():
            return "empty source"
        if self.references and not self.usable_references:
            return "empty reference"
        return find_length_error((self.source, *self.references))


def find_length_error(texts: Iterable[str]) -> str | None:
    return f"longer than {MAX_CHARACTERS:,} characters" if max(map(len, texts)) > MAX_CHARACTERS else None


# Named tuples, since a frozen dataclass takes three times as long to make, and a corpus has millions.
class Word(NamedTuple):
    """A word and its character span in the sentence."""

    start: int
    end: int
    text: str

    def create_edit(self, new: str) -> Edit:
        return Edit(self.start, self.end, self.text, new)


class Edit(NamedTuple):
    """Replaces ``text[start:end]``, which reads ``old``, with ``new``."""

    start: int
    end: int
    old: str
    new: str


Edits = tuple[Edit, ...]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return ``text`` with ``edits`` applied and every other character unchanged."""
    pieces, cursor = [], 0
    for edit in sorted(edits):
        if edit.start < cursor or text[edit.start : edit.end] != edit.old:
            raise ValueError(f"{edit} overlaps another edit or does not fit {text!r}")
        pieces += [text[cursor : edit.start], edit.new]
        cursor = edit.end
    return "".join(pieces) + text[cursor:]


def map_offset(offset: int, edits: Iterable[Edit]) -> int:
    """Map a character ``offset`` to the edited text. Inside an edit it is scaled proportionally."""
    shift = 0
    for edit in edits:
        if edit.end <= offset:
            shift += len(edit.new) - len(edit.old)
        elif edit.start < offset:
            inside = offset - edit.start
            shift += -(-inside * len(edit.new) // len(edit.old)) - inside
    return offset + shift


@dataclass(frozen=True, slots=True)
class Tokens:
    """Token ids and their character spans. Prefixes, tags and special tokens have the empty span (0, 0)."""

    ids: list[int]
    spans: list[Span]


@dataclass(frozen=True)
class LanguagePair:
    """``LanguagePair("en", "zh-TW")`` has the base code ``zh`` as ``target``, and ``zh-TW`` as ``target_tag``.

    The codes are None only for jobs without a victim.
    """

    source: str | None
    target: str | None
    source_tag: str | None = None
    target_tag: str | None = None

    def __post_init__(self) -> None:
        for side in ("source", "target"):
            object.__setattr__(self, f"{side}_tag", getattr(self, f"{side}_tag") or getattr(self, side))
            object.__setattr__(self, side, get_base_language(getattr(self, side)))


@dataclass(frozen=True, slots=True)
class Translation:
    """A victim's output. ``is_truncated`` is true if decoding stopped at the output token limit."""

    text: str
    is_truncated: bool = False


@dataclass(frozen=True, slots=True)
class TranslationExample:
    """The input of metrics, detectors and goals: ``translation`` is to be judged as a translation of ``source``."""

    source: str
    translation: str
    references: tuple[str, ...] = ()
    is_truncated: bool = False
    # Misspelled words that the victim received in place of words of ``source``.
    noisy_words: tuple[str, ...] = ()
    metadata: UnitMetadata | None = None


@dataclass(frozen=True, slots=True)
class Detection:
    """One detector's result for one example and error type.

    ``score`` is graded from 0 to 1, higher being worse; ``is_error`` is true if it passes the detector's threshold.
    The spans are code point offsets into the example's ``source`` and ``translation``. ``missing`` are the items
    of the source that the translation lacks, and ``added`` those that it has in excess; two errors differ if these do.
    """

    type: str
    score: float
    is_error: bool = False
    message: str = ""
    source_span: Span | None = None
    target_span: Span | None = None
    missing: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    is_critical: bool = True  # The suite sets it from the detector.
    tier: Tier = "rule"
    is_new: bool | None = None  # A judge's verdict after comparing the translation with the clean one.
    unjudged_reason: str | None = None  # Why this example could not be judged, although its type is.


@dataclass(frozen=True, slots=True, kw_only=True)
class AttackExample(TranslationExample):
    """The input of goals. ``source`` is the intended source, and the victim received ``adversarial_source``."""

    clean: TranslationExample
    adversarial_source: str
    # True if the word swaps are typos that made real words, which the victim may rightly have corrected.
    has_real_word_typos: bool = False


@dataclass(frozen=True)
class Accuracy:
    """The number of target tokens that the teacher-forced victim predicts, before and after the attack."""

    clean: int
    adversarial: int
    tokens: int


@dataclass(frozen=True)
class Row:
    """The result for one input row. Its fields are the documented keys of ``results.jsonl``."""

    index: int
    source: str
    references: tuple[str, ...]
    adversarial_source: str
    status: Status
    reason: str | None = None
    translation: str | None = None
    adversarial_translation: str | None = None
    edits: Edits = ()
    target_edits: Edits = ()
    queries: int = 0
    words: int = 0
    weights: tuple[tuple[int, int, float], ...] = ()
    accuracy: Accuracy | None = None
    cut: bool = False
    previous_translation: str | None = None  # in a replay: the stored system's adversarial translation
    previous_reference: str | None = None  # in a replay without references: the stored system's clean translation
    scores: dict[str, float] = field(default_factory=dict)
    truncated: tuple[str, ...] = ()  # the keys of the translations that reached the output limit
    word_swaps: bool = False  # true if every edit is a word swap by construction
    intended_source: str | None = None  # the sentence that ``adversarial_errors`` are judged against
    repeated_translation: str | None = None  # from a victim that samples: a second translation of ``source``
    errors: tuple[Detection, ...] = ()
    adversarial_errors: tuple[Detection, ...] = ()
    new_errors: tuple[Detection, ...] = ()
    previous_clean_translation: str | None = None  # in a replay: the stored system's clean translation
    previous_errors: tuple[Detection, ...] = ()  # of ``previous_translation``
    previous_clean_errors: tuple[Detection, ...] = ()
    repeated_errors: tuple[Detection, ...] = ()  # those of ``repeated_translation`` that ``translation`` does not have
    error_scores: dict[str, float] = field(default_factory=dict)
    unjudged_reason: str | None = None  # set if a judge gave no verdict on one of the translations
    unit_id: str | None = None
    file: str | None = None

    @property
    def reference(self) -> str | None:
        return self.references[0] if self.references else None

    def add_translations(self, clean: Translation, attacked: Translation) -> Row:
        """Return a copy with the translations of ``source`` and ``adversarial_source``."""
        translations = {"translation": clean, "adversarial_translation": attacked}
        truncated = tuple(key for key, translation in translations.items() if translation.is_truncated)
        return replace(
            self,
            translation=clean.text,
            adversarial_translation=attacked.text,
            cut=bool(truncated),
            truncated=(*(key for key in self.truncated if key not in translations), *truncated),
        )

    @classmethod
    def create_skipped(cls, index: int, pair: Pair, reason: str) -> Row:
        return cls(index, pair.source, pair.references, pair.source, "skipped", reason)


def replace_line_breaks(text: str) -> str:
    """Replace CR and LF with spaces, since they would shift every later line of a line-aligned file."""
    return text.replace("\n", " ").replace("\r", " ")


def escape_control_characters(text: str) -> str:
    """Escape the control characters that a terminal would interpret."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
