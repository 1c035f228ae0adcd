"""The regression test: whether a system is worse than a stored one on the same inputs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from textattack_nmt.core.records import Detection, Row
from textattack_nmt.core.summaries import Changes, Comparison, Regression
from textattack_nmt.metrics.ngram import Chrf
from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values, compute_sign_test

# A smaller change in a sentence's chrF or BLEU counts as none.
MIN_SCORE_CHANGE = 5


def get_critical_types(errors: Iterable[Detection]) -> set[str]:
    return {error.type for error in errors if error.is_critical}


def get_counted_types(row: Row, *, is_edited: bool) -> tuple[set[str], set[str]]:
    """Return the critical types of the previous and the current system in a replayed ``row``.

    For the edited input, the types that either system has without the edit are omitted, since it is not their cause.
    Only the rules' errors count in a row that the judge left, since it may have judged one system and not the other.
    """

    def get_types(errors: Iterable[Detection]) -> set[str]:
        return get_critical_types(error for error in errors if error.tier == "rule" or not row.unjudged_reason)

    previous, current = map(get_types, (row.previous_clean_errors, row.errors))
    if not is_edited:
        return previous, current
    inherited = previous | current
    return get_types(row.previous_errors) - inherited, get_types(row.adversarial_errors) - inherited


class RegressionTest:
    """Counts paired changes by comparison. Swapping the systems negates each change, as a sign test requires."""

    def __init__(self) -> None:
        self._comparisons: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._counts = dict.fromkeys(Changes.__annotations__, 0)

    def add_change(self, name: str, change: float, min_change: float = 1, errors: Sequence[object] = ()) -> None:
        """A positive ``change`` is worse. ``errors`` are those of the previous and the current system, if any count."""
        counts = self._comparisons[name]
        counts.update(rows=1, worse=change >= min_change, better=change <= -min_change)
        counts.update({key: int(bool(value)) for key, value in zip(("previous", "current"), errors, strict=False)})

    def add_input(self, name: str, row: Row, *, is_edited: bool) -> int:
        """Compare the errors in the translations of one input of ``row``, and return the change in their number."""
        previous, current = get_counted_types(row, is_edited=is_edited)
        self.add_change(name, change := len(current) - len(previous), errors=(previous, current))
        self._comparisons[name]["unjudged"] += bool(row.unjudged_reason)
        outputs = (
            {row.previous_translation, row.adversarial_translation}
            if is_edited
            else {row.previous_clean_translation, row.translation}
        )
        self._counts["input_count"] += 1
        self._counts["changed_output_count"] += len(outputs) > 1
        self._counts["new_error_count"] += bool(current - previous)
        self._counts["fixed_error_count"] += bool(previous - current)
        return change

    def add_sentence(self, row: Row, references: Sequence[str]) -> None:
        """Compare the clean translations of one of the user's sentences by their rule errors and ``references``."""
        for key, errors in (("previous_rule_error_count", row.previous_clean_errors), ("rule_error_count", row.errors)):
            rule_errors = (error for error in errors if error.is_critical and error.tier == "rule")
            self._counts[key] += sum(max(1, len(error.missing), len(error.added)) for error in rule_errors)
        if references:
            texts = row.previous_clean_translation or "", row.translation or ""
            previous, current = (Chrf().score_text(text, references) for text in texts)
            self.add_change("reference_chrf", previous - current, MIN_SCORE_CHANGE)

    def create_summary(self) -> Regression:
        comparisons = {
            name: Comparison(
                row_count=counts["rows"],
                previous_error_count=counts.get("previous"),
                error_count=counts.get("current"),
                worse_count=int(counts["worse"]),
                better_count=int(counts["better"]),
                p=1.0,
                is_regression=False,
                unjudged_count=counts["unjudged"],
            )
            for name, counts in self._comparisons.items()
        }
        correct_p_values(list(comparisons.values()))
        return {"comparisons": comparisons, "counts": cast(Changes, self._counts)}


def correct_p_values(comparisons: Sequence[Comparison]) -> None:
    """Apply a one-sided sign test to each of ``comparisons``, and Holm's correction to those with a change."""
    counts = {index: (item["worse_count"], item["better_count"]) for index, item in enumerate(comparisons)}
    for index, p_value in adjust_p_values(
        {i: compute_sign_test(*pair) for i, pair in counts.items() if any(pair)}
    ).items():
        comparisons[index].update({"p": float(f"{p_value:.3g}"), "is_regression": p_value < SIGNIFICANCE_LEVEL})
