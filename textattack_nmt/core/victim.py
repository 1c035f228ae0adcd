"""The victim protocols, and the base class that adds token limits and a description to a backend."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import Flag, auto
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import LanguagePair, Pair, Tokens, Translation

if TYPE_CHECKING:
    import numpy as np

    from textattack_nmt.core.teacher_forcing import TeacherForcingOutput, TeacherForcingRequest


class Capability(Flag):
    """What a victim offers, and what a component requires of it."""

    NONE = 0
    TRANSLATION = auto()
    GRADIENTS = auto()  # The methods of ``DifferentiableVictim``.


class Victim(Protocol):
    """All that a user's own victim must implement."""

    languages: LanguagePair

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        """Return one translation for each of ``sources``, in order."""

    def compute_fingerprint(self) -> str | None:
        """Return a hash that changes whenever the translations may change, or None to verify stored rows on resume."""


class DifferentiableVictim(Victim, Protocol):
    """An encoder-decoder or decoder-only model whose loss, attention and embedding gradients can be read."""

    tokenizer: Any
    max_target_tokens: float

    def score_targets(self, requests: Sequence[TeacherForcingRequest]) -> list[TeacherForcingOutput]:
        """Compute the loss and word accuracy of each request with one forward pass."""

    def compute_gradients(
        self, requests: Sequence[TeacherForcingRequest], *, layer: int | None = None, include_top_k: bool = False
    ) -> list[TeacherForcingOutput]:
        """Also compute embedding gradients and the attention of decoder layer ``layer`` over the source."""

    def embed_words(self, words: Sequence[tuple[str, bool]], *, target: bool = False) -> np.ndarray:
        """Return (words, D): the mean subword embedding of each ``(word, follows_space)``."""

    def tokenize_targets(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokenise ``texts`` as translations, without tags or special tokens."""

    def resolve_attention_layer(self, layer: int | None) -> int:
        """Return ``layer``, or the default for None; raise ``InputError`` if the model has no such layer."""


class BaseVictim(ABC):
    """A ``Victim`` with the limits and description that the workflows use. The cache and journal are wrappers."""

    capabilities = Capability.TRANSLATION
    # False means unknown: workflows then translate a few sentences twice to detect sampling.
    is_deterministic = False
    # True if each translation has a price, so that workflows store every translation as it arrives.
    is_metered = False
    # The number of sentences below which a call is dominated by its fixed cost, such as starting a process.
    min_batch_size = 1
    max_source_tokens: float = inf
    max_target_tokens: float = inf

    def __init__(self, config: VictimConfig) -> None:
        if self.capabilities and not (config.src_lang and config.tgt_lang):
            raise InputError("name both languages, with --src-lang and --tgt-lang")
        self.config = config
        self.languages = LanguagePair(config.src_lang, config.tgt_lang)

    @property
    def backend(self) -> BaseVictim:
        """The victim inside all wrappers."""
        return self

    @property
    def request_count(self) -> int:
        """The number of HTTP requests so far, without retries."""
        return 0

    @abstractmethod
    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        """Query the system for each of ``sources``, in order. No cache or journal is read or written."""

    def compute_fingerprint(self) -> str | None:
        return None

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        translations = get_or_compute({}, sources, self.translate_uncached)
        return [translations[source] for source in sources]

    def translate_again(self, sources: list[str]) -> list[Translation]:
        """Return a second translation of each of ``sources``, independent of that from ``translate_batch``."""
        return self.translate_uncached(sources)

    def stream_translations(self, sources: list[str]) -> Iterable[tuple[str, Translation]]:
        """Yield each of the distinct ``sources`` with its uncached translation, as soon as that arrives."""
        return zip(sources, self.translate_uncached(sources), strict=True)

    def list_alternatives(self, sources: Sequence[str], count: int) -> list[list[Translation]]:
        """Return up to ``count`` beam search hypotheses for each of ``sources``, best first. A black box has none."""
        return [[] for _ in sources]

    def translate_texts(self, sources: Sequence[str]) -> list[str]:
        return [translation.text for translation in self.translate_batch(sources)]

    def clear_cache(self) -> None:  # noqa: B027
        """Discard the translations that a wrapper holds in memory."""

    def open_journal(self, path: Path) -> None:  # noqa: B027
        """Serve translations from the file at ``path`` and append new ones to it. Only a metered victim does."""

    def reuse_weights(self, config: VictimConfig) -> BaseVictim | None:
        """Return a backend on the same loaded model if ``config`` differs only in its languages, or else None."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release processes that the victim started. This also happens at garbage collection and at exit."""

    def get_weights_version(self) -> int:
        """Return a counter that increases when the model is changed in this process, which invalidates caches."""
        return 0

    def get_name(self) -> str:
        """Return a name that is safe to store and display. It never includes command arguments or keys."""
        return self.config.model or "victim"

    def describe_victim(self) -> str:
        return f"{self.get_name()}, {self.languages.source} to {self.languages.target}"

    def get_runtime_info(self) -> dict[str, str]:
        """Return how translations are computed, such as the decoder that ran, for ``summary.json``."""
        return {}

    def count_tokens(self, texts: Sequence[str], *, target: bool = False) -> list[int]:
        """Count the tokens that the limits apply to. A victim without limits returns zeros."""
        return [0] * len(texts)

    def compute_length_ratios(self, texts: Sequence[str], *, target: bool = False) -> list[float]:
        """Return each text's token count divided by its limit; above 1, the text is too long."""
        limit = self.max_target_tokens if target else self.max_source_tokens
        return [count / limit for count in self.count_tokens(texts, target=target)]

    def get_skip_reasons(self, pairs: Sequence[Pair], *, teacher_forcing: bool) -> list[str | None]:
        """Return why each pair cannot be attacked, or None. With ``teacher_forcing``, the reference must fit too."""
        reasons = [pair.validation_error for pair in pairs]
        valid_pairs = {index: pair for index, pair in enumerate(pairs) if not reasons[index]}
        if teacher_forcing:
            references = ["".join(pair.usable_references[:1]) for pair in valid_pairs.values()]
            for index, count in zip(valid_pairs, self.count_tokens(references, target=True), strict=True):
                if count > self.max_target_tokens:
                    reasons[index] = f"reference has {count} tokens; max_target_tokens is {self.max_target_tokens}"
        sources = [pair.source for pair in valid_pairs.values()]
        for index, count in zip(valid_pairs, self.count_tokens(sources), strict=True):
            if count > self.max_source_tokens:
                reasons[index] = f"source has {count} tokens; max_source_tokens is {self.max_source_tokens}"
        return reasons


class NullVictim(BaseVictim):
    """The victim of jobs that generate noise without a translator. Its languages are optional."""

    capabilities = Capability.NONE
    is_deterministic = True

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        raise InputError("translating needs a --model or a --command")

    def compute_fingerprint(self) -> str:
        return "none"
