"""Runs guard steps around a translation function, in batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from textattack_nmt.core.batching import split_like
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Detection
from textattack_nmt.guard.base import GuardedTranslation, GuardStep, Rewrite

type TranslateSegments = Callable[[Sequence[str]], list[GuardedTranslation]]

UNRESTORABLE = Detection(
    "placeholder", 1.0, True, "The translator lost or repeated protected text, whose position is therefore a guess."
)


def apply_step(step: GuardStep, translate: TranslateSegments, sources: Sequence[str]) -> list[GuardedTranslation]:
    rewrites = list(step.rewrite_sources(sources))
    if len(rewrites) != len(sources) or not all(_is_valid(rewrite) for rewrite in rewrites):
        raise InputError(
            f"{type(step).__name__}.rewrite_sources must return one Rewrite, with a list of strings, for each source"
        )
    return translate_rewrites(rewrites, translate)


def translate_rewrites(rewrites: Sequence[Rewrite], translate: TranslateSegments) -> list[GuardedTranslation]:
    """Translate the segments of each rewrite, or of its first fallback whose translations are restorable."""
    chosen = list(zip(rewrites, _translate_segments(rewrites, translate), strict=True))
    pending = [index for index, item in enumerate(chosen) if not _is_restorable(*item)]
    for level in range(max((len(rewrites[index].fallbacks) for index in pending), default=0)):
        indices = [index for index in pending if level < len(rewrites[index].fallbacks)]
        fallbacks = [rewrites[index].fallbacks[level] for index in indices]
        attempts = zip(fallbacks, _translate_segments(fallbacks, translate), strict=True)
        accepted = {index: item for index, item in zip(indices, attempts, strict=True) if _is_restorable(*item)}
        chosen = [accepted.get(index, item) for index, item in enumerate(chosen)]
        pending = [index for index in pending if index not in accepted]
    results = [merge_translations(*item) for item in chosen]
    for index in pending:
        results[index] = replace(results[index], errors=(*results[index].errors, UNRESTORABLE))
    return results


def merge_translations(rewrite: Rewrite, parts: Sequence[GuardedTranslation]) -> GuardedTranslation:
    return GuardedTranslation(
        rewrite.restore([part.text for part in parts]),
        any(part.is_truncated for part in parts),
        (*rewrite.repairs, *(repair for part in parts for repair in part.repairs)),
        tuple(retry for part in parts for retry in part.retries),
        tuple(error for part in parts for error in part.errors),
    )


def _translate_segments(rewrites: Sequence[Rewrite], translate: TranslateSegments) -> list[list[GuardedTranslation]]:
    groups = [rewrite.segments for rewrite in rewrites]
    segments = [segment for group in groups for segment in group]
    return split_like(translate(segments) if segments else [], groups)


def _is_restorable(rewrite: Rewrite, parts: Sequence[GuardedTranslation]) -> bool:
    return rewrite.is_restorable is None or rewrite.is_restorable([part.text for part in parts])


def _is_valid(rewrite: object) -> bool:
    return isinstance(rewrite, Rewrite) and not isinstance(rewrite.segments, str)
