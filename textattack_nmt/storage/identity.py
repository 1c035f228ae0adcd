"""The settings that are stored with a job, and the subset that identifies it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.base import Config
from textattack_nmt.core.config.victim import IDENTITY_OPTIONS, SECRET_OPTIONS, VictimConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.runtime.files import hash_files

FINGERPRINT_KEY, DETECTORS_KEY = "model", "detectors"
MODEL_CHOICES = ("confirmation_encoder", "negation_model")
# These may change between a stop and a resume. The victim is identified by its fingerprint, not its name.
INCIDENTAL_OPTIONS = {"save_steps", *VictimConfig.get_options()} - IDENTITY_OPTIONS
# These are text, even if a file has the same name.
TEXT_OPTIONS = {"src_lang", "tgt_lang", "prefix", "prompt", "protect"}
LIBRARIES = ("textattack-nmt", "textattack", "torch", "transformers", "ctranslate2", "sacrebleu", "sentencepiece")


@dataclass(frozen=True)
class JobIdentity:
    """A key of ``values`` that an older manifest lacks is read from ``defaults``."""

    values: dict[str, Any]
    defaults: dict[str, Any] = field(default_factory=dict)
    # True for a server, which can change or fail while its fingerprint stays the same.
    is_remote: bool = False

    def add_detectors(self, signature: Mapping[str, str]) -> "JobIdentity":
        """Identify the detectors by their versions and the models that loaded, and not by ``auto``."""
        values = {key: value for key, value in self.values.items() if key not in MODEL_CHOICES}
        return replace(self, values=values | {DETECTORS_KEY: dict(signature)})


def serialize_settings(*configs: Config, victim: BaseVictim | None = None) -> dict[str, Any]:
    """Return the options of ``victim`` and ``configs`` under their public names, without secrets."""
    all_configs = [victim.config, *configs] if victim else configs
    settings = {name: getattr(config, name) for config in all_configs for name in config.get_options()}
    for name in SECRET_OPTIONS:
        if settings.get(name):
            settings[name] = victim.get_name() if victim else "(not stored)"
    return settings


def create_job_identity(
    command: str, input_digest: str, victim: BaseVictim | None, *configs: Config, **extra_values: Any
) -> JobIdentity:
    """Identify a job by its input, its victim's fingerprint and its options. A path is replaced by a content hash."""
    values = {"kind of job": command, "input": input_digest, FINGERPRINT_KEY: victim and victim.compute_fingerprint()}
    defaults = {}
    for config in [victim.config, *configs] if victim else configs:
        for name, (default, option) in config.get_options().items():
            if name not in INCIDENTAL_OPTIONS:
                value = getattr(config, name)
                values[name] = value if option.choices or name in TEXT_OPTIONS else hash_path_value(value, option.path)
                defaults[name] = default
    return JobIdentity(values | extra_values, defaults, bool(victim and victim.is_metered))


def hash_path_value(value: Any, path_kind: str | None = None) -> Any:
    """Return the hash of the file that ``value`` names, or of the directory if ``path_kind`` is ``model``."""
    if isinstance(value, tuple):
        return [hash_path_value(item, path_kind) for item in value]
    if not isinstance(value, str) or not value:
        return value
    base = re.split("[=^]", value)[0] if ".py" in value else value  # Options may follow a Python file.
    # A bare word, such as bleu, is a name even if the working directory has such a file.
    if os.path.isfile(base) and (path_kind == "file" or not base.isidentifier()):
        return hash_files(Path(base)) + value.removeprefix(base)
    paths = Path(value).rglob("*") if path_kind == "model" else ()
    weight_files = sorted(path for path in paths if path.suffix in (".safetensors", ".bin"))
    return hash_files(*weight_files) if weight_files else value


def get_library_versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
