"""The verdict, tables and plot of hardening."""

from pathlib import Path

from matplotlib.figure import Figure

from textattack_nmt.metrics.significance import SIGNIFICANCE_LEVEL
from textattack_nmt.report.page import write_report
from textattack_nmt.report.tables import Summary, Table, format_estimate
from textattack_nmt.storage.files import open_atomic, read_json, write_json

SUMMARY, PLOT = "hardening.json", "hardening.png"
STAGES = ("before", "after")
# A smaller fall in BLEU rounds to zero in the table.
MIN_STATED_FALL = 0.05


def _is_significant(change: Summary, sign: int) -> bool:
    return (change["p"] or 1) < SIGNIFICANCE_LEVEL and sign * change["value"] > 0


def format_hardening_verdict(summary: Summary) -> str:
    """A change counts only if its permutation test is significant. Any other fall in clean BLEU is still stated."""
    if summary.get("selected_step") == 0 and not summary.get("folds_case"):
        return f"The model did not improve: {_describe_unchanged_weights(summary)}"
    inputs, has_references = summary["inputs"], summary["scored_against"] == "reference"
    # Without references, the original scores 100 against itself on clean input.
    changes = {name: row["bleu_change"] for name, row in inputs.items() if has_references or name != "clean"}
    gains = [name for name, change in changes.items() if name != "clean" and _is_significant(change, 1)]
    declines = [
        *(
            f"BLEU fell by {-item['value']:.1f} on {name} input"
            for name, item in changes.items()
            if _is_significant(item, -1)
        ),
        *(
            f"critical errors rose on {name} input"
            for name, row in inputs.items()
            if _is_significant(row["error_change"], 1)
        ),
    ]
    findings = [
        f"BLEU rose under {', '.join(gains)}" if gains else "BLEU rose significantly under no attack",
        *declines,
    ]
    outcome = "The model improved" if gains else "The model did not improve"
    if declines:
        outcome = "The model got worse in part" if gains else "The model got worse"
    sentences = [f"{outcome}: {'; '.join(findings)}."]
    if (clean := changes.get("clean")) and clean["value"] <= -MIN_STATED_FALL and not _is_significant(clean, -1):
        sentences.append(
            f"Clean BLEU fell by {-clean['value']:.1f}, which may be chance on {summary['sentences']} sentences "
            f"(p = {clean['p']:.2f}); check a larger test set."
        )
    if summary.get("selected_step") == 0:
        sentences.append(f"Only the tokenizer changed: {_describe_unchanged_weights(summary)}")
    return " ".join(sentences)


def _describe_unchanged_weights(summary: Summary) -> str:
    return (
        "no checkpoint lowered the loss on noisy text within --max-clean-loss "
        f"{summary['settings']['max_clean_loss']}, so the saved weights are the original ones."
    )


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
    note = f"{summary['sentences']} held-out sentences, with 95% intervals.\nBLEU is against {reference}."
    if "history" in summary:
        note += (
            f"\nStep {summary['selected_step']} of {summary['history'][-1]['step']} of distillation was kept. "
            f"{summary['flagged_sentences']} of {summary['training_sentences']} training sentences were left out for "
            "errors in their translation."
        )
    else:
        note += f"\nThe model was fine-tuned on the references of {summary['training_sentences']} pairs (--loss paper)."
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
    history, inputs = summary.get("history"), summary["inputs"]
    panel_count = 3 if history else 2
    figure = Figure(figsize=(4 * panel_count, 3.8), dpi=110, layout="constrained")
    *_, bleu_axes, error_axes = figure.subplots(1, panel_count)
    if history:
        loss_axes, steps = figure.axes[0], [row["step"] for row in history]
        for name in ("noisy", "clean"):
            loss_axes.plot(steps, [row[f"{name}_loss"] for row in history], "o-", label=name)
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
        pictures={"BLEU and errors before and after hardening": output_directory / PLOT},
    )
    write_json(output_directory / SUMMARY, {"verdict": verdict, **summary})


def format_training_result(output_directory: Path) -> list[object]:
    """Return the blocks that ``train`` prints."""
    if not (output_directory / SUMMARY).exists():
        return [f"Saved in {output_directory}"]
    summary = read_json(output_directory / SUMMARY)
    paths = f"Saved in {output_directory}\nReport: {output_directory / 'report.html'}"
    return [*create_hardening_tables(summary), summary["verdict"], paths]
