"""The limits of a release gate."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option


@dataclass(frozen=True, kw_only=True)
class ErrorGateConfig(Config):
    title = "gate"

    max_error_rate: float | None = option(
        None,
        "exit with 1 if more than this percentage of rows has a critical error",
        type=float,
        minimum=0,
        maximum=100,
    )


@dataclass(frozen=True, kw_only=True)
class GateConfig(ErrorGateConfig):
    fail_over: float | None = option(
        None, "exit with 1 if BLEU drops by more than this percentage", type=float, minimum=-1e6, maximum=1e6
    )

    @property
    def is_enabled(self) -> bool:
        return self.fail_over is not None or self.max_error_rate is not None
