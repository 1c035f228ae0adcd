"""Output directories. Each belongs to the one job that its ``job.json`` identifies."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.files import read_json, write_json
from textattack_nmt.storage.identity import DETECTORS_KEY, FINGERPRINT_KEY, JobIdentity, get_library_versions

FORMAT_VERSION, MANIFEST_VERSION = 1, 2
MANIFEST = "job.json"
LOCK = ".lock"
# File managers create these, like hidden files, in any directory that they display.
SYSTEM_FILES = ("thumbs.db", "desktop.ini")
# The judge's calibration writes it before the manifest exists.
JUDGE_JOURNAL = "judge.jsonl"

type Manifest = dict[str, Any]


def create_summary_header(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "settings": settings, "versions": get_library_versions()}


def check_format_version(stored: Mapping[str, object], path: Path) -> None:
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored.get('format_version')}, and this release reads {FORMAT_VERSION}"
        )


def lock_directory(output_directory: Path) -> FileLock:
    return FileLock(output_directory / LOCK)


def list_visible_files(directory: Path) -> list[str]:
    """Return the names of the entries that make ``directory`` count as used."""
    names = (entry.name for entry in directory.iterdir())
    return [name for name in names if not name.startswith(".") and name.lower() not in (*SYSTEM_FILES, JUDGE_JOURNAL)]


def initialize_output_directory(
    output_directory: Path,
    identity: JobIdentity,
    *,
    create_details: Callable[[], Manifest] = dict,
    verify_victim: Callable[[Manifest], None] | None = None,
) -> Manifest:
    """Write ``job.json`` to ``output_directory``, or check the existing one, and return its contents.

    Args:
        output_directory: Refused with ``InputError``, and left untouched, if it holds another job or other files.
        identity: What an existing manifest must match.
        create_details: Returns further keys for a new manifest.
        verify_victim: Called unless the fingerprint shows that the victim is unchanged. It raises if it has changed.
    """
    path = output_directory / MANIFEST
    output_directory.mkdir(parents=True, exist_ok=True)
    # Listed before the manifest is checked, since another worker may be initialising the directory.
    names = list_visible_files(output_directory)
    if not path.exists():
        if names:
            raise InputError(f"{output_directory} already holds other files; choose another --out")
        with lock_directory(output_directory):
            if not path.exists():
                versions = {"format_version": FORMAT_VERSION, "manifest_version": MANIFEST_VERSION}
                manifest = {**versions, "job": identity.values, **create_details()}
                write_json(path, manifest)
                return manifest
    stored = read_json(path)
    check_format_version(stored, path)
    manifest = stored if "manifest_version" in stored else _migrate_manifest(stored, output_directory)
    values = json.loads(json.dumps(identity.values))
    is_unverified = values[FINGERPRINT_KEY] is None or "manifest_version" not in stored
    if is_unverified and verify_victim:
        del values[FINGERPRINT_KEY]
    _check_identity(output_directory, identity.defaults | manifest["job"], values)
    if (is_unverified or identity.is_remote) and verify_victim:
        verify_victim(manifest)
    if "manifest_version" not in stored:
        manifest["job"] = identity.values
        write_json(path, manifest)
    return manifest


def _migrate_manifest(stored: Manifest, output_directory: Path) -> Manifest:
    """Read the manifest of release 0.1.0, whose training checkpoints resume."""
    job = {"protect": ["none"]} | stored["job"]
    if job["kind of job"] != "train":
        raise InputError(f"{output_directory} is from release 0.1.0; its rows can be read, but choose another --out")
    job |= {"goal": [job.get("goal", "bleu")], "until": None if job.get("until") == "budget" else job.get("until")}
    return {**stored, "manifest_version": MANIFEST_VERSION, "job": job}


def _check_identity(output_directory: Path, stored: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    stored = json.loads(json.dumps(stored))
    changed_keys = [key for key, value in values.items() if stored.get(key) != value]
    if not changed_keys:
        return

    if changed_keys == [DETECTORS_KEY]:
        previous = stored.get(DETECTORS_KEY) or {}
        current = dict.fromkeys(previous) | values[DETECTORS_KEY]
        differences = describe_differences(previous, current) if previous else ["an earlier release's"]
        raise InputError(
            f"output directory {output_directory} holds rows from other detectors ({'; '.join(differences)}); "
            "they can be read or replayed, but not continued; choose another --out"
        )

    def format_values(settings: Mapping[str, Any]) -> str:
        return ", ".join(f"{key}={_format_value(settings.get(key))}" for key in changed_keys[:4])

    raise InputError(
        f"output directory {output_directory} was created with {format_values(stored)}; got {format_values(values)}; "
        "pass those values or choose another --out"
    )


def describe_differences(previous: Mapping[str, Any], current: Mapping[str, Any]) -> list[str]:
    """Describe each value of ``current`` that differs from the stored ``previous`` one."""
    return [
        f"{key} was {_format_value(previous.get(key))}, and is {_format_value(value)}"
        for key, value in json.loads(json.dumps(current)).items()
        if previous.get(key) != value and not (key not in previous and value in (None, []))
    ]


def _format_value(value: object) -> str:
    if value is None or value == []:
        return "default"
    return (" ".join(map(str, value)) if isinstance(value, list) else str(value))[:64]
