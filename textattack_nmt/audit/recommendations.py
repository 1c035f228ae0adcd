"""What to do after an audit: ``next_steps`` in ``audit.json``."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack_nmt.audit.runner import TEST_DIRECTORY
from textattack_nmt.audit.tests.base import AuditTest
from textattack_nmt.core.config.base import Config, format_flag
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import SECRET_OPTIONS
from textattack_nmt.core.phrases import join_phrases
from textattack_nmt.core.summaries import Assessment, Gate, NextStep, TestSummary
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.report.audit_tables import fails_on_clean_text, rank_causes

CAUSE_COUNT = 4


@dataclass(frozen=True)
class RecommendationBuilder:
    """Writes the next steps for the audit in ``output_directory``. ``configs`` are repeated in an audit command."""

    victim: BaseVictim
    data: DataConfig
    tests: Mapping[str, AuditTest]
    configs: Sequence[Config]
    output_directory: Path

    def create_next_steps(
        self, assessment: Assessment, tests: Mapping[str, TestSummary], gate: Gate | None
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
        error_count = sum(test["error_count"] for test in tests.values())
        steps = [_describe_cause(self.tests[name], tests[name], error_count) for name in causes[:CAUSE_COUNT]]
        if noise_names := [name for name in causes if tests[name]["kind"] == "noise"]:
            steps.append(self._suggest_hardening(noise_names[:CAUSE_COUNT]))
        if names := [name for name in assessment["weaknesses"] if self.tests[name].is_optional]:
            descriptions = join_phrases([tests[name]["description"] for name in names], conjunction="or")
            option = " ".join(["--tests", *(f"no-{name}" for name in names)])
            steps.append(_create_step(f"If your input never has {descriptions}, add `{option}`."))
        if causes:
            steps.append(
                _create_step("To accept a finding, put its id on a line of a file, and add `--accepted FILE`.")
            )
        return [*steps, self._suggest_comparison()]

    def _suggest_hardening(self, noise_names: Sequence[str]) -> NextStep:
        victim_config, directory = self.victim.config, self.output_directory
        if Capability.GRADIENTS in self.victim.capabilities and victim_config.model:
            victim_options = _format_options(victim_config, ("decoder", "timeout", "concurrency"))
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
        victim_config, directory = self.victim.config, self.output_directory
        if not (backend_name := victim_config.get_backend_name()):
            return _create_step(f"After a change, audit the system again with `baseline={str(directory)!r}`.")
        flag, variable = format_flag(backend_name), f"TRANSLATE_{backend_name.upper()}"
        # Of some secret options, only the victim's name is left.
        is_lost = backend_name in SECRET_OPTIONS and victim_config.get_backend_value() == self.victim.backend.get_name()
        text = f"After a change, compare with this audit, naming the new system in {variable if is_lost else flag}"
        arguments = _format_options(victim_config, ("src_lang", "tgt_lang", *[backend_name] * is_lost))
        arguments += [flag, f'"${variable}"'] if is_lost else []
        arguments += [argument for config in self.configs for argument in _format_options(config)]
        arguments += [*_format_option("baseline", directory), *_format_option("out", f"{directory}-next")]
        return _create_step(f"{text}:", "audit", *arguments)

    def _format_data(self) -> list[str]:
        """Name the user's input, or the stored sentences if it cannot be read again."""
        data = self.data
        inputs = [data.source, data.data, data.dataset, data.test_set, data.sample]
        paths = [path for path in (data.source, data.data, *data.reference) if path]
        if any(inputs) and all(Path(path).is_file() and not path.startswith("/dev/") for path in paths):
            return _format_options(data)
        path = self.output_directory / TEST_DIRECTORY / "clean" / "adversarial.txt"
        return [*_format_option("source", path), "--format", "text"]


def _create_step(text: str, *arguments: str) -> NextStep:
    return {"text": text, "command": " ".join(["nmt-attack", *arguments]) if arguments else None}


def _describe_cause(test: AuditTest, summary: TestSummary, error_count: int) -> NextStep:
    share = f"{100 * summary['error_count'] / error_count:.0f}% of the errors come from {test.description}"
    return _create_step(f"{share}. {test.recommended_fix}".strip())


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
