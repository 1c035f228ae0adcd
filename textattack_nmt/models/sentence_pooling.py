"""The modules that turn a sentence encoder's token states into its sentence embedding."""

import json
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

import torch

from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.pretrained import report_loading_errors, suppress_library_output

# Maps (tokens, D) states to one embedding.
type PoolingFunction = Callable[[torch.Tensor], torch.Tensor]


def load_pooling(name: str) -> PoolingFunction:
    """Load the modules that follow the transformer in ``name``'s ``modules.json``. The default is mean pooling."""
    manifest_path = hub.resolve_directory(name, weights=False) / "modules.json"
    with suppress_library_output(), report_loading_errors(name):
        entries = json.loads(manifest_path.read_text("utf-8"))[1:] if manifest_path.exists() else []
        # Only cosines are computed, so normalization has no effect.
        entries = [entry for entry in entries if not entry["type"].endswith(".Normalize")]
        paths = [_fetch_module(name, manifest_path.parent, entry) for entry in entries]
        # Importing sentence_transformers takes seconds, and mean pooling does not need it.
        if not entries or (len(entries) == 1 and _is_mean_pooling(paths[0])):
            return lambda states: states.mean(0)
        classes = [resolve_name(":".join(entry["type"].rsplit(".", 1))) for entry in entries]
        modules = [module_class.load(str(path)) for module_class, path in zip(classes, paths, strict=True)]
    sequence = torch.nn.Sequential(*modules).cpu().float().eval().requires_grad_(False)

    def pool_states(states: torch.Tensor) -> torch.Tensor:
        features = {"token_embeddings": states[None], "attention_mask": torch.ones(1, len(states), dtype=torch.long)}
        return sequence(features)["sentence_embedding"][0]

    return pool_states


def _fetch_module(name: str, directory: Path, entry: dict[str, str]) -> Path:
    if not entry["type"].startswith("sentence_transformers."):
        raise ModelError(f"{name} needs the module {entry['type']}, which is not in sentence_transformers")
    path = directory / entry["path"]
    has_weights = any(path.glob("*.safetensors")) or any(path.glob("*.bin"))
    is_complete = (path / "config.json").exists() and (has_weights or not entry["type"].endswith(".Dense"))
    if is_complete or Path(name).is_dir():
        return path
    return hub.download_files(name, [f"{entry['path']}/*"]) / entry["path"]


def _is_mean_pooling(path: Path) -> bool:
    config = json.loads((path / "config.json").read_text("utf-8"))
    modes = {key: value for key, value in config.items() if key.startswith("pooling_mode") and value}
    return modes in ({"pooling_mode_mean_tokens": True}, {"pooling_mode": "mean"})
