"""A victim behind an OpenAI-compatible server."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import xxhash

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.wrappers.chat_client import ChatClient
from textattack_nmt.wrappers.journal import Journal
from textattack_nmt.wrappers.prompt import Prompt
from textattack_nmt.wrappers.redaction import read_secret

# The last requests of a call leave connections idle; this many requests for each connection keep that share small.
REQUESTS_PER_CONNECTION = 32
ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class EndpointVictim(BaseVictim):
    """Sends one chat request for each sentence, ``config.concurrency`` at a time."""

    is_metered = True

    def __init__(self, config: VictimConfig) -> None:
        if not config.model:
            raise InputError("--endpoint needs --model, the name of a model on that server")
        self._client = ChatClient(
            config.get_backend_value(),
            config.model,
            key_variable="OPENAI_API_KEY",
            timeout=config.timeout,
            concurrency=config.concurrency,
            max_output_tokens=config.max_output_tokens,
            headers={name: value for name, variable in ACCOUNT_HEADERS.items() if (value := read_secret(variable))},
        )
        super().__init__(config.remove_secrets())
        self.prompt = Prompt.from_config(config)
        self.min_batch_size = REQUESTS_PER_CONNECTION * config.concurrency
        self._journal: Journal | None = None
        self._repeat_journal: Journal | None = None

    @property
    def request_count(self) -> int:
        return self._client.http.request_count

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
        translations = {}
        for source, translation in self._client.http.run_requests(self._request_translation, dict.fromkeys(sources)):
            translations[source] = translation
            if journal:
                journal.append_translation(source, translation)
        return [translations[source] for source in sources]

    def _request_translation(self, source: str) -> Translation:
        # The server's tokenizer is unknown. This bound admits scripts that take several tokens for each character.
        token_limit = 3 * len(source.encode()) + 64
        messages = [{"role": "user", "content": self.prompt.format_source(source)}]
        return self._client.request_completion(messages, token_limit)
