"""Options of the guard, and of the command that translates with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import parse_component_name

REPAIR_STEPS = ("characters", "spacing", "apostrophes", "abbreviations", "spelling", "case", "punctuation")
GUARD_STEPS = ("messages", "masks", "tags", "sentences", *REPAIR_STEPS, "verification", "retry")
# The value of a bare --guard.
ALL_STEPS = "all"


@dataclass(frozen=True, kw_only=True)
class GuardConfig(Config):
    """An empty ``guard`` means no guard. In Python, ``guard=True`` stands for a bare ``--guard``."""

    guard: tuple[str, ...] = option(
        (),
        "repair the victim's input and verify its output; FILE.py adds a step, and no-STEP omits one of repair, "
        + ", ".join(GUARD_STEPS),
    )
    guard_detectors: str = option(
        "auto",
        "which sentences the guard verifies with models as well as rules; auto takes the repaired and suspect ones",
        choices=("auto", "all", "none"),
    )
    guard_glossary: str | None = option(None, "the guard's glossary (default: --glossary)", path="file")
    guard_protect: tuple[str, ...] = option((), "patterns that the guard keeps exact (default: those of --protect)")

    def __post_init__(self) -> None:
        if isinstance(self.guard, bool):
            object.__setattr__(self, "guard", (ALL_STEPS,) * self.guard)
        super().__post_init__()
        valid_values = (ALL_STEPS, "no-repair", *(f"no-{step}" for step in GUARD_STEPS))
        for value in self.guard:
            if value not in valid_values and not parse_component_name(value).is_file:
                raise InputError(
                    f"--guard got {value!r}; it takes FILE.py, or no-STEP with one of repair, {', '.join(GUARD_STEPS)}"
                )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """A guard takes the job's ``glossary`` and ``protect`` unless it has its own."""
        names = ("glossary", "protect") if values.get("guard") else ()
        inherited = {f"guard_{name}": values.get(f"guard_{name}") or values.get(name) for name in names}
        return super().from_mapping({**values, **inherited})

    def remove_guard(self) -> Self:
        return replace(self, **{name: default for name, (default, _) in GuardConfig.get_options().items()})

    def get_guard_steps(self) -> list[str]:
        """Return the built-in steps that are not turned off."""
        omitted = {value.removeprefix("no-") for value in self.guard}
        omitted.update(REPAIR_STEPS if "repair" in omitted else (), ["retry"] if "verification" in omitted else ())
        return [step for step in GUARD_STEPS if step not in omitted]

    def get_guard_files(self) -> list[str]:
        return [value for value in self.guard if parse_component_name(value).is_file]


@dataclass(frozen=True, kw_only=True)
class TranslateConfig(Config):
    title = "input and output"

    source: str = option("-", "the lines to translate; - reads stdin")
    encoding: str = option("utf-8", "encoding of --source; the output is UTF-8")
    log: str | None = option(None, "a JSONL file to write each line's repairs and remaining errors to")
    glossary: str | None = option(None, "source terms and their required translations, for --guard")
    protect: tuple[str, ...] = option((), "regular expressions for text that --guard keeps exact")
