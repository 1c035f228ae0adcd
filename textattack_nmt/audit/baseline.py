"""An earlier audit as a baseline: its rows, and the settings that a later audit inherits."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from textattack_nmt.audit.result import AuditResult
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.base import Config, format_flag
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.gate import AuditGateConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import Pair
from textattack_nmt.core.summaries import AuditSummary, Record
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.identity import DETECTORS_KEY, JobIdentity
from textattack_nmt.storage.output_directory import MANIFEST, describe_differences
from textattack_nmt.storage.results import ROWS, Results

# The options that decide a verdict.
INHERITED_OPTIONS = {
    name: option
    for config_type in (AuditConfig, AuditGateConfig, DetectorConfig, MeasureConfig)
    for name, (_, option) in config_type.get_options().items()
    if name not in ("baseline", "no_inherit")
}
# Holds a copy of each file that a later audit inherits, since a baseline is often used on another machine.
SETTINGS_DIRECTORY = "settings"


class Baseline(AuditResult):
    """``results`` has the tests that the audit could judge, and ``digest`` identifies their rows."""

    summary: AuditSummary

    def __init__(self, directory: str, output_directory: Path) -> None:
        if Path(directory).resolve() == output_directory.resolve():
            raise InputError("--baseline and --out name the same directory; choose another --out")
        super().__init__(directory)
        self._validate_summary()
        if (assessment := self.summary["assessment"])["status"] in ("broken", "inconclusive"):
            raise InputError(f"--baseline {directory} cannot be compared with: {assessment['reason']}")
        tests = self.summary["tests"].items()
        self.results = {name: Results(self.directory / str(t["directory"])) for name, t in tests if t["row_count"]}
        self.digest = hash_files(*(results.directory / ROWS for results in self.results.values()))[:12]

    def _validate_summary(self) -> None:
        from pydantic import TypeAdapter, ValidationError

        try:
            TypeAdapter(AuditSummary).validate_python(self.summary)
        except ValidationError as error:
            key, message = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"]
            raise InputError(f"--baseline {self.directory} has a damaged audit.json at {key}: {message}") from None

    def get_pairs(self) -> list[Pair]:
        return [Pair(row.source, row.references, row.unit_id, row.file) for row in self.results["clean"]]

    def inherit_options(self, options: Mapping[str, object]) -> Record:
        """Return ``options`` with the baseline's languages and settings in place of those that are None."""
        stored, given = self.summary["settings"], {name: value for name, value in options.items() if value is not None}
        excluded = {name.replace("-", "_") for name in AuditGateConfig.from_mapping(options).no_inherit}
        if unknown_names := excluded - {*INHERITED_OPTIONS, "judge"}:
            raise InputError(f"--no-inherit takes {', '.join(INHERITED_OPTIONS)}, judge; got {min(unknown_names)!r}")
        if stored.get("judge") and "judge" not in {*given, *excluded}:  # A stored file must not decide where texts go.
            raise InputError(
                f"--baseline {self.directory} was judged by {stored['judge']}; name the judge again with --judge and "
                "any --judge-endpoint, or pass --no-inherit judge"
            )
        if given.get("judge") == stored.get("judge") and "judge_threshold" not in given:
            given["judge_threshold"] = stored.get("judge_threshold")
        names = ["src_lang", "tgt_lang", *(name for name in INHERITED_OPTIONS if name not in excluded)]
        inherited = {name: self._get_setting(name) for name in {*names} - given.keys() if stored.get(name) is not None}
        previous, current = ([str(source[key]) for key in names[:2]] for source in (stored, inherited | given))
        if [*map(get_base_language, previous)] != [*map(get_base_language, current)]:
            raise InputError(
                f"--baseline {self.directory} translates {' to '.join(previous)}; got {' to '.join(current)}"
            )
        return inherited | given

    def _get_setting(self, name: str) -> object:
        value = self.summary["settings"][name]
        if name not in INHERITED_OPTIONS or INHERITED_OPTIONS[name].path != "file" or os.path.isfile(value):
            return value
        if (copy := _get_copy_path(self.directory, name, value)).is_file():
            return str(copy)
        raise InputError(
            f"--baseline {self.directory} was made with {format_flag(name)} {value}, which does not exist; "
            f"pass {format_flag(name)} or --no-inherit {name}"
        )

    def describe_differences(self, identity: JobIdentity, settings: Record) -> list[str]:
        """Describe the ``settings`` that are not the baseline's. A file or model is compared by ``identity``."""
        manifest, stored = self.directory / MANIFEST, self.summary["settings"]
        job = read_json(manifest)["job"] if manifest.is_file() else {}
        files = [
            name for name, option in INHERITED_OPTIONS.items() if option.path and stored.get(name) and settings[name]
        ]
        detectors = self.results["clean"].summary["detectors"]
        return [
            *describe_differences(stored, {name: settings[name] for name in INHERITED_OPTIONS if name not in files}),
            *(f"{name} has other content" for name in files if job.get(name) not in (None, identity.values.get(name))),
            *(f"detectors: {text}" for text in describe_differences(detectors, identity.values[DETECTORS_KEY])),
        ]


def store_inherited_files(output_directory: Path, *configs: Config) -> None:
    for config in configs:
        for name, (_, option) in config.get_options().items():
            if option.path == "file" and os.path.isfile(path := getattr(config, name) or ""):
                copy = _get_copy_path(output_directory, name, path)
                copy.parent.mkdir(exist_ok=True)
                if not (copy.exists() and copy.samefile(path)):
                    shutil.copyfile(path, copy)


def _get_copy_path(directory: Path, name: str, path: str) -> Path:
    return directory / SETTINGS_DIRECTORY / f"{name}{''.join(Path(path).suffixes)}"
