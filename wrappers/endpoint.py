"""A victim behind an OpenAI-compatible server."""

from collections.abc import Iterable

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Translation
from textattack_nmt.runtime.files import hash_json
from textattack_nmt.wrappers.chat_client import ChatClient
from textattack_nmt.wrappers.http import HttpVictim
from textattack_nmt.wrappers.prompt import Prompt
from textattack_nmt.wrappers.redaction import read_secret

ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class EndpointVictim(HttpVictim):
    """Sends one chat request for each sentence, ``config.concurrency`` at a time."""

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
        super().__init__(config, self._client.http)
        self.prompt = Prompt.from_config(config)

    def compute_fingerprint(self) -> str:
        config, prompt = self.config, self.prompt
        return hash_json([self._client.base_url, config.model, prompt.prefix, prompt.suffix, config.max_output_tokens])

    def stream_translations(self, sources: list[str]) -> Iterable[tuple[str, Translation]]:
        return self.http.run_requests(self._request_translation, sources)

    def _request_translation(self, source: str) -> Translation:
        # The server's tokenizer is unknown. This bound admits scripts that take several tokens for each character.
        token_limit = 3 * len(source.encode()) + 64
        messages = [{"role": "user", "content": self.prompt.format_source(source)}]
        return self._client.request_completion(messages, token_limit)
