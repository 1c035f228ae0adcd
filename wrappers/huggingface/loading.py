"""Selects and loads the backend for ``--model``."""

from typing import Any

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.wrappers.ctranslate2 import CTranslate2Victim, is_ctranslate2_directory
from textattack_nmt.wrappers.huggingface.causal_lm import CausalLMVictim
from textattack_nmt.wrappers.huggingface.checkpoint import (
    check_adapter_type,
    is_decoder_only,
    load_checkpoint,
    resolve_model_directory,
)
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim


def load_model_victim(config: VictimConfig) -> BaseVictim:
    """Load ``config.model``: an encoder-decoder, a decoder-only model, a PEFT adapter or a CTranslate2 model."""
    directory = resolve_model_directory(config)
    if is_ctranslate2_directory(directory):
        return CTranslate2Victim(directory, config)
    return wrap_loaded_model(*load_checkpoint(config, directory), config)


def wrap_loaded_model(model: Any, tokenizer: Any, config: VictimConfig) -> Seq2SeqVictim | CausalLMVictim:
    """Wrap an encoder-decoder, decoder-only or PEFT ``model`` without copying it. It keeps its device and dtype."""
    for adapter_config in getattr(model, "peft_config", {}).values():
        check_adapter_type(adapter_config)
    victim_class = CausalLMVictim if is_decoder_only(model.config.to_dict()) else Seq2SeqVictim
    return victim_class(model, tokenizer, config)
