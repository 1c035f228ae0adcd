"""Loads Transformers objects from a local directory: silently, completely, or with a one-line error."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from huggingface_hub import utils as hub_utils
from safetensors import SafetensorError
from transformers import AutoConfig
from transformers.utils import logging as transformers_logging

from textattack_nmt.core.errors import ModelError, summarize_error
from textattack_nmt.runtime import compatibility

LOADING_ERRORS = (
    OSError, ValueError, TypeError, KeyError, AttributeError, RuntimeError, ImportError, EOFError, SafetensorError,
    UnpicklingError,
)  # fmt: skip


@contextmanager
def suppress_library_output() -> Iterator[None]:
    """Hide Transformers' progress bars, load reports and warnings inside the block, unless its logging is verbose."""
    with ExitStack() as stack:
        if (verbosity := transformers_logging.get_verbosity()) >= transformers_logging.WARNING:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.callback(transformers_logging.set_verbosity, verbosity)
            transformers_logging.set_verbosity(max(verbosity, transformers_logging.ERROR))
            if transformers_logging.is_progress_bar_enabled():
                # Transformers' switch also sets the hub's.
                if hub_utils.are_progress_bars_disabled():
                    stack.callback(hub_utils.disable_progress_bars)
                stack.callback(transformers_logging.enable_progress_bar)
                transformers_logging.disable_progress_bar()
        yield


@contextmanager
def report_loading_errors(name: str) -> Iterator[None]:
    """Convert a library's error while loading ``name`` to a ``ModelError``."""
    try:
        yield
    except LOADING_ERRORS as error:
        if "trust_remote_code" in str(error):
            raise ModelError(f"{name} needs to run its own code; pass --trust-remote-code if you trust it") from error
        raise ModelError(f"cannot load the model in {name}: {summarize_error(error)[:300]}") from error


def load_directory(
    loader: Any, directory: Path, *, name: str, weights: bool = False, trust_remote_code: bool = False, **options: Any
) -> Any:
    """Call ``loader.from_pretrained(directory, **options)``. Errors call the model ``name``.

    With ``weights``, ``loader`` is a model class, and a checkpoint that lacks any of its weights is a ``ModelError``.
    """
    with suppress_library_output(), report_loading_errors(name):
        if weights:
            return _load_model(loader, directory, name, trust_remote_code, options)
        if "Tokenizer" in loader.__name__:
            loader, overrides = compatibility.select_tokenizer_loader(loader, directory)
            options = overrides | options
        return loader.from_pretrained(str(directory), trust_remote_code=trust_remote_code, **options)


def _load_model(loader: Any, directory: Path, name: str, trust_remote_code: bool, options: dict[str, Any]) -> Any:
    if overrides := compatibility.get_config_overrides(directory):
        config = AutoConfig.from_pretrained(str(directory), trust_remote_code=trust_remote_code)
        config.update(overrides)
        options = {"config": config, **options}
    model, report = loader.from_pretrained(
        str(directory),
        trust_remote_code=trust_remote_code,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **options,
    )
    # Each version of Transformers reports either names or (name, shape, shape).
    if mismatched_keys := [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]:
        raise ModelError(f"in the checkpoint {name}, the shape of {min(mismatched_keys)} does not match config.json")
    # No caller uses an encoder's pooler, which masked LM checkpoints omit.
    missing_keys = {key for key in report["missing_keys"] if not key.startswith("pooler.")}
    tie_output = "tie_word_embeddings" in overrides
    if missing_keys := compatibility.tie_missing_embeddings(model, missing_keys, tie_output=tie_output):
        raise ModelError(
            f"the checkpoint {name} lacks {len(missing_keys)} weights of {type(model).__name__}, "
            f"such as {min(missing_keys)}"
        )
    compatibility.freeze_sinusoidal_positions(model)
    return model
