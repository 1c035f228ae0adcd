"""The verdicts and tables of ``compare``. Each leads with the goal's own measure."""

import csv
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values
from textattack_nmt.report.latex import format_latex_table
from textattack_nmt.report.run import format_coverage
from textattack_nmt.report.spreadsheet import escape_cell
from textattack_nmt.report.tables import FIGURES, SCORES, Summary, Table, format_figure, format_value, get_figure
from textattack_nmt.storage.files import open_atomic

ERROR_RATE, BLEU_DROP, FINDING_RATE = "new_errors.critical", "damage.bleu_drop", "goal.findings"
OTHER_COLUMNS = {
    "adversarial.bleu": "BLEU",
    "adversarial.bertscore": "BERTScore",
    "success.bleu_halved": "Halved, %",
    "source.words_edited": "Edited, %",
    "source.chrf": "Source chrF",
    "source.similarity": "Similarity",
    "cost.queries": "Queries",
}


def _list_tested_figures(comparison: Summary) -> list[str]:
    return list(dict.fromkeys([comparison["goal_figure"], ERROR_RATE, BLEU_DROP]))


def _describe_figure(comparison: Summary, figure: str) -> tuple[str, str]:
    """Return the noun of ``figure``, and the claim about the recipe that leads in it."""
    if figure in (ERROR_RATE, FINDING_RATE):
        goal = ["errors"] if figure == ERROR_RATE else comparison["settings"]["goal"]
        noun = f"new {' or '.join('critical' if name == 'errors' else name for name in goal)} errors"
        return noun, f"finds the most {noun}"
    metric_name = figure.removeprefix("damage.").removesuffix("_drop")
    label = SCORES.get(metric_name, metric_name)
    return f"{label} drop", f"lowers {label} the most"


def format_column_label(comparison: Summary, figure: str) -> str:
    return f"{_describe_figure(comparison, figure)[0].replace('new ', 'New ', 1)}, %"


def describe_finding(comparison: Summary) -> str:
    """Return what counts as a finding under the goal, as the label of a share of sentences."""
    noun, _ = _describe_figure(comparison, figure := comparison["goal_figure"])
    return f"Sentences with {noun if figure in (ERROR_RATE, FINDING_RATE) else noun.removesuffix('drop') + 'halved'}, %"


def _get_p_values(comparison: Summary, recipe: str | None, figure: str) -> dict[str, float]:
    """Return the paired p-value of ``figure`` for each other recipe against ``recipe``."""
    p_values = {}
    for pair in (pair for pair in comparison["paired"] if recipe in (pair["first"], pair["second"])):
        p_value = (pair if figure == BLEU_DROP else pair["errors" if figure == ERROR_RATE else "goal"])["p"]
        p_values[pair["second"] if pair["first"] == recipe else pair["first"]] = 1.0 if p_value is None else p_value
    return p_values


def _list_other_figures(comparison: Summary) -> list[str]:
    summaries = comparison["recipes"].values()
    return [name for name in OTHER_COLUMNS if any(get_figure(summary, name) is not None for summary in summaries)]


def _format_mean(summary: Summary, figure: str, *, with_interval: bool) -> str:
    if (deviation := summary["deviations"].get(figure)) is None:
        return format_figure(summary, figure, with_interval=with_interval)
    spread = f" ± {deviation:.{FIGURES.get(figure, ('', 1))[1]}f}" if with_interval else ""
    return format_figure(summary, figure, with_interval=False) + spread


def _format_p_value(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.0005 else format_value(p_value, None, 3)


def create_comparison_table(comparison: Summary) -> Table:
    summaries, other_figures = comparison["recipes"], _list_other_figures(comparison)
    first, has_seeds = next(iter(summaries), None), any(summary["seeds"] > 1 for summary in summaries.values())
    header, rows = ["Recipe"], {recipe: [recipe] for recipe in summaries}
    for figure in _list_tested_figures(comparison):
        p_values = _get_p_values(comparison, first, figure)
        header += [format_column_label(comparison, figure), "p"]
        for recipe, summary in summaries.items():
            p_value = "" if recipe == first else _format_p_value(p_values.get(recipe))
            rows[recipe] += [_format_mean(summary, figure, with_interval=True), p_value]
    header += [*(OTHER_COLUMNS[figure] for figure in other_figures), "Seconds", *["Seeds"] * has_seeds]
    for recipe, summary in summaries.items():
        rows[recipe] += [_format_mean(summary, figure, with_interval=False) for figure in other_figures]
        rows[recipe] += [format_value(summary["seconds"], None, 0), *[str(summary["seeds"])] * has_seeds]
    notes = [f"Not run: {name}. {reason}" for name, reason in comparison["not_run"].items()]
    if first:
        summary = summaries[first]
        spread = "Figures are means over seeds, ± the standard deviation. " * has_seeds
        notes.insert(
            0,
            f"Clean BLEU {format_figure(summary, 'clean.bleu')} on {summary['rows']['total']} rows, against the "
            f"{summary['scored_against']}. {spread}Brackets are 95% intervals; "
            f"each p is a paired test against {first}.",
        )
    return Table("", header, list(rows.values()), "\n".join(notes))


def write_comparison_tables(output_directory: Path, comparison: Summary) -> None:
    """Write the printed table as ``compare.tex``, its numbers as ``compare.csv``, and the curves as ``curve.csv``."""
    with open_atomic(output_directory / "compare.tex") as file:
        file.write(format_latex_table(create_comparison_table(comparison)))
    summaries, tested_figures = comparison["recipes"], _list_tested_figures(comparison)
    suffixes, other_figures = ("", "_low", "_high", "_sd", "_p"), _list_other_figures(comparison)
    header = ["recipe", *(figure + suffix for figure in tested_figures for suffix in suffixes), *other_figures]
    rows: list[list[Any]] = [[*header, "seconds", "seeds"]]
    for recipe, summary in summaries.items():
        row: list[Any] = [escape_cell(recipe)]
        for figure in tested_figures:
            row += [get_figure(summary, figure), *(summary["intervals"].get(figure) or (None, None))]
            p_values = _get_p_values(comparison, next(iter(summaries)), figure)
            row += [summary["deviations"].get(figure), p_values.get(recipe)]
        row += [*(get_figure(summary, figure) for figure in other_figures), summary["seconds"], summary["seeds"]]
        rows.append(row)
    points = [[escape_cell(recipe), *point] for recipe, summary in summaries.items() for point in summary["curve"]]
    for name, lines in (("compare.csv", rows), ("curve.csv", [["recipe", "queries", "findings"], *points])):
        with open_atomic(output_directory / name, encoding="utf-8-sig") as file:
            csv.writer(file, quoting=csv.QUOTE_STRINGS).writerows(lines)


def format_comparison_verdicts(comparison: Summary) -> list[str]:
    verdicts = (_format_ranking(comparison, figure) for figure in _list_tested_figures(comparison))
    summaries = list(comparison["recipes"].values())
    unjudged_rows = sum((Counter(summary.get("unjudged_rows")) for summary in summaries), Counter[str]())
    coverage = format_coverage(summaries[0] | {"unjudged_rows": unjudged_rows}) if summaries else []
    return [*(list(filter(None, verdicts)) or ["No recipe gave a result to compare."]), *coverage]


def _format_ranking(comparison: Summary, figure: str) -> str | None:
    """Name a winner only if it beats every other recipe, after Holm's correction."""
    summaries: Mapping[str, Summary] = comparison["recipes"]
    values = {name: value for name, s in summaries.items() if (value := get_figure(s, figure)) is not None}
    if not values:
        return None
    best, (noun, claim) = max(values, key=values.__getitem__), _describe_figure(comparison, figure)
    if len(values) == 1:
        return f"{best}: {noun} {values[best]:.1f}%."
    adjusted = adjust_p_values(dict.fromkeys(values.keys() - {best}, 1.0) | _get_p_values(comparison, best, figure))
    if tied := sorted(name for name, p_value in adjusted.items() if p_value >= SIGNIFICANCE_LEVEL):
        return f"No significant difference in {noun} between {best} ({values[best]:.1f}%) and {', '.join(tied)}."
    return f"{best} {claim} ({values[best]:.1f}%, p ≤ {max(adjusted.values()):.2g})."
