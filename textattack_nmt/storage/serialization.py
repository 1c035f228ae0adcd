"""The stored form of rows. A key that an earlier release did not write reads as its default."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

from textattack_nmt.core.records import Accuracy, Detection, Edit, Edits, Row

type Record = dict[str, Any]
# The types that a model may have found in a release that stored no tier.
_MODEL_TYPES = ("name", "negation", "omission", "hallucination")


def serialize_edits(edits: Edits) -> list[Record]:
    return [{"start": edit.start, "end": edit.end, "old": edit.old, "new": edit.new} for edit in edits]


def deserialize_edits(records: Iterable[Record]) -> Edits:
    return tuple(Edit(record["start"], record["end"], record["old"], record["new"]) for record in records)


def serialize_errors(errors: Iterable[Detection]) -> list[Record]:
    return [
        {
            "type": error.type,
            "score": round(error.score, 4),
            "message": error.message,
            "source_span": error.source_span,
            "target_span": error.target_span,
            "missing": error.missing,
            "added": error.added,
            "is_critical": error.is_critical,
            "tier": error.tier,
        }
        for error in errors
    ]


def deserialize_errors(records: Iterable[Record]) -> tuple[Detection, ...]:
    return tuple(
        Detection(
            record["type"],
            record["score"],
            True,
            record["message"],
            record["source_span"] and tuple(record["source_span"]),
            record["target_span"] and tuple(record["target_span"]),
            tuple(record.get("missing", ())),
            tuple(record.get("added", ())),
            record.get("is_critical", record["type"] != "leaked_noise"),
            record.get("tier", "model" if record["type"] in _MODEL_TYPES else "rule"),
        )
        for record in records
    )


def serialize_checked_row(row: Row) -> Record:
    """Return the keys of a row of ``check``, which has no attacked side."""
    return {
        "index": row.index,
        "source": row.source,
        "translation": row.translation,
        "status": row.status,
        "reason": row.reason,
        "errors": serialize_errors(row.errors),
        "error_scores": row.error_scores,
        "unit_id": row.unit_id,
        "file": row.file,
        "unjudged_reason": row.unjudged_reason,
    }


def serialize_row(row: Row) -> Record:
    accuracy = row.accuracy
    return serialize_checked_row(row) | {
        "reference": row.reference,
        "references": row.references,
        "adversarial_source": row.adversarial_source,
        "adversarial_translation": row.adversarial_translation,
        "edits": serialize_edits(row.edits),
        "target_edits": serialize_edits(row.target_edits),
        "intended_source": row.intended_source,
        "word_swaps": row.word_swaps,
        "adversarial_errors": serialize_errors(row.adversarial_errors),
        "new_errors": serialize_errors(row.new_errors),
        "scores": row.scores,
        "queries": row.queries,
        "words": row.words,
        "weights": row.weights,
        "accuracy": accuracy
        and {"clean": accuracy.clean, "adversarial": accuracy.adversarial, "tokens": accuracy.tokens},
        "cut": row.cut,
        "truncated": row.truncated,
        "repeated_translation": row.repeated_translation,
        "repeated_errors": serialize_errors(row.repeated_errors),
        "previous_translation": row.previous_translation,
        "previous_reference": row.previous_reference,
        "previous_clean_translation": row.previous_clean_translation,
        "previous_errors": serialize_errors(row.previous_errors),
        "previous_clean_errors": serialize_errors(row.previous_clean_errors),
    }


_ROW_KEYS = tuple(item.name for item in fields(Row))
_REQUIRED_KEYS = ("index", "source", "translation", "status", "reason")
# The fields of a row whose stored form has another type.
_DESERIALIZERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("references", "truncated"), tuple),
    **dict.fromkeys(("edits", "target_edits"), deserialize_edits),
    **{key: deserialize_errors for key in _ROW_KEYS if key.endswith("errors")},
    "weights": lambda weights: tuple(map(tuple, weights)),
    "accuracy": lambda counts: Accuracy(counts["clean"], counts["adversarial"], counts["tokens"]) if counts else None,
}


def deserialize_row(record: Mapping[str, Any]) -> Row:
    values = {key: record[key] for key in _ROW_KEYS if key in record or key in _REQUIRED_KEYS}
    values |= {key: deserialize(values[key]) for key, deserialize in _DESERIALIZERS.items() if key in values}
    return Row(**{"references": (), "adversarial_source": record["source"]} | values)
