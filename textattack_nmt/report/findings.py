"""Findings: the inputs with a critical error, and their stable ids."""

from collections.abc import Iterable, Mapping
from typing import Any

import xxhash

from textattack_nmt.core.records import NO_DAMAGE, Detection, Row, Span, map_offset
from textattack_nmt.core.summaries import Finding, Kind
from textattack_nmt.metrics.regression import get_critical_types
from textattack_nmt.storage.serialization import deserialize_edits, serialize_edits, serialize_errors

ID_LENGTH = 12


def is_edited(kind: Kind) -> bool:
    """Whether a test of ``kind`` edits sentences, and so counts only the errors that the edit causes."""
    return kind not in ("clean", "generated")


def is_tested(row: Row, kind: Kind) -> bool:
    """Whether ``row`` counts in the denominator of a test of ``kind``."""
    return row.status != "skipped" and (not is_edited(kind) or bool(row.edits) or row.reason == NO_DAMAGE)


def get_row_errors(row: Row, kind: Kind) -> tuple[Detection, ...]:
    """Return the errors that a test of ``kind`` counts. Those of the clean translation belong to ``clean``."""
    return row.new_errors if is_edited(kind) else row.errors


def create_finding_id(victim_input: str, error_types: Iterable[str]) -> str:
    """The id depends on neither the system nor its translation, so it holds in later audits."""
    return xxhash.xxh3_64_hexdigest("\0".join([victim_input, *sorted(error_types)]).encode())[:ID_LENGTH]


def get_finding_id(row: Row, kind: Kind) -> str | None:
    error_types = get_critical_types(get_row_errors(row, kind))
    return create_finding_id(row.adversarial_source, error_types) if error_types else None


def serialize_finding(row: Row, test: str, kind: Kind, row_number: int | None, accepted_ids: frozenset[str]) -> Finding:
    finding_id = str(get_finding_id(row, kind))
    return {
        "id": finding_id,
        "test": test,
        "row": row_number,
        "unit_id": row.unit_id,
        "file": row.file,
        "accepted": finding_id in accepted_ids,
        "source": row.source,
        "input": row.adversarial_source,
        "intended_source": row.intended_source,
        "edits": serialize_edits(row.edits),
        "clean_translation": row.translation,
        "translation": row.adversarial_translation if is_edited(kind) else row.translation,
        "errors": serialize_errors(error for error in get_row_errors(row, kind) if error.is_critical),
    }


def get_input_spans(finding: Mapping[str, Any]) -> tuple[list[Span], list[Span | None]]:
    """Return the spans of the edits and of the errors in the ``input`` of ``finding``."""
    edits = deserialize_edits(finding["edits"])
    starts = [map_offset(edit.start, edits[:index]) for index, edit in enumerate(edits)]
    errors = finding["errors"] if finding["intended_source"] in (None, finding["input"]) else []
    edited_spans = [(start, start + len(edit.new)) for start, edit in zip(starts, edits, strict=True)]
    return edited_spans, [error["source_span"] for error in errors]
