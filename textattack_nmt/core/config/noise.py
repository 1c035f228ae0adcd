"""Options of natural noise."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class NaturalNoiseConfig(Config):
    noise: tuple[str, ...] = option(
        (), "types of natural noise, each as TYPE[=WEIGHT] or FILE.py[=WEIGHT]; default is all, and TYPE=0 omits one"
    )
    misspellings: str | None = option(
        None, "a file with a word and its misspellings on each line, separated by tabs", path="file"
    )
    noise_pairs: tuple[str, ...] = option(
        (),
        "two line-aligned files, raw and corrected, from which the noise mix and misspellings are learned",
        path="file",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.noise_pairs) not in (0, 2):
            raise InputError(f"--noise-pairs takes 2 files, RAW and CORRECTED; got {len(self.noise_pairs)}")
