"""Finds the source and the references among the columns of a table or the keys of a record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.language_tags import rank_label, select_language, split_words

NO_REFERENCE = "none"
SOURCE_WORDS = {"source", "src"}
REFERENCE_WORDS = {"reference", "references", "ref", "refs", "target", "tgt"}
GENERIC_WORDS = {"text", "sentence", "segment", "string", "term"}
# In order of preference.
UNIT_ID_NAMES = ("unit id", "string id", "key", "resname", "id", "identifier", "msgctxt", "context")
ID_NAMES = {"", "index", "#", *UNIT_ID_NAMES}
# Tags of Indonesian, Norwegian and Maltese that more often mean something else. Any other column is preferred.
AMBIGUOUS_TAGS = {"id", "no", "mt"}
MAX_NAME_LENGTH = 80


class HeaderScore(IntEnum):
    """The evidence that a row is a header: which columns it names, and whether by language or by role."""

    NONE = 0
    SOURCE_LANGUAGE = 1
    SOURCE_ROLE = 2
    BOTH_COLUMNS = 3
    BOTH_ROLES = 4


@dataclass(frozen=True)
class ColumnName:
    """A parsed column name: ``Source text (en-US)`` has the role ``source`` and the label ``en us``."""

    role: str | None
    label: str

    @classmethod
    def parse(cls, name: str, target_names: Sequence[str]) -> "ColumnName":
        if name.strip().casefold() in target_names:
            return cls("target", "")
        if len(name) > MAX_NAME_LENGTH:
            return cls(None, "")
        roles = (
            dict.fromkeys(SOURCE_WORDS, "source")
            | dict.fromkeys(REFERENCE_WORDS, "reference")
            | dict.fromkeys(target_names, "target")
        )
        words = split_words(re.sub(r"(?<=[a-z])(?=Text$)|(?<!\d)\d{1,2}\s*$", " ", name))
        words = [word for word in words if word not in GENERIC_WORDS]
        # The first word decides: "Reference translation" is a reference, and "MT output" is a translation.
        role = next((roles[word] for word in words if word in roles), None)
        ignored_words = {*roles, "translation", "machine"} if role else set()
        return cls(role, " ".join(word for word in words if word not in ignored_words))


@dataclass(frozen=True)
class Columns:
    """The requested columns: names, numbers from 1, or none, in which case languages and roles select them.

    A column with one of ``target_names`` is preferred to any reference column.
    """

    source: str | None
    references: tuple[str, ...]
    src_lang: str | None
    tgt_lang: str | None
    target_names: tuple[str, ...] = ()

    @property
    def is_numbered(self) -> bool:
        return self.source is not None and all(
            name.isdecimal() or name == NO_REFERENCE for name in (self.source, *self.references)
        )

    @property
    def is_checked(self) -> bool:
        """Whether the translations are read to be judged, and not as references."""
        return bool(self.target_names)

    def score_header(self, cells: Sequence[str]) -> HeaderScore:
        plain_cells = {cell.strip().casefold() for cell in cells}
        requested_names = {name.strip().casefold() for name in (self.source, *self.references) if name}
        match_count = len({name for name in requested_names & plain_cells if not name.isdecimal()} - {NO_REFERENCE})
        names = [ColumnName.parse(cell, self.target_names) for cell in cells]
        roles = {name.role for name in names if not name.label}
        has_source, has_reference = "source" in roles, bool(roles & {"reference", "target"})
        if match_count > 1 or (has_source and has_reference):
            return HeaderScore.BOTH_ROLES
        source_indices = {index for index, name in enumerate(names) if rank_label(name.label, self.src_lang)}
        target_indices = {index for index, name in enumerate(names) if rank_label(name.label, self.tgt_lang)}
        if not (has_source or source_indices or match_count):
            return HeaderScore.NONE
        cell_count = sum(bool(cell.strip()) for cell in cells)
        has_target = has_reference or (target_indices and (has_source or len(source_indices | target_indices) > 1))
        if cell_count > 1 and (has_target or (match_count and (has_source or source_indices or target_indices))):
            return HeaderScore.BOTH_COLUMNS
        return (
            HeaderScore.SOURCE_ROLE if cell_count > 1 and (has_source or match_count) else HeaderScore.SOURCE_LANGUAGE
        )

    def is_relevant(self, name: str) -> bool:
        """Return whether a column with this name could be selected."""
        parsed_name = ColumnName.parse(name, self.target_names)
        return bool(parsed_name.role or rank_label(parsed_name.label, self.tgt_lang) or self.score_header([name]))

    def find_indices(self, names: Sequence[str], location: str) -> list[int]:
        """Return the index of the source column, then those of the references. Errors start with ``location``."""
        try:
            source_index = self._find_source(names)
            reference_indices = self._find_references(names, source_index)
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
        if source_index in reference_indices:
            raise InputError(f"{location}: column {source_index + 1} is both the source and a reference")
        return [source_index, *reference_indices]

    def _find_source(self, names: Sequence[str]) -> int:
        if self.source:
            return _find_requested_column(self.source, names, "--source-column")
        parsed_names = [ColumnName.parse(name, self.target_names) for name in names]
        indices = _select_columns(parsed_names, "source", self.src_lang)
        if len(indices) != 1:
            problem = "more than one column" if indices else "no column"
            raise InputError(f"there is {problem} 'source' among {_format_names(names)}; set --source-column")
        return indices[0]

    def _find_references(self, names: Sequence[str], source_index: int) -> list[int]:
        if self.references:
            requested_names = [name for name in self.references if name != NO_REFERENCE]
            return [_find_requested_column(name, names, "--reference-column") for name in requested_names]
        parsed_names = [ColumnName.parse(name, self.target_names) for name in names]
        parsed_names[source_index] = ColumnName(None, "")
        target_indices = [
            index
            for index, name in enumerate(parsed_names)
            if name.role == "target" and (not name.label or rank_label(name.label, self.tgt_lang))
        ]
        if len(target_indices) > 1:
            candidates = _format_names([names[index] for index in target_indices])
            raise InputError(f"more than one column is a translation: {candidates}; set --reference-column")
        if indices := target_indices or _select_columns(parsed_names, "reference", self.tgt_lang):
            return indices
        other_names = [name for index, name in enumerate(names) if index != source_index]
        if any(" ".join(split_words(name)) not in ID_NAMES or not any(names) for name in other_names):
            role = "translation" if self.target_names else "reference"
            raise InputError(
                f"which column is the {role} among {_format_names(names)}? Set --reference-column, or set it to none"
            )
        return []


def find_id_index(names: Sequence[str], text_indices: Sequence[int]) -> int | None:
    """Return the index of the column that identifies a row, unless it is one of ``text_indices``."""
    indices = {" ".join(split_words(name)): index for index, name in enumerate(names) if index not in text_indices}
    return next((indices[name] for name in UNIT_ID_NAMES if name in indices), None)


def _select_columns(names: Sequence[ColumnName], role: str, code: str | None) -> list[int]:
    """Prefer the columns named after the language ``code`` to those named after ``role``."""
    labels = [name.label for name in names]
    indices = select_language(["" if label in AMBIGUOUS_TAGS else label for label in labels], code)
    return (
        [index for index in indices if names[index].role == role]
        or indices
        or [index for index, name in enumerate(names) if name.role == role and not name.label]
        or select_language(labels, code)
    )


def _find_requested_column(requested_name: str, names: Sequence[str], flag: str) -> int:
    if requested_name.isdecimal() and 1 <= int(requested_name) <= len(names):
        return int(requested_name) - 1
    plain_name = requested_name.strip().casefold()
    indices = [index for index, name in enumerate(names) if name.strip().casefold() == plain_name]
    if len(indices) != 1:
        problem = "more than one column" if indices else "no column"
        raise InputError(f"there is {problem} {requested_name!r} among {_format_names(names)}; set {flag}")
    return indices[0]


def _format_names(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) if any(names) else f"{len(names)} unnamed columns"
