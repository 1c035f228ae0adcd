"""Adapts a user's object that implements the ``Victim`` protocol to ``BaseVictim``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim, Capability, Victim
from textattack_nmt.core.victim_wrapper import VictimWrapper
from textattack_nmt.wrappers.function import call_translate

GRADIENT_METHODS = ("score_targets", "compute_gradients", "embed_words", "tokenize_targets", "resolve_attention_layer")


def resolve_languages(victim: Victim, config: VictimConfig) -> VictimConfig:
    """Return ``config`` with the languages of ``victim``; raise ``InputError`` if it names different ones."""
    languages = getattr(victim, "languages", None)
    codes: dict[str, Any] = {}
    for name, attribute in (("src_lang", "source"), ("tgt_lang", "target")):
        requested, declared = getattr(config, name), getattr(languages, attribute, None)
        if requested and declared and get_base_language(requested) != get_base_language(declared):
            raise InputError(f"the victim's {attribute} language is {declared}; got {name}={requested}")
        codes[name] = requested or declared
    return replace(config, **codes)


class VictimAdapter(VictimWrapper):
    """Validates the replies of ``delegate``, which has gradients if it implements ``DifferentiableVictim``."""

    # The object is the backend, and has only ``translate_batch`` and no journal.
    backend, is_metered = BaseVictim.backend, False
    translate_batch, translate_again = BaseVictim.translate_batch, BaseVictim.translate_again

    def __init__(self, delegate: Any, config: VictimConfig) -> None:
        super().__init__(delegate)
        self.capabilities = Capability.TRANSLATION
        BaseVictim.__init__(self, resolve_languages(delegate, config))
        if hasattr(delegate, "compute_gradients"):
            if missing_methods := [name for name in GRADIENT_METHODS if not hasattr(delegate, name)]:
                raise InputError(f"the victim has compute_gradients, but lacks {', '.join(missing_methods)}")
            self.capabilities |= Capability.GRADIENTS

    def get_name(self) -> str:
        return type(self.delegate).__name__

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        return call_translate(self.delegate.translate_batch, sources)

    def count_tokens(self, texts: Sequence[str], *, target: bool = False) -> list[int]:
        if target and Capability.GRADIENTS in self.capabilities and not hasattr(self.delegate, "count_tokens"):
            return [len(tokens.ids) for tokens in self.tokenize_targets(texts)]
        return super().count_tokens(texts, target=target)
