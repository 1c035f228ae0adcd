"""Selects the victim backend. Each backend's libraries are imported only when it is used."""

import os
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.registry import BACKENDS
from textattack_nmt.core.victim import BaseVictim, Victim
from textattack_nmt.core.victim_wrapper import CachedVictim
from textattack_nmt.wrappers.adapter import VictimAdapter, resolve_languages
from textattack_nmt.wrappers.function import FunctionVictim, Translate
from textattack_nmt.wrappers.journal import JournaledVictim

ModelLike = str | os.PathLike[str] | Victim | Translate | None
GUARD = "textattack_nmt.guard.wrapper:GuardedVictim"
BLACK_BOX_BACKENDS = [name for name in BACKENDS if name != "model"]


def get_languages(model: ModelLike, config: VictimConfig) -> tuple[str | None, str | None]:
    """Return the validated language codes without loading a model, so that input errors are reported first."""
    victim: Any = getattr(model, "victim", model)
    if isinstance(victim, BaseVictim):
        config = victim.config
    elif hasattr(victim, "translate_batch"):
        config = resolve_languages(victim, config)
    for code in (config.src_lang, config.tgt_lang):
        get_base_language(code)
    return config.src_lang, config.tgt_lang


def load_victim(model: ModelLike, config: VictimConfig, *, previous: BaseVictim | None = None) -> BaseVictim:
    """Return the victim for ``model``, or for the backend that ``config`` selects if it is None.

    ``model`` is a name or directory, a function from sentences to translations, an object that implements
    ``Victim``, or a TextAttack wrapper of a victim. A backend gets a cache, a journal if it is metered, and the
    guard if ``config`` has one. The weights of ``previous`` are reused if only its languages differ.
    """
    victim: Any = getattr(model, "victim", model)
    if config.guard and not (isinstance(victim, BaseVictim) and victim.config.guard):
        return CachedVictim(resolve_name(GUARD)(load_victim(victim, config.remove_guard(), previous=previous), config))
    if isinstance(victim, BaseVictim):
        _check_unchanged_options(victim, config)
        if victim.backend is not victim:
            return victim
    else:
        victim = _load_backend(victim, config, previous)
    return CachedVictim(JournaledVictim(victim) if victim.is_metered else victim)


def _load_backend(victim: Any, config: VictimConfig, previous: BaseVictim | None) -> BaseVictim:
    if victim is None or isinstance(victim, str | os.PathLike):
        config = config if victim is None else replace(config, model=os.fspath(victim))
        return (previous and previous.backend.reuse_weights(config)) or _load_named_victim(config)
    if hasattr(victim, "translate_batch"):
        _refuse_options(config, "a victim object", *BLACK_BOX_BACKENDS, "prompt")
        return VictimAdapter(victim, config)
    if hasattr(victim, "generate"):
        raise InputError("pass a loaded model as Seq2SeqWrapper(model, tokenizer, src_lang=..., tgt_lang=...)")
    if not callable(victim):
        raise InputError(f"model must be a name, a directory, a function or a Victim; got {type(victim).__name__}")
    _refuse_options(config, "a function", *BLACK_BOX_BACKENDS, "prompt")
    return FunctionVictim(victim, config)


def _load_named_victim(config: VictimConfig) -> BaseVictim:
    if not (name := config.get_backend_name()) or (name == "model" and not config.model):
        raise InputError(f"name the victim with {' or '.join(map(format_flag, BACKENDS))}")
    other_backends = [other for other in BLACK_BOX_BACKENDS if other != name]
    _refuse_options(config, format_flag(name), *other_backends, *BACKENDS[name].refused_options)
    return resolve_name(BACKENDS[name].loader)(config)


def _refuse_options(config: VictimConfig, backend: str, *names: str) -> None:
    for name in names:
        if getattr(config, name) is not None:
            raise InputError(f"--{name} cannot be combined with {backend}")


def _check_unchanged_options(victim: BaseVictim, config: VictimConfig) -> None:
    requested = config.remove_secrets()
    for name, (default, _) in VictimConfig.get_options().items():
        if getattr(requested, name) not in (default, getattr(victim.config, name)):
            raise InputError(f"{name} is fixed when the wrapper is created; pass it to the wrapper")
