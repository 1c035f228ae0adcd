"""The protocol of a guard step, and the records that steps and the guard return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from textattack_nmt.core.records import Detection


class Repair(NamedTuple):
    """The guard's ``step`` replaced ``old`` with ``new`` in the source."""

    step: str
    old: str
    new: str


@dataclass(frozen=True)
class Rewrite:
    """The ``segments`` to translate in place of one source. ``restore`` makes its translation from theirs.

    If ``is_restorable`` rejects the translations of ``segments``, the guard tries each of ``fallbacks`` in order. If
    they are all rejected too, it calls this rewrite's ``restore`` anyway.
    """

    segments: Sequence[str]
    restore: Callable[[Sequence[str]], str] = "".join
    repairs: Sequence[Repair] = ()
    is_restorable: Callable[[Sequence[str]], bool] | None = None
    fallbacks: Sequence["Rewrite"] = ()


class GuardStep(Protocol):
    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        """Return one ``Rewrite`` for each of ``sources``. ``Rewrite([source])`` leaves one unchanged."""


@dataclass(frozen=True)
class GuardedTranslation:
    """A translation, the ``repairs`` of its source, and the ``errors`` that remain.

    ``retries`` names the alternatives that replaced a first translation with errors.
    """

    text: str
    is_truncated: bool = False
    repairs: tuple[Repair, ...] = ()
    retries: tuple[str, ...] = ()
    errors: tuple[Detection, ...] = ()


def join_segments(separators: Sequence[str], translations: Sequence[str]) -> str:
    """Interleave ``translations`` with ``separators``, which has one more item."""
    return separators[0] + "".join(map(str.__add__, translations, separators[1:]))


def split_at_spans(text: str, spans: Sequence[tuple[int, int]]) -> tuple[list[str], list[str]]:
    """Return the text of each of the sorted ``spans``, and the separators around them."""
    offsets = [0, *(offset for span in spans for offset in span), len(text)]
    separators = [text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]
    return [text[start:end] for start, end in spans], separators
