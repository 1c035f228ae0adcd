"""What to do after an audit: ``next_steps`` in ``audit.json``."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack_nmt.audit.runner import TEST_DIRECTORY
from textattack_nmt.audit.tests.base import AuditTest
from textattack_nmt.core.config.base import Config, format_flag
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.guard import GuardConfig
from textattack_nmt.core.config.victim import SECRET_OPTIONS
from textattack_nmt.core.phrases import format_count, join_phrases
from textattack_nmt.core.summaries import Assessment, Gate, NextStep, TestSummary
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.metrics.error_rates import count_error_types
from textattack_nmt.report.audit_tables import fails_on_clean_text, format_guard_effect, rank_causes

CAUSE_COUNT = 4
# For the errors of unedited text, whose cause is their type.
FIXES_BY_TYPE = {
    "glossary": "Give the system the glossary, or correct its terms.",
    "placeholder": "The system changes placeholders or markup in your own strings.",
    "untranslated": "Check the target language and script that the system is asked for.",
    "corruption": "Check the encoding and the detokenization of the system's output.",
    "hallucination": "If the system is an LLM, check that its prompt asks for the translation alone.",
    "omission": "Check the system's limit on the length of its output.",
}


@dataclass(frozen=True)
class RecommendationBuilder:
    """Writes the next steps for the audit in ``output_directory``. ``configs`` are repeated in an audit command."""

    victim: BaseVictim
    data: DataConfig
    tests: Mapping[str, AuditTest]
    configs: Sequence[Config]
    output_directory: Path

    def create_next_steps(
        self, assessment: Assessment, tests: Mapping[str, TestSummary], gate: Gate | None, trial_skip_reason: str | None
    ) -> list[NextStep]:
        if assessment["status"] == "broken":
            path = self.output_directory / TEST_DIRECTORY / "clean" / "results.csv"
            return [_create_step(f"Check the languages and how the system is called. Its output is in {path}.")]
        if assessment["status"] == "inconclusive":
            return [_create_step("Audit more sentences, each within the system's length limit.")]
        if fails_on_clean_text(tests):
            text = "Fix the clean translations first: check the languages and any prompt, or use a stronger model."
            return [_create_step(text), self._suggest_comparison()]
        failed_names = [failure["test"] for failure in gate["failures"]] if gate else []
        causes = rank_causes(tests, failed_names or assessment["weaknesses"])
        steps = [_describe_cause(self.tests[name], tests[name]) for name in causes[:CAUSE_COUNT]]
        steps += self._suggest_guard([tests[name] for name in causes], trial_skip_reason)
        if noise_names := [name for name in causes if tests[name]["kind"] == "noise"]:
            steps.append(self._suggest_hardening(noise_names[:CAUSE_COUNT]))
        # A placeholder error in a clean translation shows that the user's input has such syntax.
        has_syntax = "placeholder" in count_error_types(tests["clean"])
        if not has_syntax and (names := [name for name in assessment["weaknesses"] if self.tests[name].is_optional]):
            descriptions = join_phrases([tests[name]["description"] for name in names], conjunction="or")
            option = " ".join(["--tests", *(f"no-{name}" for name in names)])
            steps.append(_create_step(f"If your input never has {descriptions}, add `{option}`."))
        if causes:
            text = (
                "To accept a finding, set its decision in findings.xlsx to accept, and pass that file as `--accepted`."
            )
            steps.append(_create_step(text))
        return [*steps, self._suggest_comparison()]

    def _suggest_guard(self, causes: Sequence[TestSummary], skip_reason: str | None) -> list[NextStep]:
        if skip_reason:
            is_useful = causes and not self.victim.config.guard
            text = f"`--guard` repairs input and protects markup for any system. It was not tried: {skip_reason}."
            return [_create_step(text)] if is_useful else []
        effects = [effect for test in causes if (effect := test["guard"])]
        count, remaining_count = sum(e["row_count"] for e in effects), sum(e["error_count"] for e in effects)
        if remaining_count == count:
            return []
        text = f"The guard fixed {count - remaining_count} of {format_count(count, 'finding')}. "
        if not (arguments := self._format_victim(())):
            return [_create_step(f"{text}Wrap the system in `guard_translator`, and audit it with `guard=True`.")]
        options = {
            name: getattr(c, name) for c in self.configs for name in ("glossary", "protect") if getattr(c, name, None)
        }
        arguments += [
            argument for name, value in options.items() for argument in _format_option(f"guard_{name}", value)
        ]
        text += "Add `--guard` to the next audit to test it afresh, and translate with:"
        return [_create_step(text, "translate", *arguments, "--guard")]

    def _suggest_hardening(self, noise_names: Sequence[str]) -> NextStep:
        victim_config, directory = self.victim.config, self.output_directory
        if Capability.GRADIENTS in self.victim.capabilities and victim_config.model:
            victim_options = _format_options(
                victim_config, ("decoder", "timeout", "concurrency", *GuardConfig.get_options())
            )
            arguments = [*victim_options, *self._format_data(), *_format_option("from_audit", directory)]
            text = "Harden the model against the noise that it failed on, preferably with other text than you audit:"
            return _create_step(text, "train", *arguments, *_format_option("out", f"{directory}-hardened"))
        languages = [
            *_format_option("src_lang", victim_config.src_lang),
            *_format_option("tgt_lang", victim_config.tgt_lang),
        ]
        arguments = ["--recipe", "natural", "--noise", *noise_names, *languages, *self._format_data()]
        text = "If you can retrain the system, run this on its training data to add such noise:"
        return _create_step(text, "augment", *arguments, *_format_option("out", f"{directory}-noisy"))

    def _suggest_comparison(self) -> NextStep:
        directory = self.output_directory
        if not (arguments := self._format_victim(("src_lang", "tgt_lang"))):
            return _create_step(f"After a change, audit the system again with `baseline={str(directory)!r}`.")
        arguments += [argument for config in self.configs for argument in _format_options(config)]
        arguments += [*_format_option("baseline", directory), *_format_option("out", f"{directory}-next")]
        return _create_step("After a change, compare the new system with this audit:", "audit", *arguments)

    def _format_victim(self, excluded: Sequence[str]) -> list[str]:
        """Return the options that name the victim, with a variable for a secret one, or none for a Python object."""
        config = self.victim.config
        if not (backend_name := config.get_backend_name()):
            return []
        # Of some secret options, only the victim's name is left.
        is_lost = backend_name in SECRET_OPTIONS and config.get_backend_value() == self.victim.backend.get_name()
        variable = [format_flag(backend_name), f'"$TRANSLATE_{backend_name.upper()}"'] if is_lost else []
        return [*variable, *_format_options(config, (*excluded, *[backend_name] * is_lost))]

    def _format_data(self) -> list[str]:
        """Name the user's input, or the stored sentences if it cannot be read again."""
        data = self.data
        paths = [path for path in (data.source, data.data, *data.reference) if path]
        if data.has_input and all(Path(path).is_file() and not path.startswith("/dev/") for path in paths):
            return _format_options(data)
        path = self.output_directory / TEST_DIRECTORY / "clean" / "adversarial.txt"
        return [*_format_option("source", path), "--format", "text"]


def _create_step(text: str, *arguments: str) -> NextStep:
    return {"text": text, "command": " ".join(["nmt-attack", *arguments]) if arguments else None}


def _describe_cause(test: AuditTest, summary: TestSummary) -> NextStep:
    """The test's own advice is left out if the guard fixes most of its findings."""
    name = test.description[0].upper() + test.description[1:]
    text = f"{name}: {summary['error_count']} of {summary['row_count']} errors"
    text += f", {effect} with `--guard`." if (effect := format_guard_effect(summary)) else "."
    if (guard := summary["guard"]) and 2 * guard["error_count"] < guard["row_count"]:
        return _create_step(text)
    type_fix = FIXES_BY_TYPE.get(next(iter(count_error_types(summary)))) if test.kind == "clean" else None
    return _create_step(" ".join(filter(None, (text, test.recommended_fix, type_fix))))


def _format_options(config: Config, excluded: Sequence[str] = ()) -> list[str]:
    """Return the quoted arguments for the options of ``config`` that differ from their defaults."""
    return [
        argument
        for name, (default, _) in config.get_options().items()
        if name not in excluded and getattr(config, name) != default
        for argument in _format_option(name, getattr(config, name))
    ]


def _format_option(name: str, value: object) -> list[str]:
    if value is True:
        return [format_flag(name)]
    values = [str(item) for item in (value if isinstance(value, tuple) else [value])]
    if any(item.startswith("-") for item in values):  # argparse would read it as an option.
        return [f"{format_flag(name)}={shlex.quote(item)}" for item in values]
    return [format_flag(name), *map(shlex.quote, values)]
