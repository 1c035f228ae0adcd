"""Resolves a hub name or a directory to local files, with one-line errors."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, model_info, snapshot_download
from huggingface_hub.utils import logging as hub_logging

from textattack_nmt.core.errors import ModelError, summarize_error

REQUEST_TIMEOUT_SECONDS = 10
# A socket timeout overflows above 2**31 milliseconds, which is about 24 days.
MAX_TIMEOUT_SECONDS = 86_400
# Settings, vocabularies, chat templates and a repository's own code.
METADATA_SUFFIXES = (".json", ".txt", ".model", ".spm", ".codes", ".jinja", ".py")
# (prefix, suffix) of weight files, by preference. Only the first format that a repository has is downloaded.
WEIGHT_FORMATS = (
    ("adapter_model", ".safetensors"),
    ("adapter_model", ".bin"),
    ("model", ".safetensors"),
    ("pytorch_model", ".bin"),
    ("model", ".bin"),  # CTranslate2
)
LOGIN_HINT = "set HF_TOKEN or run `hf auth login`"


def limit_timeouts() -> None:
    """Cap the hub client's timeouts for this process. Users set them very high to mean "no timeout"."""
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), MAX_TIMEOUT_SECONDS))


# At import, so that the cap also covers the ``from_pretrained`` calls of a script that uses this package.
limit_timeouts()


def select_files(names: list[str], *, weights: bool) -> list[str]:
    """Return the top-level files among ``names`` that loading needs."""
    names = [name for name in names if "/" not in name]
    formats = (
        [name for name in names if name.startswith(start) and name.endswith(end)] for start, end in WEIGHT_FORMATS
    )
    weight_files = next(filter(None, formats), []) if weights else []
    return [name for name in names if name.endswith(METADATA_SUFFIXES)] + weight_files


def resolve_directory(name: str, *, revision: str | None = None, weights: bool = True) -> Path:
    """Return ``name`` if it is a directory, or else a snapshot of that hub model.

    The snapshot is of the newest commit of ``revision``; if the hub cannot serve it, the cached one.
    """
    if Path(name).is_dir():
        return Path(name)
    cached_directory = None
    with suppress(OSError, ValueError):
        cached_directory = Path(
            snapshot_download(name, revision=revision, allow_patterns="config.json", local_files_only=True)
        )
    try:
        # One request with a timeout. Without a network, ``from_pretrained`` retries each file for half a minute.
        with _suppress_hub_warnings():
            repository = model_info(name, revision=revision, timeout=REQUEST_TIMEOUT_SECONDS)
    except Exception as error:  # The exception classes depend on the hub client's HTTP library.
        if cached_directory:
            return cached_directory
        raise ModelError(_describe_hub_error(name, revision, error)) from error
    files = select_files([file.rfilename for file in repository.siblings or ()], weights=weights)
    is_current = cached_directory is not None and cached_directory.name == repository.sha
    # ``snapshot_download`` would show progress bars even with nothing to download.
    if cached_directory and is_current and all((cached_directory / file).is_file() for file in files):
        return cached_directory
    return download_files(name, files, revision=revision)


def download_files(name: str, patterns: list[str], *, revision: str | None = None) -> Path:
    """Download the files of the hub model ``name`` that match ``patterns``, and return the snapshot's directory."""
    try:
        with _suppress_hub_warnings():
            return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except Exception as error:
        raise ModelError(_describe_hub_error(name, revision, error)) from error


def _describe_hub_error(name: str, revision: str | None, error: BaseException) -> str:
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated: accept its terms at https://huggingface.co/{name}, then {LOGIN_HINT}"
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"{name!r} is not a directory or a public hub model; if it is private, {LOGIN_HINT}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no revision {revision!r}"
    if isinstance(error, errors.HFValidationError):
        return f"{name!r} is not a directory or a valid hub name"
    return f"{name!r} is not a directory or a cached model, and downloading it failed: {summarize_error(error)}"


@contextmanager
def _suppress_hub_warnings() -> Iterator[None]:
    logger = hub_logging.get_logger()
    level = logger.level
    logger.setLevel(max(level, hub_logging.ERROR))
    try:
        yield
    finally:
        logger.setLevel(level)


def load_pretrained(loader: Any, name: str, *, weights: bool = False, **options: Any) -> Any:
    """Call ``loader.from_pretrained`` on the hub model or directory ``name``; see ``pretrained.load_directory``.

    ``weights`` is true for a model class, and false for a tokenizer or a configuration.
    """
    from textattack_nmt.runtime.pretrained import load_directory

    directory = resolve_directory(name, weights=weights)
    return load_directory(loader, directory, name=name, weights=weights, **options)
