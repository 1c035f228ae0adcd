"""Converts a Transformers encoder-decoder for CTranslate2."""

import copy
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import torch

from textattack_nmt.runtime.conversions import open_cached_conversion
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer

# Model type: (loader, layer norm before each block, layer norm on the embeddings). CTranslate2's Marian loader
# assumes that the start token's embedding is zero, which is false after training in Transformers.
LOADERS = {
    "t5": ("T5Loader", True, False),
    "mt5": ("MT5Loader", True, False),
    "marian": ("BartLoader", False, False),
    "mbart": ("BartLoader", True, True),
    "m2m_100": ("M2M100Loader", True, False),
}


def open_conversion(model: Any, tokenizer: TranslationTokenizer, model_hash: str) -> AbstractContextManager[Path]:
    """Return a context with the locked directory of the converted ``model``, which is built if it is not cached."""
    key = f"{model_hash} {tokenizer.template.decoder_prefix[0]} {tokenizer.eos_token_id}"
    return open_cached_conversion(key, partial(convert_model, model, tokenizer))


def _copy_to_cpu(model: Any) -> Any:
    """Return a model with its own configuration and CPU weights, without allocating on ``model``'s device."""
    if model.device.type == "cpu":
        model = copy.copy(model)
        model.config = copy.deepcopy(model.config)
        return model
    memo: dict[int, Any] = {id(buffer): buffer.cpu() for buffer in model.buffers()}
    memo |= {id(weight): torch.nn.Parameter(weight.detach().cpu()) for weight in model.parameters()}
    return copy.deepcopy(model, memo)


def convert_model(model: Any, tokenizer: TranslationTokenizer, directory: Path) -> None:
    """Write ``model`` to ``directory`` in fp32. Each token's name is its id, so no vocabulary needs converting."""
    from ctranslate2.converters import transformers as loaders

    loader_name, pre_norm, embedding_norm = LOADERS[model.config.model_type]
    model = _copy_to_cpu(model)
    model.config.normalize_before, model.config.normalize_embedding = pre_norm, embedding_norm
    with torch.no_grad():
        spec = getattr(loaders, loader_name)().get_model_spec(model)
        spec.register_source_vocabulary([str(i) for i in range(model.get_encoder().embed_tokens.num_embeddings)])
        spec.register_target_vocabulary([str(i) for i in range(model.get_output_embeddings().out_features)])
        spec.config.bos_token = spec.config.decoder_start_token = str(tokenizer.template.decoder_prefix[0])
        spec.config.eos_token = str(tokenizer.eos_token_id)
        spec.config.unk_token = str(tokenizer.tokenizer.unk_token_id)
        spec.config.layer_norm_epsilon = getattr(model.config, "layer_norm_epsilon", 1e-5)
        spec.validate()
        spec.optimize(quantization="float32")
        spec.save(str(directory))
