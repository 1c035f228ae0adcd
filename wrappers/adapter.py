"""Adapts a user's object that implements the ``Victim`` protocol to ``BaseVictim``."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim, Capability, Victim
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


class VictimAdapter(BaseVictim):
    """Adds the cache and reply validation. ``delegate`` has gradients if it implements ``DifferentiableVictim``."""

    def __init__(self, delegate: Victim, config: VictimConfig) -> None:
        super().__init__(resolve_languages(delegate, config))
        self.delegate = delegate
        if hasattr(delegate, "compute_gradients"):
            if missing_methods := [name for name in GRADIENT_METHODS if not hasattr(delegate, name)]:
                raise InputError(f"the victim has compute_gradients, but lacks {', '.join(missing_methods)}")
            self.capabilities = Capability.TRANSLATION | Capability.GRADIENTS
        self.is_deterministic = getattr(delegate, "is_deterministic", False)
        self.min_batch_size = getattr(delegate, "min_batch_size", 1)
        self.max_source_tokens = getattr(delegate, "max_source_tokens", inf)
        self.max_target_tokens = getattr(delegate, "max_target_tokens", inf)

    def __getattr__(self, name: str) -> Any:
        if name in (*GRADIENT_METHODS, "tokenizer"):
            return getattr(self.delegate, name)
        raise AttributeError(name)

    def get_name(self) -> str:
        return type(self.delegate).__name__

    def compute_fingerprint(self) -> str | None:
        return getattr(self.delegate, "compute_fingerprint", lambda: None)()

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        return call_translate(self.delegate.translate_batch, sources)

    def count_tokens(self, texts: Sequence[str], *, target: bool = False) -> list[int]:
        if hasattr(self.delegate, "count_tokens"):
            return self.delegate.count_tokens(texts, target=target)
        if target and Capability.GRADIENTS in self.capabilities:
            return [len(tokens.ids) for tokens in self.tokenize_targets(texts)]
        return super().count_tokens(texts, target=target)
