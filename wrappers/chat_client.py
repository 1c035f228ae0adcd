"""One chat completion request to an OpenAI-compatible server. The ``openai`` client retries it."""

import os
import re
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import openai

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError, summarize_error
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers.redaction import redact_secrets

API_KEY_VARIABLE = "OPENAI_API_KEY"
MAX_RETRIES = 8
CONNECT_TIMEOUT = 10.0
# Older servers know only the first, and OpenAI's reasoning models only the second.
TOKEN_LIMIT_PARAMETERS = ("max_tokens", "max_completion_tokens")
# Error codes that concern one sentence. They are data: otherwise that sentence would stop the job on every resume.
REFUSAL_CODES = {"content_filter", "content_policy_violation", "invalid_prompt"}
CONTEXT_LENGTH_CODES = {"context_length_exceeded", "exceed_context_size_error"}
REASONING_BLOCK = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ChatClient:
    """Sends prompts to ``config.endpoint``. It is thread-safe, and its errors contain no credentials."""

    def __init__(self, config: VictimConfig) -> None:
        self._model, self._timeout = str(config.model), config.timeout
        self._max_output_tokens = config.max_output_tokens
        self.base_url = str(config.remove_secrets().endpoint).rstrip("/").removesuffix("/chat/completions")
        self.rejected_parameters: set[str] = set()
        try:
            url = urlsplit(str(config.endpoint))
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or not self.base_url.isprintable():
            raise InputError("--endpoint must be an http or https URL, such as http://localhost:8000/v1")
        api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise InputError(f"{API_KEY_VARIABLE} contains a control or non-ASCII character")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        self._secrets = [api_key, url.query, *query.values()]
        self._headers: dict[str, Any] = {} if api_key else {"Authorization": openai.omit}
        if url.username or url.password:
            credentials = [unquote(url.username or ""), unquote(url.password or "")]
            token = b64encode(":".join(credentials).encode()).decode()
            self._secrets += [*credentials, token]
            self._headers["Authorization"] = f"Basic {token}"
        self._client = openai.OpenAI(
            base_url=self.base_url,
            api_key=api_key or "unused",
            default_query=query,
            max_retries=MAX_RETRIES,
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, CONNECT_TIMEOUT)),
        )

    def check_connection(self) -> None:
        """Raise ``ModelError`` at once if the server is unreachable, rather than after every retry. This is free."""
        client = self._client.with_options(max_retries=0, timeout=min(self._timeout, CONNECT_TIMEOUT))
        try:
            client.models.with_raw_response.list(extra_headers=self._headers)
        except (openai.APIStatusError, openai.APITimeoutError):
            return  # A server need not implement this route.
        except openai.OpenAIError as error:
            raise self._convert_error(error) from None

    def request_translation(self, prompt: str, default_token_limit: int) -> Translation:
        """Return the reply to ``prompt``. ``default_token_limit`` applies unless ``max_output_tokens`` is set."""
        while True:  # Each repetition has one optional parameter fewer.
            parameters = self._build_parameters(default_token_limit)
            try:
                completion = self._client.chat.completions.create(
                    model=self._model,
                    messages=[{"role": "user", "content": prompt}],
                    extra_headers=self._headers,
                    **parameters,
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                codes = {str(error.code), str(error.type)}
                if codes & (REFUSAL_CODES | CONTEXT_LENGTH_CODES):
                    return Translation("", is_truncated=bool(codes & CONTEXT_LENGTH_CODES))
                if not (names := self._find_rejected_parameters(error, parameters)):
                    raise self._convert_error(error) from None
                self.rejected_parameters.update(names)
                continue
            except (openai.OpenAIError, ValueError) as error:
                raise self._convert_error(error) from None
            translation, has_reasoning = self._parse_completion(completion)
            has_default_limit = not self._max_output_tokens and parameters.keys() & set(TOKEN_LIMIT_PARAMETERS)
            if not (translation.is_truncated and has_reasoning and has_default_limit):
                return translation
            # Reasoning counts against the limit, so the default would cut off every reply of this model.
            self.rejected_parameters.update(TOKEN_LIMIT_PARAMETERS)

    def _build_parameters(self, default_token_limit: int) -> dict[str, Any]:
        parameters = {} if "temperature" in self.rejected_parameters else {"temperature": 0}
        if name := next((name for name in TOKEN_LIMIT_PARAMETERS if name not in self.rejected_parameters), None):
            parameters[name] = self._max_output_tokens or default_token_limit
        return parameters

    def _find_rejected_parameters(self, error: openai.APIStatusError, parameters: dict[str, Any]) -> list[str]:
        required_name = TOKEN_LIMIT_PARAMETERS[-1] if self._max_output_tokens else None
        return [name for name in parameters if name in (error.param or error.message) and name != required_name]

    def _parse_completion(self, completion: Any) -> tuple[Translation, bool]:
        """Return the reply, and whether the model spent tokens on reasoning."""
        try:
            choice = completion.choices[0]
            content = choice.message.content or choice.message.refusal or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            text, block_count = REASONING_BLOCK.subn("", content)
        except (AttributeError, LookupError, TypeError):
            detail = redact_secrets(str(getattr(completion, "error", "check that the URL ends in /v1")), self._secrets)
            raise ModelError(f"the reply of {self.base_url} is not a chat completion: {detail}") from None
        token_details = getattr(completion.usage, "completion_tokens_details", None)
        has_reasoning = bool(
            block_count
            or getattr(token_details, "reasoning_tokens", None)
            or any(getattr(choice.message, name, None) for name in ("reasoning", "reasoning_content"))
        )
        # A reply that was cut inside a character may end in a lone surrogate, which no output file can hold.
        text = text.encode(errors="replace").decode().strip()
        return Translation(text, choice.finish_reason in ("length", "content_filter")), has_reasoning

    def _convert_error(self, error: Exception) -> ModelError:
        if isinstance(error, openai.APITimeoutError):
            return ModelError(
                f"{self.base_url} gave no answer within {self._timeout:g} seconds in {MAX_RETRIES + 1} attempts; "
                "raise --timeout"
            )
        if isinstance(error, openai.APIStatusError):
            message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            fixes = {
                401: f"; set {API_KEY_VARIABLE}",
                404: "; check --endpoint and --model",
                429: "; lower --concurrency",
            }
            detail = redact_secrets(str(message or "no message"), self._secrets) + fixes.get(error.status_code, "")
            return ModelError(f"{self.base_url} returned HTTP {error.status_code}: {detail}")
        detail = redact_secrets(summarize_error(error.__cause__ or error), self._secrets)
        return ModelError(f"the request to {self.base_url} failed: {detail}")
