"""A victim behind an OpenAI-compatible server."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path

import xxhash

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.wrappers.chat_client import MAX_RETRIES, ChatClient
from textattack_nmt.wrappers.function import run_in_background
from textattack_nmt.wrappers.journal import Journal
from textattack_nmt.wrappers.prompt import Prompt

# The last requests of a call leave connections idle; this many requests for each connection keep that share small.
REQUESTS_PER_CONNECTION = 32
# The longest Retry-After, in seconds, that the client waits for.
MAX_RETRY_DELAY = 120


class EndpointVictim(BaseVictim):
    """Sends one chat request for each sentence, ``config.concurrency`` at a time."""

    is_metered = True

    def __init__(self, config: VictimConfig) -> None:
        if not config.model:
            raise InputError("--endpoint needs --model, the name of a model on that server")
        self._client = ChatClient(config)
        super().__init__(config.remove_secrets())
        self.prompt = Prompt.from_config(config)
        self.min_batch_size = REQUESTS_PER_CONNECTION * config.concurrency
        self.request_count = 0  # Sentences sent so far, without retries.
        self._journal: Journal | None = None
        self._repeat_journal: Journal | None = None

    def compute_fingerprint(self) -> str:
        config, prompt = self.config, self.prompt
        identity = [self._client.base_url, config.model, prompt.prefix, prompt.suffix, config.max_output_tokens]
        return xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())

    def open_journal(self, path: Path) -> None:
        """Make ``translate_batch`` serve the replies stored in ``path``, and append each new reply as it arrives."""
        self._journal = Journal(path, self.compute_fingerprint())
        self._repeat_journal = Journal(path, f"{self.compute_fingerprint()} repeated")
        self._journal.read_new_records()
        for source, translation in list(self.cache.items()):
            if stored_translation := self._journal.get_translation(source):
                self.cache[source] = stored_translation
            else:
                self._journal.append_translation(source, translation)

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        translations = get_or_compute(self.cache, sources, partial(self._translate_with_journal, self._journal))
        return [translations[source] for source in sources]

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        """Query the server for each of ``sources``, without reading or writing the journal."""
        return self._request_translations(sources, None)

    def translate_again(self, sources: list[str]) -> list[Translation]:
        return self._translate_with_journal(self._repeat_journal, sources)

    def _translate_with_journal(self, journal: Journal | None, sources: list[str]) -> list[Translation]:
        if not journal:
            return self.translate_uncached(sources)
        journal.read_new_records()
        stored = {source: translation for source in sources if (translation := journal.get_translation(source))}
        translations = get_or_compute(stored, sources, lambda missing: self._request_translations(missing, journal))
        return [translations[source] for source in sources]

    def _request_translations(self, sources: list[str], journal: Journal | None) -> list[Translation]:
        """Start a request whenever one finishes. After a failure, start none, and let the paid ones finish."""
        if sources and not self.request_count:
            self._client.check_connection()
        futures: list[Future[Translation]] = []
        pending: set[Future[Translation]] = set()
        # The client's timeout applies to each read, so a reply that trickles in forever needs this bound.
        timeout = min((MAX_RETRIES + 1) * self.config.timeout + MAX_RETRIES * MAX_RETRY_DELAY, threading.TIMEOUT_MAX)
        has_failed = False
        while True:
            while not has_failed and len(futures) < len(sources) and len(pending) < self.config.concurrency:
                futures.append(run_in_background(self._request_translation, sources[len(futures)], journal))
                pending.add(futures[-1])
                self.request_count += 1
            if not pending:
                return [future.result() for future in futures]
            finished, pending = wait(pending, timeout, FIRST_COMPLETED)
            if not finished:
                raise ModelError(f"{self._client.base_url} completed no reply within {timeout:g} seconds")
            has_failed = has_failed or any(future.exception() for future in finished)

    def _request_translation(self, source: str, journal: Journal | None) -> Translation:
        # The server's tokenizer is unknown. This bound admits scripts that take several tokens for each character.
        token_limit = 3 * len(source.encode()) + 64
        translation = self._client.request_translation(self.prompt.format_source(source), token_limit)
        if journal:
            journal.append_translation(source, translation)
        return translation
