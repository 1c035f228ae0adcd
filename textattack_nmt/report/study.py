"""The tables, figures and verdict of ``study``."""

from collections import Counter
from pathlib import Path

from textattack_nmt.report.page import write_report
from textattack_nmt.report.plots import plot_anchors
from textattack_nmt.report.tables import SCORES, Summary, Table, format_estimate

FIGURES = {
    "figure1": ("Figure 1. Attacks at each anchor of the target", "Word accuracy"),
    "figure2": ("Figure 2. Attacks at each anchor of the source", "BLEU"),
    "figure3": ("Figure 3. The first target token's attention on each anchor", "Attention in %"),
}


def format_study_verdict(study: Summary) -> str:
    counts = Counter(claim["verdict"] for claim in study["claims"])
    return (
        f"Of the paper's {counts.total()} claims, {counts['holds']} hold, {counts['reversed']} are reversed "
        f"and {counts['undecided']} are undecided on this model."
    )


def create_study_tables(study: Summary) -> list[Table]:
    settings = study["settings"]
    method = (
        f"{study['sentences']} sentences and {settings['seeds']} seeds, at a rate of {settings['rate']} on both sides. "
        f"Brackets are 95% intervals over both.\nBLEU {study['signature']}"
    )
    claims = [[claim["claim"], claim["verdict"], format_estimate(claim), claim["measure"]] for claim in study["claims"]]
    tables = [
        Table("The paper's claims", ["Claim", "Verdict", "Effect", "Measured as"], claims, method),
        Table(
            "Table 1. Word accuracy, by source-target",
            list(study["table1"]),
            [list(map(format_estimate, study["table1"].values()))],
        ),
    ]
    for score, rows in study.get("table2", {"bleu": {"victim": study["attacks"]}}).items():
        title = f"{'Table 2. ' * ('table2' in study)}{SCORES[score]} under each attack"
        cells = [[model, *map(format_estimate, row.values())] for model, row in rows.items()]
        tables.append(Table(title, ["Model", *study["attacks"]], cells))
    return tables


def write_study_report(output_directory: Path, title: str, study: Summary) -> None:
    for name, (caption, measure) in FIGURES.items():
        plot_anchors(output_directory / f"{name}.png", caption, measure, study[name])
    write_report(
        output_directory,
        title=title,
        verdicts=[format_study_verdict(study)],
        tables=create_study_tables(study),
        settings=study["settings"],
        pictures={caption: output_directory / f"{name}.png" for name, (caption, _) in FIGURES.items()},
    )
