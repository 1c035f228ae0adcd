"""The transport of every JSON API: concurrency, retries, redaction and the request count."""

import random
import re
import threading
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count, islice
from time import sleep, time
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2

from textattack_nmt.core.config.victim import VictimConfig, remove_url_secrets
from textattack_nmt.core.errors import InputError, ModelError, summarize_error
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.wrappers.function import run_in_background
from textattack_nmt.wrappers.redaction import mask_echoed_secrets, redact_secrets

MAX_RETRIES = 8
CONNECT_TIMEOUT = 10.0
# In seconds. The backoff outlasts a per-minute rate limit, and a longer Retry-After stops the job.
INITIAL_BACKOFF, MAX_BACKOFF, MAX_RETRY_AFTER = 0.5, 30, 120
# OpenAI's error type, and Google's daily quotas. Gemini words a per-minute limit as OpenAI words an empty account.
EXHAUSTED_QUOTA = re.compile(r"insufficient_quota|PerDay|dailyLimitExceeded")
DEEPL_QUOTA_STATUS = 456
# The last requests of a call leave connections idle; this many requests for each connection keep that share small.
REQUESTS_PER_CONNECTION = 32


class JsonResponse:
    """A response. ``error`` is its error object, or None; an error inside HTTP 200 sets ``status`` to its own code."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status, self.text = response.status_code, response.text
        self.retry_after = _parse_retry_after(response.headers.get("Retry-After", ""))
        self.body: Any = None
        self.error: dict[str, Any] | None = None
        with suppress(ValueError, RecursionError):
            self.body = response.json()
        fields = self.body if isinstance(self.body, dict) else {}
        if error := fields.get("error") or (not response.is_success and (fields or self.text or "no message")):
            self.set_error(error)

    def set_error(self, error: Any) -> None:
        self.error = error if isinstance(error, dict) else {"message": error}
        if self.status < 300:
            code = str(self.error.get("code"))
            self.status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502

    @property
    def error_message(self) -> str:
        return str((self.error or {}).get("message") or self.error)

    @property
    def is_quota_error(self) -> bool:
        # OpenRouter's 402 with a Retry-After is a limit on the requests in flight.
        has_no_credit = self.status == 402 and self.retry_after is None
        return has_no_credit or self.status == DEEPL_QUOTA_STATUS or bool(EXHAUSTED_QUOTA.search(self.text))

    @property
    def is_transient_error(self) -> bool:
        # Google reports a rate limit as 403.
        is_rate_limit = self.status in (402, 429) or (self.status == 403 and "ratelimitexceeded" in self.text.lower())
        is_transient = is_rate_limit or self.status in (408, 409) or self.status >= 500
        return is_transient and not self.is_quota_error and (self.retry_after or 0) <= MAX_RETRY_AFTER


class ErrorResponseError(Exception):
    """Raised by the parser of ``HttpClient.post_json`` to have the client retry or report ``response.error``."""


class HttpClient:
    """Posts JSON to one URL. It is thread-safe, and its errors contain neither ``secrets`` nor the URL's credentials.

    ``url_name`` and ``option_prefix`` name the options in messages, and ``hints`` maps a status to advice.
    """

    def __init__(
        self,
        url: str,
        *,
        url_name: str,
        headers: Mapping[str, str],
        secrets: Iterable[str],
        timeout: float,
        concurrency: int,
        hints: Mapping[int, str],
        option_prefix: str = "--",
        follow_redirects: bool = False,
    ) -> None:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx2.URL(url)
        except (ValueError, httpx2.InvalidURL):
            is_valid = False
        if not is_valid:
            raise InputError(f"{url_name} must be an http or https URL, such as http://localhost:8000/v1")
        self.concurrency = concurrency
        self.request_count = 0  # The items that ``run_requests`` has started, so retries are not included.
        self._request_url = remove_url_secrets(url) + (f"?{parts.query}" if parts.query else "")
        self._timeout, self._option_prefix = timeout, option_prefix
        self._hints = {429: f"lower {option_prefix}concurrency", **hints}
        self._has_connected = False
        # Azure's api-version is a date, which a translation may contain.
        self._secrets = [*secrets, parts.query, *(v for k, v in parse_qsl(parts.query) if "version" not in k)]
        if parts.username or parts.password:
            credentials = [unquote(parts.username or ""), unquote(parts.password or "")]
            token = b64encode(":".join(credentials).encode()).decode()
            self._secrets += [*credentials, token]
            headers = {**headers, "Authorization": f"Basic {token}"}
        self.url = mask_echoed_secrets(remove_url_secrets(url), self._secrets, "")  # A key can be part of the path.
        self._client = httpx2.Client(
            headers=headers,
            timeout=httpx2.Timeout(min(timeout, 86_400), connect=min(timeout, CONNECT_TIMEOUT)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=concurrency),
            follow_redirects=follow_redirects,
        )

    def post_json[T](self, body: Any, parse_response: Callable[[JsonResponse], T]) -> T:
        """Return ``parse_response`` of the response to ``body``. Retry transient errors, then raise ``ModelError``."""
        for retry_count in count():
            try:
                response = JsonResponse(self._client.post(self._request_url, json=body))
                self._has_connected = True
                return parse_response(response)
            except ErrorResponseError:
                is_transient, delay = response.is_transient_error, response.retry_after
                message = self._describe_response(response)
            except httpx2.HTTPError as error:
                # A server that has never accepted a connection is stopped or misnamed, so fail at once.
                is_transient, delay = self._has_connected or not isinstance(error, httpx2.ConnectError), None
                message = self._describe_exception(error)
            if not is_transient or retry_count == MAX_RETRIES:
                break
            sleep(delay or min(INITIAL_BACKOFF * 2**retry_count, MAX_BACKOFF) * random.SystemRandom().uniform(0.75, 1))
        raise ModelError(message)

    def run_requests[K, V](self, send_request: Callable[[K], V], items: Iterable[K]) -> Iterator[tuple[K, V]]:
        """Call ``send_request`` on ``concurrency`` of ``items`` at a time, and yield each item with its result.

        After a failure no request starts. The ones in flight are paid for, so they are yielded before it is raised.
        """
        pending: dict[Future[V], K] = {}
        remaining_items, errors = iter(items), list[BaseException]()
        # The client's timeout applies to each read, so a reply that trickles in forever needs this bound.
        timeout = min((MAX_RETRIES + 1) * (self._timeout + MAX_RETRY_AFTER), threading.TIMEOUT_MAX)
        while True:
            for item in islice(remaining_items, 0 if errors else self.concurrency - len(pending)):
                pending[run_in_background(send_request, item)] = item
                self.request_count += 1
            if not pending:
                break
            if not (finished := wait(pending, timeout, FIRST_COMPLETED).done):
                raise ModelError(f"{self.url} completed no reply within {timeout:g} seconds")
            for future in finished:
                item = pending.pop(future)
                if error := future.exception():
                    errors.append(error)
                else:
                    yield item, future.result()
        if errors:
            raise errors[0]

    def sanitize_reply(self, text: str, request_text: str) -> str:
        """Return ``text`` as it may be stored: without echoed secrets, or the lone surrogate of a cut-off character."""
        return mask_echoed_secrets(text, self._secrets, request_text).encode(errors="replace").decode()

    def redact_message(self, text: str) -> str:
        return redact_secrets(text, self._secrets)

    def _describe_response(self, response: JsonResponse) -> str:
        hint = self._hints.get(response.status)
        if response.is_quota_error or (response.retry_after or 0) > MAX_RETRY_AFTER:
            hint = "the quota is exhausted, so run the command again when it has been renewed"
        detail = "; ".join(filter(None, (self.redact_message(response.error_message), hint)))
        return f"{self.url} returned HTTP {response.status}: {detail}"

    def _describe_exception(self, error: httpx2.HTTPError) -> str:
        if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
            return (
                f"{self.url} gave no answer within {self._timeout:g} seconds in {MAX_RETRIES + 1} attempts; "
                f"raise {self._option_prefix}timeout"
            )
        return f"the request to {self.url} failed: {self.redact_message(summarize_error(error))}"


class HttpVictim(BaseVictim):
    """A paid service behind ``http``. A subclass implements ``stream_translations``."""

    is_metered = True

    def __init__(self, config: VictimConfig, http: HttpClient) -> None:
        super().__init__(config.remove_secrets())
        self.http, self.min_batch_size = http, REQUESTS_PER_CONNECTION * config.concurrency

    @property
    def request_count(self) -> int:
        return self.http.request_count

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        translations = dict(self.stream_translations(list(dict.fromkeys(sources))))
        return [translations[source] for source in sources]


def _parse_retry_after(value: str) -> float | None:
    """Return the seconds that a Retry-After header of either form asks for, or None."""
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time())
    return None
