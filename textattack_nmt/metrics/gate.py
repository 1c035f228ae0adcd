"""The release gate: a verdict and its reason, from a summary."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from textattack_nmt.core.config.gate import GateConfig
from textattack_nmt.core.records import LanguagePair, Row
from textattack_nmt.metrics.sanity import SAMPLE_SIZE, find_malfunction
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values

PASSED, FAILED, INCONCLUSIVE = "passed", "failed", "inconclusive"
MIN_TESTED_ROWS = 3
# Below this clean BLEU, a relative drop measures nothing.
MIN_CLEAN_BLEU = 1.0
# The percentage of clean translations with a critical error above which few errors can be new.
MAX_CLEAN_ERROR_RATE = 50
# The least mean rise of the graded error score that is a regression.
MIN_ERROR_SCORE_CHANGE = 0.05

type Summary = Mapping[str, Any]


def create_verdict(verdict: str, reason: str, config: GateConfig) -> dict[str, Any]:
    limits = {"fail_over": config.fail_over, "max_error_rate": config.max_error_rate}
    return {"verdict": verdict, "reason": reason, **limits}


def find_coverage_gap(tested_count: int, row_count: int) -> str | None:
    """Return why ``tested_count`` of ``row_count`` non-empty rows are too few to judge, or None."""
    if tested_count < MIN_TESTED_ROWS or 2 * tested_count < row_count:
        return f"only {tested_count} of {row_count} rows were tested; a gate needs half, and at least {MIN_TESTED_ROWS}"
    return None


def evaluate_gate(
    summary: Summary, rows: Iterable[Row], languages: LanguagePair, config: GateConfig
) -> dict[str, Any] | None:
    """Judge the ``summary`` of ``rows`` against the limits in ``config``. Return None if it sets none."""
    if not config.is_enabled:
        return None
    sample = list(islice((row for row in rows if row.status != "skipped"), SAMPLE_SIZE))
    translations = [row.translation or "" for row in sample]
    if not any(map(str.strip, translations)):
        return create_verdict(INCONCLUSIVE, "no sentence was translated", config)
    references = [row.reference or "" for row in sample if row.references]
    if reason := find_malfunction([row.source for row in sample], translations, references, languages):
        return create_verdict(FAILED, reason, config)
    if reason := _find_regression(summary.get("replay", {})):
        return create_verdict(FAILED, reason, config)
    counts = summary["rows"]
    if reason := find_coverage_gap(counts.get("tested", counts["attacked"]), counts["total"] - counts.get("empty", 0)):
        return create_verdict(INCONCLUSIVE, reason, config)
    results = []
    if config.max_error_rate is not None:
        results.append(_check_error_rate(summary, config.max_error_rate))
    if config.fail_over is not None:
        results.append(_check_bleu_drop(summary, config.fail_over))
    verdict = min((verdict for verdict, _ in results), key=[FAILED, INCONCLUSIVE, PASSED].index)
    return create_verdict(verdict, "; ".join(reason for each, reason in results if each == verdict), config)


def _check_bleu_drop(summary: Summary, limit: float) -> tuple[str, str]:
    drop, clean_bleu = summary["damage"]["bleu_drop"], summary["clean"]["bleu"]
    if drop is None or clean_bleu < MIN_CLEAN_BLEU:
        return INCONCLUSIVE, f"the clean BLEU is {clean_bleu or 0:.2f}, too low to measure a drop"
    reason = f"BLEU drops {drop:.2f}%, and the limit is {limit:g}%"
    if drop > limit and summary.get("victim_samples") and summary["intervals"]["damage.bleu_drop"][0] <= 0:
        return INCONCLUSIVE, f"{reason}, but the drop is within the victim's own variation; test more sentences"
    return FAILED if drop > limit else PASSED, reason


def _check_error_rate(summary: Summary, limit: float) -> tuple[str, str]:
    if "new_errors" not in summary:
        return INCONCLUSIVE, "the stored results have no errors; choose another --out"
    if (clean_rate := summary["errors"]["critical"]) > max(limit, MAX_CLEAN_ERROR_RATE):
        return FAILED, f"{clean_rate:.1f}% of the clean translations have a critical error"
    rate = summary["new_errors"]["critical"]
    return (
        FAILED if rate > limit else PASSED,
        f"{rate:.2f}% of rows have a new critical error, and the limit is {limit:g}%",
    )


def _find_regression(replay: Summary) -> str | None:
    """Return the most significant regression from the stored system, after Holm's correction, or None."""
    p_values = {}
    for key, label in (("bleu_change", "attacked BLEU"), ("clean_bleu_change", "clean BLEU")):
        if (change := replay.get(key)) and change["value"] is not None:
            p_values[f"{label} changes by {change['value']:+.2f}"] = change["p"] if change["value"] < 0 else 1.0
    for side in ("clean", "adversarial"):
        if change := replay.get(f"{side}_errors"):
            p_values[f"{change['new']} {side} rows gain a critical error and {change['fixed']} lose one"] = change["p"]
    if change := replay.get("error_score_change"):
        is_worse = change["value"] >= MIN_ERROR_SCORE_CHANGE
        p_values[f"the mean error score rises by {change['value']:.2f}"] = change["p"] if is_worse else 1.0
    adjusted = adjust_p_values(p_values)
    reason = min(adjusted, key=adjusted.__getitem__, default=None)
    if reason and adjusted[reason] < SIGNIFICANCE_LEVEL:
        return f"a regression from the stored system: {reason} (p = {adjusted[reason]:.2g})"
    return None
