"""The settings that are stored with a job, and the subset that identifies it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.base import Config
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.runtime.files import hash_files

FINGERPRINT_KEY = "model"
# These can hold keys, so only the victim's name is stored in their place.
SECRET_OPTIONS = ("command", "endpoint")
# These may change between a stop and a resume. The victim is identified by its fingerprint, not its name.
INCIDENTAL_OPTIONS = {
    *SECRET_OPTIONS,
    *("model", "revision", "device", "timeout", "concurrency", "trust_remote_code", "save_steps"),
}
# These are text, even if a file has the same name.
TEXT_OPTIONS = {"src_lang", "tgt_lang", "prefix", "prompt", "protect"}
LIBRARIES = ("textattack-nmt", "textattack", "torch", "transformers", "ctranslate2", "sacrebleu", "sentencepiece")


@dataclass(frozen=True)
class JobIdentity:
    """A key of ``values`` that an older manifest lacks is read from ``defaults``."""

    values: dict[str, Any]
    defaults: dict[str, Any] = field(default_factory=dict)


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
                values[name] = value if option.choices or name in TEXT_OPTIONS else hash_path_value(value)
                defaults[name] = default
    return JobIdentity(values | extra_values, defaults)


def hash_path_value(value: Any) -> Any:
    """Return the hash of the file or model directory that ``value`` names, or else ``value``."""
    if isinstance(value, tuple):
        return [hash_path_value(item) for item in value]
    if not isinstance(value, str) or not value:
        return value
    base = re.split("[=^]", value)[0] if ".py" in value else value  # Options may follow a Python file.
    # A bare word, such as bleu, is a name even if the working directory has such a file.
    if Path(base).is_file() and not base.isidentifier():
        return hash_files(Path(base)) + value.removeprefix(base)
    weight_files = sorted(path for path in Path(value).rglob("*") if path.suffix in (".safetensors", ".bin"))
    return hash_files(*weight_files) if weight_files else value


def get_library_versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
