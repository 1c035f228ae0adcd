"""The stored form of rows. A key that an earlier release did not write reads as the value in the ``get`` call."""

from collections.abc import Iterable, Mapping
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


def deserialize_row(record: Mapping[str, Any]) -> Row:
    accuracy = record.get("accuracy")
    return Row(
        index=record["index"],
        source=record["source"],
        translation=record["translation"],
        status=record["status"],
        reason=record["reason"],
        errors=deserialize_errors(record.get("errors", ())),
        error_scores=record.get("error_scores", {}),
        unit_id=record.get("unit_id"),
        file=record.get("file"),
        unjudged_reason=record.get("unjudged_reason"),
        references=tuple(record.get("references", ())),
        adversarial_source=record.get("adversarial_source", record["source"]),
        adversarial_translation=record.get("adversarial_translation"),
        edits=deserialize_edits(record.get("edits", ())),
        target_edits=deserialize_edits(record.get("target_edits", ())),
        intended_source=record.get("intended_source"),
        word_swaps=record.get("word_swaps", False),
        adversarial_errors=deserialize_errors(record.get("adversarial_errors", ())),
        new_errors=deserialize_errors(record.get("new_errors", ())),
        scores=record.get("scores", {}),
        queries=record.get("queries", 0),
        words=record.get("words", 0),
        weights=tuple(map(tuple, record.get("weights", ()))),
        accuracy=Accuracy(accuracy["clean"], accuracy["adversarial"], accuracy["tokens"]) if accuracy else None,
        cut=record.get("cut", False),
        truncated=tuple(record.get("truncated", ())),
        repeated_translation=record.get("repeated_translation"),
        repeated_errors=deserialize_errors(record.get("repeated_errors", ())),
        previous_translation=record.get("previous_translation"),
        previous_reference=record.get("previous_reference"),
        previous_clean_translation=record.get("previous_clean_translation"),
        previous_errors=deserialize_errors(record.get("previous_errors", ())),
        previous_clean_errors=deserialize_errors(record.get("previous_clean_errors", ())),
    )
