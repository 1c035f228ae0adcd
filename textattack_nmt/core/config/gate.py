"""The limits of a release gate. They may change when a finished job is run again."""

from collections.abc import Mapping
from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, Option, format_flag, option
from textattack_nmt.core.errors import InputError

_PERCENTAGE = Option("", float, minimum=0, maximum=100)


@dataclass(frozen=True, kw_only=True)
class ErrorGateConfig(Config):
    title = "gate"

    max_error_rate: float | None = option(
        None,
        "exit with 1 if more than this percentage of rows, or of any audit test but search, has a critical error",
        type=float,
        minimum=0,
        maximum=100,
    )
    max_type_rate: tuple[str, ...] = option((), "TYPE=PERCENT: a further limit on the errors of one type")

    def __post_init__(self) -> None:
        for name in self.get_options():
            if isinstance(limits := getattr(self, name), Mapping):
                object.__setattr__(self, name, [f"{key}={limit}" for key, limit in limits.items()])
        super().__post_init__()

    def parse_limits(self, name: str) -> dict[str, float]:
        """Return the percentages in the option ``name``, by test or type."""
        items = [text.partition("=") for text in getattr(self, name, ())]
        if not all(key and value for key, _, value in items):
            raise InputError(f"{format_flag(name)} takes NAME=PERCENT; got {' '.join(getattr(self, name))}")
        return {key: _PERCENTAGE.parse_value(name, value.removesuffix("%")) for key, _, value in items}

    @property
    def is_enabled(self) -> bool:
        limits = [name for name in self.get_options() if name.startswith("max_") or name in ("fail_over", "baseline")]
        return any(getattr(self, name) not in (None, ()) for name in limits)


@dataclass(frozen=True, kw_only=True)
class NewErrorGateConfig(ErrorGateConfig):
    max_new_errors: int | None = option(
        None,
        "exit with 1 if more than N inputs gain a critical error, from the attack or since the baseline",
        type=int,
        minimum=0,
    )


@dataclass(frozen=True, kw_only=True)
class GateConfig(NewErrorGateConfig):
    fail_over: float | None = option(
        None, "exit with 1 if BLEU drops by more than this percentage", type=float, minimum=-1e6, maximum=1e6
    )


@dataclass(frozen=True, kw_only=True)
class CheckGateConfig(ErrorGateConfig):
    accepted: str | None = option(
        None, "findings that are not counted: a reviewed findings.xlsx, or a file with one id on each line", path="file"
    )


@dataclass(frozen=True, kw_only=True)
class AuditGateConfig(CheckGateConfig, NewErrorGateConfig):
    max_test_rate: tuple[str, ...] = option((), "TEST=PERCENT: the limit of one test, in place of --max-error-rate")
    baseline: str | None = option(
        None, "the --out directory of an earlier audit, whose settings are inherited; exit with 1 on a regression"
    )
    no_inherit: tuple[str, ...] = option((), "options that take their default and not the baseline's value")
