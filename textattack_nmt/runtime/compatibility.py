"""Loads checkpoints that the other major version of Transformers saved."""

import json
from pathlib import Path
from typing import Any

import transformers

IS_TRANSFORMERS_4 = transformers.__version__.startswith("4.")


def read_settings(path: Path) -> dict[str, Any]:
    """Return the JSON object in ``path``, or an empty one if the file does not exist."""
    settings = json.loads(path.read_text("utf-8")) if path.is_file() else {}
    if not isinstance(settings, dict):
        raise ValueError(f"{path.name} does not contain a JSON object")
    return settings


def select_tokenizer_loader(loader: Any, directory: Path) -> tuple[Any, dict[str, Any]]:
    """Return the class and the keyword arguments that load the tokenizer in ``directory``."""
    settings = read_settings(directory / "tokenizer_config.json")
    overrides: dict[str, Any] = {}
    if not IS_TRANSFORMERS_4:
        return loader, overrides
    if isinstance(extra_tokens := settings.get("extra_special_tokens"), list):
        overrides = {"extra_special_tokens": {}, "additional_special_tokens": extra_tokens}
    if settings.get("tokenizer_class") == "TokenizersBackend":
        loader = transformers.PreTrainedTokenizerFast
    return loader, overrides


def get_config_overrides(directory: Path) -> dict[str, Any]:
    """Return settings of ``config.json`` that Transformers 5 renamed, and that version 4 would silently ignore."""
    settings = read_settings(directory / "config.json")
    overrides: dict[str, Any] = {}
    if not IS_TRANSFORMERS_4 or str(settings.get("transformers_version", "4.")).startswith(("2.", "3.", "4.")):
        return overrides
    # Version 4 scales T5's decoder output if and only if the embeddings are tied. Version 5 always says they are.
    if settings.get("model_type") == "mt5" or settings.get("scale_decoder_outputs") is False:
        overrides["tie_word_embeddings"] = False
    if rope := dict(settings.get("rope_parameters") or {}):
        if "rope_theta" not in rope:
            raise ValueError("its per-layer rope_parameters need Transformers 5")
        overrides["rope_theta"] = rope.pop("rope_theta")
        if "partial_rotary_factor" in rope:
            overrides["partial_rotary_factor"] = rope.pop("partial_rotary_factor")
        overrides["rope_scaling"] = None if rope.get("rope_type", "default") == "default" else rope
    return overrides


def tie_missing_embeddings(model: Any, missing_keys: set[str], *, tie_output: bool) -> set[str]:
    """Tie embeddings that the saving version shared, and so stored once. Return the keys that are still missing.

    With ``tie_word_embeddings=False``, only version 4 shares the encoder's and the decoder's embeddings.
    """
    shared = getattr(model.base_model, "shared", None)
    if shared is None or any(key.endswith("shared.weight") for key in missing_keys):
        return missing_keys
    suffixes = ("embed_tokens.weight", "lm_head.weight") if tie_output else ("embed_tokens.weight",)
    tied_keys = {key for key in missing_keys if key.endswith(suffixes)}
    for key in tied_keys:
        model.get_submodule(key.removesuffix(".weight")).weight = shared.weight
    return missing_keys - tied_keys


def freeze_sinusoidal_positions(model: Any) -> None:
    """Transformers 5 loads Marian's position table as trainable, but does not save it."""
    for module in model.modules():
        if type(module).__name__.endswith("SinusoidalPositionalEmbedding"):
            module.requires_grad_(False)
