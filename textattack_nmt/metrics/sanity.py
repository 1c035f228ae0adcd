"""Recognises output that is no translation, on which an attack would show no damage."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz import fuzz, process

from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.metrics.ngram import Chrf

# The sample is blocks of consecutive rows, spread over the whole input.
SAMPLE_SIZE, BLOCK_SIZE = 500, 50
# The number of translations that are matched against the references of other rows.
MATCHED_COUNT = 50
MAX_SHIFT = 3
# How much better, in points of chrF or edit similarity, another row must match than the aligned one.
SHIFT_MARGIN = 10
# The edit similarity from which a translation matches a reference, and the chrF from which it copies its source.
MIN_SIMILARITY, COPY_CHRF = 60, 90
# One output, such as an error message, for at least this number and a fifth of the sources is a failure.
MIN_CONSTANT_COUNT = 6


def is_sampled(row: Row, row_count: int) -> bool:
    return row.status != "skipped" and row.index // BLOCK_SIZE % -(-row_count // SAMPLE_SIZE) == 0


def compute_mean_chrf(texts: Sequence[str], other_texts: Sequence[str]) -> float:
    return fmean([Chrf().score_text(text, [other]) for text, other in zip(texts, other_texts, strict=True)] or [0])


def find_sanity_failure(rows: Sequence[Row], languages: LanguagePair) -> str | None:
    """Return why the clean translations of ``rows`` are no translations of their sources, or None."""
    by_source = {row.source: (row.translation or "").strip() for row in rows}
    counts, source_count = Counter(by_source.values()), len(by_source)
    if 2 * counts[""] > source_count:
        return f"{counts['']} of {source_count} translations are empty"
    if source_count > 1 and 2 * len(counts) <= source_count:
        return f"there are only {len(counts)} distinct translations for {source_count} distinct sources"
    if (count := max((n for text, n in counts.items() if text), default=0)) >= max(
        MIN_CONSTANT_COUNT, source_count / 5
    ):
        return f"{count} of {source_count} distinct sources have the same translation"
    copy_count = sum(
        Chrf().score_text(translation.casefold(), [source.casefold()]) >= COPY_CHRF
        for source, translation in by_source.items()
    )
    if languages.source != languages.target and 2 * copy_count > source_count:
        return f"the system copied {copy_count} of {source_count} sources"
    rows = [row for row in rows if row.reference]
    return _find_misalignment([row.translation or "" for row in rows[:MATCHED_COUNT]], [r.references[0] for r in rows])


def _find_misalignment(translations: Sequence[str], references: Sequence[str]) -> str | None:
    leading = references[: len(translations)]
    scores = {0: compute_mean_chrf(translations, leading) + SHIFT_MARGIN}
    for shift in range(1, min(MAX_SHIFT, len(leading) - 2) + 1):
        scores[shift] = compute_mean_chrf(translations[shift:], leading[:-shift])
        scores[-shift] = compute_mean_chrf(translations[:-shift], leading[shift:])
    if shift := max(scores, key=scores.__getitem__):
        return f"the translations are shifted by {shift} rows against the references"
    similarities = process.cdist(translations, references, scorer=fuzz.ratio)
    count = sum(row.max() >= max(MIN_SIMILARITY, row[i] + 2 * SHIFT_MARGIN) for i, row in enumerate(similarities))
    if 2 * count > len(translations):
        return f"{count} of {len(translations)} translations match the reference of another row"
    return None
