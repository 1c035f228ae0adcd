"""Recognises a victim that does not translate, whose attacked output would show no drop."""

from collections.abc import Sequence
from statistics import fmean

from textattack_nmt.core.records import LanguagePair
from textattack_nmt.metrics.ngram import Chrf

# The number of leading rows that are examined.
SAMPLE_SIZE = 500
MAX_SHIFT = 3
# How much better, in chrF points, shifted rows must match than aligned ones.
SHIFT_MARGIN = 10
# A translation with this chrF against its source is a copy.
COPY_CHRF = 90


def compute_mean_chrf(texts: Sequence[str], other_texts: Sequence[str]) -> float:
    return fmean([Chrf().score_text(text, [other]) for text, other in zip(texts, other_texts, strict=True)] or [0])


def find_shift(translations: Sequence[str], references: Sequence[str]) -> int:
    """Return the number of rows by which ``translations`` lag ``references``, or 0 if they are aligned."""
    translations, references = translations[:64], references[:64]
    scores = {0: compute_mean_chrf(translations, references) + SHIFT_MARGIN}
    for shift in range(1, min(MAX_SHIFT, len(references) - 2) + 1):
        scores[shift] = compute_mean_chrf(translations[shift:], references[:-shift])
        scores[-shift] = compute_mean_chrf(translations[:-shift], references[shift:])
    return max(scores, key=scores.__getitem__)


def find_malfunction(
    sources: Sequence[str], translations: Sequence[str], references: Sequence[str], languages: LanguagePair
) -> str | None:
    """Return why the clean ``translations`` are no translations of ``sources``, or None."""
    by_source = dict(zip(sources, translations, strict=True))
    distinct_count = len({translation.strip() for translation in by_source.values()})
    if len(by_source) > 1 and 2 * distinct_count <= len(by_source):
        return f"the victim gave only {distinct_count} distinct translations for {len(by_source)} distinct sources"
    copy_count = sum(
        Chrf().score_text(translation.casefold(), [source.casefold()]) >= COPY_CHRF
        for source, translation in by_source.items()
    )
    if languages.source != languages.target and 2 * copy_count > len(by_source):
        return f"the victim copied {copy_count} of {len(by_source)} sources"
    if references and (shift := find_shift(translations, references)):
        return f"the translations are shifted by {shift} rows against the references"
    return None
