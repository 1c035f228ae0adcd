"""The table and verdicts of ``compare``."""

from collections import Counter
from collections.abc import Callable, Mapping

from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values
from textattack_nmt.report.run import format_coverage
from textattack_nmt.report.tables import Summary, Table, format_figure, format_value, get_figure

ERROR_RATE, BLEU_DROP = "new_errors.critical", "damage.bleu_drop"
OTHER_COLUMNS = {
    "adversarial.bleu": "BLEU",
    "adversarial.bertscore": "BERTScore",
    "success.bleu_halved": "Halved, %",
    "source.words_edited": "Edited, %",
    "source.chrf": "Source chrF",
    "source.similarity": "Similarity",
    "cost.queries": "Queries",
}
P_VALUE_GETTERS: dict[str, Callable[[Summary], float | None]] = {
    ERROR_RATE: lambda pair: pair["errors"]["p"],
    BLEU_DROP: lambda pair: pair["p"],
}


def _get_p_values(comparison: Summary, recipe: str | None, figure: str) -> dict[str, float]:
    """Return the paired p-value of ``figure`` for each other recipe against ``recipe``."""
    p_values = {}
    for pair in (pair for pair in comparison["paired"] if recipe in (pair["first"], pair["second"])):
        p_value = P_VALUE_GETTERS[figure](pair)
        p_values[pair["second"] if pair["first"] == recipe else pair["first"]] = 1.0 if p_value is None else p_value
    return p_values


def create_comparison_table(comparison: Summary) -> Table:
    summaries = comparison["recipes"]
    first = next(iter(summaries), None)
    p_values = {figure: _get_p_values(comparison, first, figure) for figure in P_VALUE_GETTERS}
    columns = {
        n: label for n, label in OTHER_COLUMNS.items() if any(get_figure(s, n) is not None for s in summaries.values())
    }
    rows = []
    for recipe, summary in summaries.items():
        cells = [recipe]
        for figure, by_recipe in p_values.items():
            cells += [
                format_figure(summary, figure),
                "" if recipe == first else format_value(by_recipe.get(recipe), None, 3),
            ]
        cells += [format_figure(summary, name, with_interval=False) for name in columns]
        rows.append([*cells, format_value(summary["seconds"], None, 0)])
    notes = [f"Not run: {name}. {reason}" for name, reason in comparison["not_run"].items()]
    if first:
        summary = summaries[first]
        notes.insert(
            0,
            f"Clean BLEU {format_figure(summary, 'clean.bleu')} on {summary['rows']['total']} rows, against the "
            f"{summary['scored_against']}. Brackets are 95% intervals; each p is a paired test against {first}.",
        )
    header = ["Recipe", "New critical errors, %", "p", "BLEU drop, %", "p", *columns.values(), "Seconds"]
    return Table("", header, rows, "\n".join(notes))


def format_comparison_verdicts(comparison: Summary) -> list[str]:
    verdicts = [
        _format_ranking(comparison, ERROR_RATE, "finds the most new critical errors", "new critical errors"),
        _format_ranking(comparison, BLEU_DROP, "lowers BLEU, the paper's measure, the most", "the BLEU drop"),
    ]
    summaries = list(comparison["recipes"].values())
    unjudged_rows = sum((Counter(summary.get("unjudged_rows")) for summary in summaries), Counter[str]())
    coverage = format_coverage(summaries[0] | {"unjudged_rows": unjudged_rows}) if summaries else []
    return [*([verdict for verdict in verdicts if verdict] or ["No recipe gave a result to compare."]), *coverage]


def _format_ranking(comparison: Summary, figure: str, claim: str, noun: str) -> str | None:
    """Name a winner only if it beats every other recipe, after Holm's correction."""
    summaries: Mapping[str, Summary] = comparison["recipes"]
    values = {name: value for name, s in summaries.items() if (value := get_figure(s, figure)) is not None}
    if not values:
        return None
    best = max(values, key=values.__getitem__)
    if len(values) == 1:
        return f"{best}: {noun} {values[best]:.1f}%."
    adjusted = adjust_p_values(dict.fromkeys(values.keys() - {best}, 1.0) | _get_p_values(comparison, best, figure))
    if tied := sorted(name for name, p_value in adjusted.items() if p_value >= SIGNIFICANCE_LEVEL):
        return f"No significant difference in {noun} between {best} ({values[best]:.1f}%) and {', '.join(tied)}."
    return f"{best} {claim} ({values[best]:.1f}%, p ≤ {max(adjusted.values()):.2g})."
