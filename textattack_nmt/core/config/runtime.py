"""Options that change the speed of a job and never its identity."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option


@dataclass(frozen=True, kw_only=True)
class RuntimeConfig(Config):
    title = "runtime"

    concurrent_sentences: int | None = option(
        None,
        "sentences attacked at a time (default: as many as still finish some rows every 30 seconds)",
        type=int,
        minimum=1,
    )
