"""Options of ``audit``."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.config.runtime import RuntimeConfig


@dataclass(frozen=True, kw_only=True)
class AuditConfig(Config):
    """The options that determine an audit's inputs."""

    title = "audit"

    effort: float = option(1.0, "scales the number of inputs of every test", type=float, minimum=0.01, maximum=1000)
    tests: tuple[str, ...] = option(
        (),
        "tests beside clean: names, all, noise, behavior or FILE.py; no-NAME omits one (default: all)",
    )
    seed: int = option(0, "seed of every random edit", type=int, minimum=0, maximum=2**32 - 1)
    protect: tuple[str, ...] = option(
        (), "a regular expression whose matches get no noise; no-KIND unprotects one kind of span, and none all"
    )


@dataclass(frozen=True, kw_only=True)
class AuditRuntimeConfig(RuntimeConfig):
    try_guard: str | None = option(
        None,
        "whether findings are translated again with --guard (default: unless that costs requests or --measure is none)",
        type=lambda value: ("no", "yes")[value] if isinstance(value, bool) else value,
        choices=("yes", "no"),
    )
