"""The figures of ``compare`` and ``study``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from textattack_nmt.report.tables import FIGURES, Summary, get_figure
from textattack_nmt.storage.files import open_atomic

MARKERS = "osD^vP*X<>"


def _create_axes(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6.6, 4.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def _save_figure(figure: Figure, path: Path) -> None:
    with open_atomic(path, encoding=None) as file:
        figure.savefig(file, format="png")


def plot_trade_off(path: Path, summaries: Mapping[str, Summary]) -> None:
    """Damage against source preservation. The upper right corner is the most damage for the least change."""
    has_similarity = all(get_figure(summary, "source.similarity") is not None for summary in summaries.values())
    names = ("source.similarity" if has_similarity else "source.chrf", "damage.bleu_drop")
    figure, axes = _create_axes(
        "Damage against source preservation (95% intervals)", *(FIGURES[name][0] for name in names)
    )
    for number, (label, summary) in enumerate(summaries.items()):
        x, y = (get_figure(summary, name) for name in names)
        if x is not None and y is not None:
            x_error, y_error = (
                [[abs(bound - center)] for bound in summary["intervals"][name] or (center, center)]
                for name, center in zip(names, (x, y), strict=True)
            )
            marker = MARKERS[number % len(MARKERS)]
            axes.errorbar(
                x, y, y_error, x_error, fmt=marker, capsize=2, elinewidth=0.8, label=label.replace("$", r"\$")
            )
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", frameon=False, ncols=3, fontsize="small")
    _save_figure(figure, path)


def plot_anchors(path: Path, title: str, measure: str, points: Sequence[Mapping[str, Any]]) -> None:
    figure, axes = _create_axes(title, "Anchor (0 is the start of the sentence)", f"{measure}, with 95% interval")
    valid_points = {
        anchor: point for anchor, point in enumerate(points) if point["value"] is not None and point["interval"]
    }
    axes.plot(list(valid_points), [point["value"] for point in valid_points.values()], marker="o")
    low, high = ([point["interval"][side] for point in valid_points.values()] for side in (0, 1))
    axes.fill_between(list(valid_points), low, high, alpha=0.15)
    axes.set_xticks(range(len(points)))
    _save_figure(figure, path)
