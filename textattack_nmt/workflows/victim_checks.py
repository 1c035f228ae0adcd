"""Checks on a victim whose output its fingerprint does not determine."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import batched, islice
from math import sqrt
from pathlib import Path
from statistics import fmean, pstdev

from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Pair, Row, Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.metrics.ngram import Chrf
from textattack_nmt.metrics.sanity import MAX_SHIFT, SHIFT_MARGIN, compute_mean_chrf

PROBE_SIZE, METERED_PROBE_SIZE = 32, 8
VERIFICATION_BATCH_SIZE = 2048
# A victim that samples has changed if its output moves this many standard errors beyond its own variation.
MAX_STANDARD_ERRORS = 3.5


def detect_sampling(victim: BaseVictim, pairs: Iterable[Pair]) -> bool:
    """Translate the first sources twice, the second time in reverse order, and return whether any differs.

    Raises ``ModelError`` if the outputs are shifted against their sources, as under a banner line.
    """
    if victim.is_deterministic:
        return False
    leading_pairs = [Pair(pair.source) for pair in islice(pairs, 8 * PROBE_SIZE)]
    reasons = victim.get_skip_reasons(leading_pairs, teacher_forcing=False)
    valid_sources = (pair.source for pair, reason in zip(leading_pairs, reasons, strict=True) if not reason)
    sources = list(dict.fromkeys(valid_sources))[: METERED_PROBE_SIZE if victim.is_metered else PROBE_SIZE]
    if not sources:
        return False
    first = victim.translate_texts(sources)
    second = [translation.text for translation in victim.translate_again(sources[::-1])]
    if first == second[::-1]:
        return False
    aligned_chrf = compute_mean_chrf(first, second[::-1])
    for shift in range(1, min(MAX_SHIFT, (len(sources) - 1) // 2) + 1):
        late_chrf = compute_mean_chrf(first[2 * shift :], second[2 * shift :][::-1])
        early_chrf = compute_mean_chrf(first[: -2 * shift], second[: -2 * shift][::-1])
        if max(late_chrf, early_chrf) > aligned_chrf + 3 * SHIFT_MARGIN:
            raise ModelError(f"the victim's output is shifted by {shift} line(s); does it print a banner on stdout?")
    return True


def resample_rows(victim: BaseVictim, rows: Sequence[Row]) -> list[Row]:
    """Add a second clean translation to each row, as the control for a victim that samples.

    An attacked translation that a search selected is drawn again, since the search also selected on sampling noise.
    """
    scored_rows = [row for row in rows if row.status != "skipped"]
    selected_rows = [row for row in scored_rows if row.edits and row.queries > 2]
    sources = [*(row.source for row in scored_rows), *(row.adversarial_source for row in selected_rows)]
    translations = iter(victim.translate_again(sources) if sources else ())
    repeated = {row.index: next(translations) for row in scored_rows}
    attacked = {row.index: repeated[row.index] for row in scored_rows if not row.edits}
    attacked |= {row.index: next(translations) for row in selected_rows}

    def update_row(row: Row) -> Row:
        if row.index in attacked:
            clean = Translation(row.translation or "", "translation" in row.truncated)
            row = row.add_translations(clean, attacked[row.index])
        return replace(row, repeated_translation=repeated[row.index].text)

    return [row if row.status == "skipped" else update_row(row) for row in rows]


def verify_stored_rows(
    victim: BaseVictim, rows: Iterable[Row], output_directory: Path, *, is_exact: bool = True
) -> bool:
    """Translate the stored ``rows`` afresh, raise ``InputError`` if they change, and return whether there were any.

    Unless ``is_exact``, up to half may differ, since a server's output can depend on its load.
    """
    has_rows = False
    for batch in batched((row for row in rows if row.status != "skipped"), VERIFICATION_BATCH_SIZE):
        has_rows = True
        if batch[0].repeated_translation is not None:
            is_unchanged = _is_within_variation(victim, list({row.source: row for row in batch}.values()))
        else:
            stored = {row.source: row.translation for row in batch}
            stored |= {row.adversarial_source: row.adversarial_translation for row in batch}
            fresh = zip(victim.translate_uncached(list(stored)), stored.values(), strict=True)
            is_unchanged = sum(new.text != old for new, old in fresh) <= (0 if is_exact else len(stored) // 2)
        if not is_unchanged:
            raise InputError(
                f"{output_directory} holds results of a victim that translated differently; choose another --out"
            )
    return has_rows


def _is_within_variation(victim: BaseVictim, rows: Sequence[Row]) -> bool:
    differences = [
        Chrf().score_text(row.repeated_translation or "", [row.translation or ""])
        - Chrf().score_text(translation.text, [row.translation or ""])
        for row, translation in zip(rows, victim.translate_uncached([row.source for row in rows]), strict=True)
    ]
    margin = SHIFT_MARGIN / sqrt(len(rows))  # Keeps a few equal differences from having no variance.
    return fmean(differences) <= MAX_STANDARD_ERRORS * pstdev(differences) / sqrt(len(rows)) + margin
