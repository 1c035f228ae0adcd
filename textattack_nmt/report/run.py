"""The verdicts and tables of ``run``, ``replay``, ``score`` and ``check``."""

from collections import defaultdict
from collections.abc import Mapping

from textattack_nmt.core.phrases import format_count, join_phrases
from textattack_nmt.metrics.error_rates import CRITICAL, count_error_types, get_error_rates
from textattack_nmt.report.tables import FIGURES, SCORES, Summary, Table, format_estimate, format_figure, get_figure


def format_gate_verdict(gate: Mapping[str, object]) -> str:
    return f"Gate {gate['verdict']}: {gate['reason']}."


def format_error_verdict(summary: Summary, group: str, noun: str) -> str:
    """Return the headline for the errors in ``group``. ``noun`` names them, such as "a new critical error"."""
    counts = summary["error_counts"][group]
    if not counts:
        return "No sentence could be checked for errors."
    row_count = summary["rows"]["total"] - summary["rows"]["skipped"]
    type_counts = count_error_types(get_error_rates(summary, group))
    by_type = ": " + ", ".join(f"{count} {name}" for name, count in type_counts.items()) if type_counts else ""
    value, _, interval = format_figure(summary, f"{group}.{CRITICAL}").partition(" ")
    beyond = " beyond the victim's own variation" if group == "new_errors" and summary.get("victim_samples") else ""
    return f"{counts[CRITICAL]} of {row_count} translations have {noun} ({value}% {interval}{beyond}){by_type}."


def format_bleu_verdict(summary: Summary) -> str:
    drop, accuracy = get_figure(summary, "damage.bleu_drop"), get_figure(summary, "clean.word_accuracy")
    if accuracy is not None and not get_figure(summary, "source.words_edited"):
        attacked = summary["adversarial"]["word_accuracy"]
        return f"Word accuracy goes from {accuracy:.1f} to {attacked:.1f} under an attack on the decoder input."
    if drop is None:
        return "No BLEU drop can be given: no sentence was scored, or the clean BLEU is 0."
    return (
        f"BLEU, the paper's measure, {'falls' if drop > 0 else 'goes'} from {summary['clean']['bleu']:.1f} to "
        f"{summary['adversarial']['bleu']:.1f} ({-drop or 0:+.0f}%) with "
        f"{get_figure(summary, 'source.words_edited') or 0:.0f}% of source words edited "
        f"(source chrF {summary['source']['chrf']:.0f})."
    )


def format_verdicts(summary: Summary) -> list[str]:
    """Return the headline, and then the other conclusions."""
    gate = [format_gate_verdict(summary["gate"])] if summary.get("gate") else []
    if "adversarial" not in summary:
        return [format_error_verdict(summary, "errors", "a critical error"), *format_coverage(summary), *gate]
    has_errors = "new_errors" in summary and summary["settings"].get("side") != "target"
    if not has_errors:
        return [format_bleu_verdict(summary), *gate]
    headline = format_error_verdict(summary, "new_errors", "a new critical error")
    return [headline, *format_coverage(summary), format_bleu_verdict(summary), *gate]


def format_coverage(summary: Summary) -> list[str]:
    """Return the lines that follow a headline: the tiers behind it, and what they did not judge."""
    if not (detectors := summary.get("detectors")):
        return []
    judge = detectors.get("judge")
    tiers = ["rules", *["local models"] * (detectors.get("models") != "none"), *[f"the judge {judge}"] * bool(judge)]
    unjudged_types = summary["unjudged_types"]
    limited_types = {name: why for name, why in summary.get("limited_types", {}).items() if name not in unjudged_types}
    caveat = (
        ""
        if judge
        else " Meaning was not checked in full, so a translation may be wrong without a finding; add --judge."
    )
    rows = summary.get("unjudged_rows", {}).items()
    return [
        f"Checked by {join_phrases(tiers)}.{caveat}",
        *(f"Not judged: {format_count(count, 'row')} ({reason})." for reason, count in rows),
        *_format_types("Not judged", unjudged_types),
        # The caveat states the limit on mistranslation.
        *_format_types(
            "Judged in part", {name: why for name, why in limited_types.items() if name != "mistranslation"}
        ),
    ]


def _format_types(label: str, reasons: Mapping[str, str]) -> list[str]:
    types_by_reason = defaultdict(list)
    for name, reason in reasons.items():
        types_by_reason[reason.rstrip(".")].append(name)
    groups = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in types_by_reason.items())
    return [f"{label}: {groups}."] if groups else []


def create_error_table(summary: Summary, labels: Mapping[str, str]) -> Table:
    """Return the percentage of rows by error type, with a column for each group in ``labels``."""
    names = [name for name, rate in summary["errors"].items() if rate is not None]
    rows = [
        ["any critical" if name == CRITICAL else name, *(format_figure(summary, f"{group}.{name}") for group in labels)]
        for name in names
    ]
    return Table("", ["Rows with an error, %", *labels.values()], rows)


def _create_check_tables(summary: Summary) -> list[Table]:
    table, counts = create_error_table(summary, {"errors": "Translation"}), summary["rows"]
    untranslated = f" ({counts['untranslated']} without a translation)" if counts.get("untranslated") else ""
    note = (
        f"{counts['total']} rows: {counts['checked']} checked, {counts['skipped']} skipped{untranslated}. "
        + (f"Not counted: {format_count(counts['accepted'], 'accepted finding')}. " if counts.get("accepted") else "")
        + "Brackets are 95% intervals."
    )
    return [Table(table.title, table.header, table.rows, note)]


def create_tables(summary: Summary) -> list[Table]:
    if "adversarial" not in summary:
        return _create_check_tables(summary)
    tables = []
    if "new_errors" in summary:
        labels = {"new_errors": "New", "errors": "Clean", "adversarial_errors": "Attacked"}
        tables.append(create_error_table(summary, labels))
    if replay := summary.get("replay"):
        tables.append(_create_replay_table(summary, replay))
    scores = [
        [SCORES.get(key, key), format_figure(summary, f"clean.{key}"), format_figure(summary, f"adversarial.{key}")]
        for key in summary["clean"]
    ]
    others = [
        [label, format_figure(summary, name)]
        for name, (label, _) in FIGURES.items()
        if get_figure(summary, name) is not None
    ]
    return [
        *tables,
        Table("", ["Translation", "Clean", "Attacked"], scores),
        Table("", ["Attack", ""], others, _format_notes(summary)),
    ]


def _create_replay_table(summary: Summary, replay: Summary) -> Table:
    change = replay["bleu_change"]
    rows = [
        ["Attacked BLEU of the old model", format_figure(summary, "previous.bleu")],
        ["Change with the new model", f"{format_estimate(change)}, p = {change['p']}"],
        ["Outputs that changed", f"{replay['counts']['changed_output_count']} of {replay['counts']['input_count']}"],
        ["Sentences better / same / worse", f"{replay['better']} / {replay['same']} / {replay['worse']}"],
    ]
    for side, label in (("clean", "Clean"), ("adversarial", "Attacked")):
        if errors := replay.get(f"{side}_errors"):
            rows.append([f"{label} rows with an error fixed / gained", f"{errors['fixed']} / {errors['new']}"])
    return Table("", ["Replay", ""], rows)


def _format_notes(summary: Summary) -> str:
    rows = summary["rows"]
    lines = [
        f"{rows['total']} rows: {rows['attacked']} attacked, {rows['unchanged']} unchanged, {rows['skipped']} skipped. "
        "Brackets are 95% intervals.",
        f"BLEU {summary['signatures']['bleu']}",
    ]
    if summary["scored_against"] != "reference":
        lines.append("No references: BLEU is measured against the victim's clean translation.")
    if summary.get("victim_samples"):
        lines.append("The victim samples, so each source was translated twice and only damage beyond that is counted.")
    if rows["cut"]:
        lines.append(f"In {rows['cut']} rows a translation reached the output limit and was truncated.")
    if rows["clean_bleu_zero"]:
        lines.append(f"{rows['clean_bleu_zero']} rows have a clean BLEU of 0, which cannot be halved.")
    return "\n".join(lines)
