"""Victims as TextAttack model wrappers. Their keywords are the victim options of ``nmt-attack run``."""

import os
from collections.abc import Sequence
from typing import Any

from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.wrappers.huggingface.loading import wrap_loaded_model
from textattack_nmt.wrappers.loading import ModelLike, load_victim

from textattack.models.wrappers import ModelWrapper


class TranslatorWrapper(ModelWrapper):
    def __init__(self, victim: BaseVictim) -> None:
        self.victim = load_victim(victim, VictimConfig())
        # A wrapper without gradients must not be bypassed through the model of its backend.
        backend = victim.backend if Capability.GRADIENTS in victim.capabilities else None
        self.model, self.tokenizer = getattr(backend, "model", self.victim), getattr(backend, "tokenizer", None)

    def __call__(self, text_input_list: Sequence[str]) -> list[str]:
        return self.victim.translate_texts(text_input_list)


class Seq2SeqWrapper(TranslatorWrapper):
    """A Hugging Face ``model``: a name or directory, or a loaded model with its ``tokenizer``."""

    def __init__(self, model: Any, tokenizer: Any = None, **options: Any) -> None:
        [config] = parse_configs(options, VictimConfig)
        if isinstance(model, str | os.PathLike):
            super().__init__(load_victim(model, config))
        elif tokenizer is None:
            raise InputError("pass the tokenizer along with a loaded model")
        else:
            super().__init__(wrap_loaded_model(model, tokenizer, config))


class BlackBoxWrapper(TranslatorWrapper):
    """A function from a list of sentences to a list of translations, or ``command=`` or ``endpoint=``."""

    def __init__(self, translate: ModelLike = None, **options: Any) -> None:
        super().__init__(load_victim(translate, *parse_configs(options, VictimConfig)))


def as_wrapper(wrapper: Any, config: VictimConfig) -> TranslatorWrapper:
    """Return our wrapper unchanged. Another wrapper's encoder-decoder is unwrapped; anything else is a black box."""
    if isinstance(wrapper, TranslatorWrapper):
        return wrapper
    if getattr(getattr(getattr(wrapper, "model", None), "config", None), "is_encoder_decoder", False):
        return TranslatorWrapper(wrap_loaded_model(wrapper.model, wrapper.tokenizer, config))
    return TranslatorWrapper(load_victim(wrapper, config))
