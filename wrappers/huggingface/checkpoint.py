"""Loads the model and tokenizer that ``--model`` names: a full checkpoint or a PEFT adapter."""

import warnings
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.compatibility import freeze_sinusoidal_positions, read_settings
from textattack_nmt.runtime.device import select_device
from textattack_nmt.runtime.pretrained import load_directory, report_loading_errors, suppress_library_output
from textattack_nmt.wrappers.huggingface.tokenizer import FAMILY_BY_MODEL_TYPE, create_unsupported_model_error

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "spiece.model", "sentencepiece.bpe.model", "vocab.json")


def is_decoder_only(settings: dict[str, Any]) -> bool:
    """Return whether the model configuration ``settings`` describes a decoder-only language model."""
    model_type = settings.get("model_type")
    # Transformers also lists BERT, and the decoder of an encoder-decoder, as causal LMs.
    if settings.get("is_encoder_decoder") or model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return False
    return model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or "AutoModelForCausalLM" in (settings.get("auto_map") or {})


def check_adapter_type(adapter_config: Any) -> None:
    if adapter_config.is_prompt_learning:
        raise ModelError("prompt-learning adapters are not supported; use LoRA or another adapter that changes weights")


def load_checkpoint(config: VictimConfig, directory: Path | None = None) -> tuple[Any, Any]:
    """Return the model, on its device, and the tokenizer. ``directory`` holds ``config.model`` if already resolved."""
    name, device = str(config.model), select_device(config.device)
    directory = directory or resolve_model_directory(config)
    with report_loading_errors(name):
        adapter_settings = read_settings(directory / "adapter_config.json")
    base_name, base_directory = (
        _resolve_base_model(name, directory, adapter_settings) if adapter_settings else (name, directory)
    )
    options: dict[str, Any] = {"name": base_name, "trust_remote_code": config.trust_remote_code}
    loader = _select_model_loader(base_name, base_directory)
    tokenizer = load_directory(AutoTokenizer, _find_tokenizer_directory(name, directory, base_directory), **options)
    model = load_directory(loader, base_directory, weights=True, dtype=getattr(torch, config.dtype), **options)
    if adapter_settings:
        model = _merge_adapter(model, name, directory, len(tokenizer))
    return model.to(device), tokenizer


def resolve_model_directory(config: VictimConfig) -> Path:
    if config.revision and Path(str(config.model)).is_dir():
        raise InputError(f"--revision applies to hub models; {config.model} is a directory")
    return hub.resolve_directory(str(config.model), revision=config.revision)


def _select_model_loader(name: str, directory: Path) -> Any:
    with report_loading_errors(name):
        settings = read_settings(directory / "config.json")
    if not settings:
        raise ModelError(f"{name} has no config.json, adapter_config.json or CTranslate2 model.bin")
    if settings.get("model_type") in FAMILY_BY_MODEL_TYPE:
        return AutoModelForSeq2SeqLM
    if is_decoder_only(settings):
        return AutoModelForCausalLM
    if "auto_map" in settings:
        raise ModelError(f"{name} is of a type that only its own code defines; attack it through --command")
    raise create_unsupported_model_error(name, settings.get("model_type"))


def _find_tokenizer_directory(name: str, *directories: Path) -> Path:
    for directory in directories:
        if any((directory / file).is_file() for file in TOKENIZER_FILES):
            return directory
    # Transformers 5 would build a tokenizer with an empty vocabulary.
    raise ModelError(f"{name} has no tokenizer files; save the tokenizer there with save_pretrained")


def _resolve_base_model(name: str, directory: Path, adapter_settings: dict[str, Any]) -> tuple[str, Path]:
    if not (base_name := adapter_settings.get("base_model_name_or_path")):
        raise ModelError(f"the adapter_config.json of {name} has no base_model_name_or_path")
    if (directory / base_name).is_dir():
        return base_name, directory / base_name
    try:
        return base_name, hub.resolve_directory(base_name, revision=adapter_settings.get("revision"))
    except ModelError as error:
        raise ModelError(f"cannot load the base model of the adapter {name}: {error}") from error


def _merge_adapter(model: Any, name: str, directory: Path, vocabulary_size: int) -> Any:
    """Return ``model`` with the adapter in ``directory`` merged into its weights."""
    with suppress_library_output(), report_loading_errors(name), warnings.catch_warnings():
        from peft import PeftConfig, PeftModel

        check_adapter_type(PeftConfig.from_pretrained(str(directory)))
        # PEFT would look for a missing file on the hub.
        if not any(directory.glob("adapter_model.*")):
            raise ModelError(f"the adapter {name} has no adapter_model.safetensors")
        if vocabulary_size > model.get_input_embeddings().num_embeddings:  # The adapter was trained with new tokens.
            model.resize_token_embeddings(vocabulary_size, mean_resizing=False)
        warnings.filterwarnings("error", "Found missing adapter keys")
        try:
            adapted_model = PeftModel.from_pretrained(model, str(directory))
        except UserWarning as warning:
            raise ModelError(f"the adapter {name} lacks weights that its adapter_config.json requires") from warning
        merged_model = adapted_model.merge_and_unload()
    vars(merged_model).pop("peft_config", None)
    # PEFT freezes the base weights, and the merged model may be fine-tuned.
    freeze_sinusoidal_positions(merged_model.requires_grad_())
    return merged_model
