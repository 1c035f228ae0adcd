"""Chat completions from an OpenAI-compatible server."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from textattack_nmt.core.config.victim import remove_url_secrets
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers.http import ErrorResponseError, HttpClient, JsonResponse
from textattack_nmt.wrappers.prompt import remove_reasoning
from textattack_nmt.wrappers.redaction import read_secret

# Older servers know only the first, and OpenAI's reasoning models only the second.
TOKEN_LIMIT_PARAMETERS = ("max_tokens", "max_completion_tokens")
# The tokens that are added to the default limit to see whether a cut-off reply was reasoning.
REASONING_ALLOWANCE = 4096
# Errors that concern one prompt are data: otherwise that prompt would stop the job on every resume.
REFUSAL_CODES = {"content_filter", "content_policy_violation", "invalid_prompt"}
REFUSAL_METADATA = {"flagged_input", "reasons", "patterns"}  # OpenRouter's moderation and guardrails.
CONTEXT_LENGTH_ERROR = re.compile(
    r"context[ _](length|size|window)|maximum model length|prompt is too long|tokens\W* is too large", re.IGNORECASE
)
# Azure returns this as HTTP 400 where others return finish_reason "length".
OUTPUT_LIMIT_ERROR = "output limit was reached"
RESPONSE_FORMAT_ERROR = re.compile(r"response_format|schema|grammar", re.IGNORECASE)


@dataclass(frozen=True)
class Completion:
    text: str = ""
    is_truncated: bool = False
    has_reasoning: bool = False
    is_filtered: bool = False
    exceeds_context: bool = False


class ChatClient:
    """Sends messages to ``model`` at ``url``. Of the environment's settings, it sends only ``key_variable``.

    ``option_prefix`` and ``model_flag`` name the options in messages.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key_variable: str,
        timeout: float,
        concurrency: int,
        max_output_tokens: int | None = None,
        headers: Mapping[str, str] | None = None,
        option_prefix: str = "--",
        model_flag: str = "--model",
    ) -> None:
        self._model, self._max_output_tokens = model, max_output_tokens
        self._rejected_parameters: set[str] = set()
        self._uses_reasoning: bool | None = None  # None until a reply shows it.
        address, separator, query = url.partition("#")[0].partition("?")
        address = address.rstrip("/").removesuffix("/chat/completions")
        self.base_url = remove_url_secrets(address)
        api_key = read_secret(key_variable)
        self.http = HttpClient(
            f"{address}/chat/completions{separator}{query}",
            url_name=f"{option_prefix}endpoint",
            headers={**(headers or {}), **({"Authorization": f"Bearer {api_key}"} if api_key else {})},
            secrets=[api_key],
            timeout=timeout,
            concurrency=concurrency,
            hints={401: f"set {key_variable}", 404: f"check {option_prefix}endpoint and {model_flag}"},
            option_prefix=option_prefix,
            follow_redirects=True,
        )

    def request_completion(
        self, messages: Sequence[Mapping[str, str]], default_token_limit: int, response_format: Any = None
    ) -> Translation:
        """Return the reply to ``messages``, without reasoning. ``response_format`` is omitted if the server rejects it.

        ``default_token_limit`` stops loops. It does not apply with ``max_output_tokens``, or to a model that reasons.
        """
        send_request = partial(self._send_request, messages, response_format)
        token_limit = self._max_output_tokens or (None if self._uses_reasoning else default_token_limit)
        completion = send_request(token_limit)
        if token_limit and completion.exceeds_context:  # The prompt may fit without the limit.
            completion = send_request(None)
        elif token_limit and completion.is_truncated and not self._max_output_tokens:
            completion = self._complete_reasoning(completion, token_limit, send_request)
        elif completion.text and self._uses_reasoning is None and not completion.has_reasoning:
            self._uses_reasoning = False
        return Translation(
            completion.text, completion.is_truncated or completion.is_filtered or completion.exceeds_context
        )

    def _complete_reasoning(
        self, truncated: Completion, token_limit: int, send_request: Callable[[int | None], Completion]
    ) -> Completion:
        """Repeat a request that reached the default ``token_limit``, unless the model is known to loop instead."""
        # A token has at least one byte, so a shorter text means that the server withheld tokens.
        if truncated.has_reasoning or len(truncated.text.encode()) < token_limit:
            completion = send_request(None)
            if completion.has_reasoning or not completion.is_truncated:
                self._uses_reasoning = True
            return completion
        if self._uses_reasoning is False:
            return truncated
        # If the chat template opens <think>, reasoning looks like a reply until its closing tag.
        completion = send_request(token_limit + REASONING_ALLOWANCE)
        completion = send_request(None) if completion.exceeds_context else completion
        self._uses_reasoning = self._uses_reasoning or completion.has_reasoning
        return completion if completion.has_reasoning else truncated

    def _send_request(
        self, messages: Sequence[Mapping[str, str]], response_format: Any, token_limit: int | None
    ) -> Completion:
        while True:  # Each repetition has one optional parameter fewer.
            limit_name = TOKEN_LIMIT_PARAMETERS[TOKEN_LIMIT_PARAMETERS[0] in self._rejected_parameters]
            candidates = {"temperature": 0, limit_name: token_limit, "response_format": response_format}
            parameters = {k: v for k, v in candidates.items() if v is not None and k not in self._rejected_parameters}
            body = {"model": self._model, "messages": messages, **parameters}
            if completion := self.http.post_json(body, partial(self._parse_response, body, parameters)):
                return completion

    def _parse_response(self, body: Any, parameters: dict[str, Any], response: JsonResponse) -> Completion | None:
        """Return None if the server rejected one of ``parameters``."""
        if response.error is None:
            try:
                choice = response.body["choices"][0]
                if not (choice.get("error") or choice.get("finish_reason") == "error"):
                    return self._parse_choice(choice, response.body, body["messages"][-1]["content"])
            except (AttributeError, LookupError, TypeError):
                message = f"the reply of {self.base_url} is not a chat completion; check that the URL ends in /v1"
                raise ModelError(message) from None
            response.set_error(choice.get("error") or "the generation ended with finish_reason=error")
        error = response.error or {}
        metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
        codes = {str(code) for code in (error.get("code"), error.get("type"), metadata.get("error_type"))}
        if codes & REFUSAL_CODES or (response.status == 403 and metadata.keys() & REFUSAL_METADATA):
            return Completion()
        is_bad_request = response.status in (400, 413, 422) or "invalid_request_error" in codes
        if is_bad_request and OUTPUT_LIMIT_ERROR in response.error_message:
            return Completion(is_truncated=True)
        if (is_bad_request or response.status == 502) and CONTEXT_LENGTH_ERROR.search(json.dumps(error)):
            return Completion(exceeds_context=True)
        rejected_names = {name for name in parameters if name in str(error.get("param") or response.error_message)}
        if not is_bad_request:
            rejected_names.clear()
        if (is_bad_request or response.status in (500, 501)) and RESPONSE_FORMAT_ERROR.search(response.text):
            rejected_names |= parameters.keys() & {"response_format"}
        if self._max_output_tokens:
            rejected_names.discard(TOKEN_LIMIT_PARAMETERS[-1])
        if not rejected_names:
            raise ErrorResponseError
        self._rejected_parameters |= rejected_names
        return None

    def _parse_choice(self, choice: Any, body: Any, prompt: str) -> Completion:
        message = choice["message"]
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = remove_reasoning(content, prompt)
        token_details = (body.get("usage") or {}).get("completion_tokens_details") or {}
        reasoning = (message.get("reasoning"), message.get("reasoning_content"), token_details.get("reasoning_tokens"))
        return Completion(
            self.http.sanitize_reply(text, prompt).strip(),
            is_truncated=choice.get("finish_reason") == "length",
            has_reasoning=text != content or any(reasoning),
            is_filtered=choice.get("finish_reason") == "content_filter",
        )
