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


def _add_legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    """The labels are plain text: none is hidden for a leading underscore, or parsed as mathematics."""
    if handles:
        options: dict[str, Any] = {"loc": "outside lower center", "frameon": False, "ncols": 3, "fontsize": "small"}
        legend = figure.legend(list(handles.values()), ["."] * len(handles), **options)
        for text, label in zip(legend.get_texts(), handles, strict=True):
            text.set(text=label, parse_math=False)


def plot_curves(path: Path, summaries: Mapping[str, Summary], y_label: str) -> None:
    figure, axes = _create_axes("Findings against queries", "Queries spent on the sentence, at most", y_label)
    max_queries, handles = max((summary["curve"][-1][0] for summary in summaries.values()), default=0), {}
    for label, summary in summaries.items():
        queries, rates = zip(*summary["curve"], (max_queries, summary["curve"][-1][1]), strict=True)
        [handles[label]] = axes.step(queries, rates, where="post")
    _add_legend(figure, handles)
    _save_figure(figure, path)


def plot_trade_off(path: Path, summaries: Mapping[str, Summary], damage_figure: str, y_label: str) -> None:
    """Damage against source preservation. The upper right corner is the most damage for the least change."""
    has_similarity = all(get_figure(summary, "source.similarity") is not None for summary in summaries.values())
    names, handles = ("source.similarity" if has_similarity else "source.chrf", damage_figure), {}
    figure, axes = _create_axes("Damage against source preservation (95% intervals)", FIGURES[names[0]][0], y_label)
    for number, (label, summary) in enumerate(summaries.items()):
        x, y = (get_figure(summary, name) for name in names)
        if x is not None and y is not None:
            x_error, y_error = (
                [[abs(bound - center)] for bound in summary["intervals"][name] or (center, center)]
                for name, center in zip(names, (x, y), strict=True)
            )
            marker = MARKERS[number % len(MARKERS)]
            handles[label] = axes.errorbar(x, y, y_error, x_error, fmt=marker, capsize=2, elinewidth=0.8)
    _add_legend(figure, handles)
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
