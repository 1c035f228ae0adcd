"""The base class of victims that wrap another victim, and the cache, which is one."""

from collections.abc import Callable, MutableMapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim

CACHE_SIZE = 8192

type TranslateBatch = Callable[[list[str]], list[Translation]]
type TranslationCache = MutableMapping[str, Translation]


class _Delegated:
    """Reads the attribute of the same name from ``delegate``, or from ``BaseVictim`` if a user's object lacks it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, wrapper: Any, owner: type | None = None) -> Any:
        if wrapper is None:
            return self
        value = getattr(wrapper.delegate, self._name, self)
        return getattr(super(VictimWrapper, wrapper), self._name) if value is self else value


_delegate_attribute: Any = _Delegated


class VictimWrapper(BaseVictim):
    """Behaves as ``delegate``. A subclass overrides ``forward_sources``, and defines or assigns what else differs."""

    config = _delegate_attribute()
    languages = _delegate_attribute()
    capabilities = _delegate_attribute()
    is_deterministic = _delegate_attribute()
    is_metered = _delegate_attribute()
    min_batch_size = _delegate_attribute()
    max_source_tokens = _delegate_attribute()
    max_target_tokens = _delegate_attribute()
    request_count = _delegate_attribute()
    backend = _delegate_attribute()
    compute_fingerprint = _delegate_attribute()
    get_weights_version = _delegate_attribute()
    list_alternatives = _delegate_attribute()
    get_name = _delegate_attribute()
    get_runtime_info = _delegate_attribute()
    count_tokens = _delegate_attribute()
    clear_cache = _delegate_attribute()
    open_journal = _delegate_attribute()
    reuse_weights = _delegate_attribute()
    close = _delegate_attribute()
    # The members of ``DifferentiableVictim``.
    tokenizer = _delegate_attribute()
    score_targets = _delegate_attribute()
    compute_gradients = _delegate_attribute()
    embed_words = _delegate_attribute()
    tokenize_targets = _delegate_attribute()
    resolve_attention_layer = _delegate_attribute()

    def __init__(self, delegate: BaseVictim) -> None:
        self.delegate = delegate

    def forward_sources(self, translate: TranslateBatch, sources: list[str]) -> list[Translation]:
        """Return the translations of ``sources``. ``translate`` is the method of ``delegate`` that was asked for."""
        return translate(sources)

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        return self.forward_sources(self.delegate.translate_batch, list(sources))

    def translate_again(self, sources: list[str]) -> list[Translation]:
        return self.forward_sources(self.delegate.translate_again, sources)

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        return self.forward_sources(self.delegate.translate_uncached, sources)


class CachedVictim(VictimWrapper):
    """Serves ``translate_batch`` from ``cache`` (default: LRU), and ``translate_again`` from ``repeat_cache``.

    ``on_translate`` receives the number of sources that those two methods send to ``delegate``.
    """

    def __init__(
        self, delegate: BaseVictim, cache: TranslationCache | None = None, repeat_cache: TranslationCache | None = None
    ) -> None:
        super().__init__(delegate)
        self.cache: TranslationCache = LRUCache(CACHE_SIZE) if cache is None else cache
        self.repeat_cache = repeat_cache
        self.on_translate: Callable[[int], object] | None = None
        self._weights_version = self.get_weights_version()

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        if (weights_version := self.get_weights_version()) != self._weights_version:
            self._weights_version = weights_version
            self.cache.clear()
        return self._translate_once(self.cache, self.delegate.translate_batch, sources)

    def translate_again(self, sources: list[str]) -> list[Translation]:
        if self.repeat_cache is None:
            return self._translate_and_report(self.delegate.translate_again, sources)
        return self._translate_once(self.repeat_cache, self.delegate.translate_again, sources)

    def clear_cache(self) -> None:
        self.cache.clear()
        self.delegate.clear_cache()

    def open_journal(self, path: Path) -> None:
        self.delegate.open_journal(path)
        if self.is_metered:
            self.cache.clear()  # A stored reply takes precedence, and the journal now has the others.

    def _translate_once(
        self, cache: TranslationCache, translate: TranslateBatch, sources: Sequence[str]
    ) -> list[Translation]:
        translations = get_or_compute(cache, sources, partial(self._translate_and_report, translate))
        return [translations[source] for source in sources]

    def _translate_and_report(self, translate: TranslateBatch, sources: list[str]) -> list[Translation]:
        translations = translate(sources)
        if self.on_translate:
            self.on_translate(len(sources))
        return translations
