"""The verdict, tables and plot of hardening."""

from pathlib import Path

from matplotlib.figure import Figure

from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL
from textattack_nmt.report.page import write_report
from textattack_nmt.report.tables import Summary, Table, format_estimate
from textattack_nmt.storage.files import open_atomic, read_json, write_json

SUMMARY, PLOT = "hardening.json", "hardening.png"
STAGES = ("before", "after")


def format_hardening_verdict(summary: Summary) -> str:
    """A change counts only if its permutation test is significant."""
    if not summary["selected_step"]:
        return (
            "The model did not improve: no checkpoint lowered the loss on noisy text within --max-clean-loss "
            f"{summary['settings']['max_clean_loss']}, so the saved weights are the original ones."
        )
    changes = {
        name: change["value"]
        for name, row in summary["inputs"].items()
        if ((change := row["bleu_change"])["p"] or 1) < SIGNIFICANCE_LEVEL
    }
    if summary["scored_against"] != "reference":
        changes.pop("clean", None)  # The original scores 100 against itself.
    gains = [name for name, change in changes.items() if change > 0 and name != "clean"]
    declines = [f"BLEU fell on {name} input" for name, change in changes.items() if change < 0] + [
        f"critical errors rose on {name} input"
        for name, row in summary["inputs"].items()
        if row["after"]["errors"]["critical"]["interval"][0] > row["before"]["errors"]["critical"]["interval"][1]
    ]
    findings = [
        f"BLEU rose under {', '.join(gains)}" if gains else "BLEU rose significantly under no attack",
        *declines,
    ]
    outcome = "The model did not improve" if not gains else "The result is mixed" if declines else "The model improved"
    return f"{outcome}: {'; '.join(findings)}."


def create_hardening_tables(summary: Summary) -> list[Table]:
    inputs = summary["inputs"]
    reference = "the references"
    if summary["scored_against"] != "reference":
        reference = "each model's own clean translation, and in the clean row the original model's"
    rows = [
        [
            name,
            *(format_estimate(row[stage]["bleu"]) for stage in STAGES),
            format_estimate(row["bleu_change"]),
            *(format_estimate(row[stage]["errors"]["critical"]) for stage in STAGES),
        ]
        for name, row in inputs.items()
    ]
    note = (
        f"{summary['sentences']} held-out sentences, with 95% intervals.\nBLEU is against {reference}.\n"
        f"Step {summary['selected_step']} of {summary['history'][-1]['step']} was kept. {summary['flagged_sentences']} "
        f"of {summary['training_sentences']} training sentences were left out for errors in their translation."
    )
    if summary.get("folds_case"):
        note += "\nThe saved tokenizer reads passages in capitals as lower case, so deploy it with the weights."
    error_rows = [
        [
            error_type,
            *(" to ".join(f"{row[s]['errors'][error_type]['value']:.1f}" for s in STAGES) for row in inputs.values()),
        ]
        for error_type in inputs["clean"]["before"]["errors"]
        if error_type != "critical"
        and any(row[stage]["errors"][error_type]["value"] for row in inputs.values() for stage in STAGES)
    ]
    header = ["Input", "BLEU before", "BLEU after", "Change", "Critical errors before, %", "After, %"]
    tables = [Table("Before and after hardening", header, rows, note)]
    return tables + [Table("Sentences with each error, %", ["Type", *inputs], error_rows)] * bool(error_rows)


def plot_hardening(path: Path, summary: Summary) -> None:
    figure = Figure(figsize=(12, 3.8), dpi=110, layout="constrained")
    loss_axes, bleu_axes, error_axes = figure.subplots(1, 3)
    history, inputs = summary["history"], summary["inputs"]
    for name in ("noisy", "clean"):
        loss_axes.plot([row["step"] for row in history], [row[f"{name}_loss"] for row in history], "o-", label=name)
    loss_axes.axvline(summary["selected_step"], color="grey", linestyle=":", label="kept")
    loss_axes.set(title="Held-out divergence from the original", xlabel="Step", ylabel="Nats a token")
    for offset, stage in zip((-0.2, 0.2), STAGES, strict=True):
        positions = [index + offset for index in range(len(inputs))]
        bleu = [row[stage]["bleu"] for row in inputs.values()]
        errors = [row[stage]["errors"]["critical"] for row in inputs.values()]
        for axes, estimates in ((bleu_axes, bleu), (error_axes, errors)):
            axes.bar(positions, [estimate["value"] for estimate in estimates], 0.4, label=stage)
            axes.vlines(positions, *zip(*(estimate["interval"] for estimate in estimates), strict=True), color="black")
            axes.set_xticks(range(len(inputs)), list(inputs), rotation=20)
    bleu_axes.set(title=f"BLEU against the {summary['scored_against']}")
    error_axes.set(title="Sentences with a critical error, %")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    with open_atomic(path, encoding=None) as file:
        figure.savefig(file, format="png")


def write_hardening_report(output_directory: Path, title: str, summary: Summary) -> None:
    """Write the plot, the page and then ``hardening.json``, which marks the job as finished."""
    verdict = format_hardening_verdict(summary)
    plot_hardening(output_directory / PLOT, summary)
    write_report(
        output_directory,
        title=title,
        verdicts=[verdict],
        tables=create_hardening_tables(summary),
        settings=summary["settings"],
        pictures={"Held-out loss, BLEU and errors before and after hardening": output_directory / PLOT},
    )
    write_json(output_directory / SUMMARY, {"verdict": verdict, **summary})


def format_training_result(output_directory: Path) -> list[object]:
    """Return the blocks that ``train`` prints."""
    if not (output_directory / SUMMARY).exists():
        return [f"Saved in {output_directory}"]
    summary = read_json(output_directory / SUMMARY)
    paths = f"Saved in {output_directory}\nReport: {output_directory / 'report.html'}"
    return [*create_hardening_tables(summary), summary["verdict"], paths]
