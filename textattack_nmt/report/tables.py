"""Tables that the terminal and the HTML report share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

type Summary = Mapping[str, Any]
SCORES = {"bleu": "BLEU", "chrf": "chrF", "bertscore": "BERTScore", "word_accuracy": "Word accuracy"}
# The label and number of decimals of each dotted name.
FIGURES = {
    "damage.bleu_drop": ("Relative BLEU drop, %", 1),
    "success.bleu_halved": ("Sentence BLEU halved, %", 1),
    "success.teapot": ("TEAPOT success, %", 1),
    "source.chrf": ("Source chrF", 1),
    "source.similarity": ("Source similarity", 3),
    "source.words_edited": ("Words edited, %", 1),
    "cost.queries": ("Queries a sentence", 1),
}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        body = tabulate(self.rows, self.header, disable_numparse=True)
        return "\n".join(filter(None, (self.title, body, self.note)))


def format_value(value: float | None, interval: Sequence[float] | None = None, decimals: int = 1) -> str:
    if value is None:
        return "n/a"
    bounds = f" [{interval[0]:.{decimals}f}, {interval[1]:.{decimals}f}]" if interval else ""
    return f"{value:.{decimals}f}{bounds}"


def format_estimate(estimate: Mapping[str, Any]) -> str:
    return format_value(estimate["value"], estimate["interval"])


def get_figure(summary: Summary, name: str) -> float | None:
    group, _, key = name.partition(".")
    return summary.get(group, {}).get(key)


def format_figure(summary: Summary, name: str, *, with_interval: bool = True) -> str:
    interval = summary["intervals"].get(name) if with_interval else None
    return format_value(get_figure(summary, name), interval, FIGURES.get(name, ("", 1))[1])
