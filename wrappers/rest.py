"""A victim behind any JSON API, which a service file describes."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

import jmespath

from textattack_nmt.core.config.victim import VictimConfig, remove_url_secrets
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.runtime.files import hash_json
from textattack_nmt.wrappers.http import ErrorResponseError, HttpClient, HttpVictim, JsonResponse
from textattack_nmt.wrappers.service_file import ServiceFile, list_strings, render_body, render_text

# Keys belong in the environment, but one that is written in the file under such a name is masked too.
SECRET_NAME = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)


class RestVictim(HttpVictim):
    """Posts batches of sentences as the file of ``--http`` describes, ``config.concurrency`` requests at a time."""

    def __init__(self, config: VictimConfig) -> None:
        path = config.get_backend_value()
        self._service = service = ServiceFile.read_file(path)
        if not (config.src_lang and config.tgt_lang):
            raise InputError("name both languages, with --src-lang and --tgt-lang")
        self._language_codes = {
            "src_lang": service.get_language_code(config.src_lang, target=False),
            "tgt_lang": service.get_language_code(config.tgt_lang, target=True),
        }
        variables = service.read_variables()
        self._values = variables | self._language_codes
        address, separator, self._query = service.url.partition("?")
        self._address = render_text(address, self._values)
        named_values = list_strings([service.headers, service.body])
        literal_secrets = [
            word for name, text in named_values if SECRET_NAME.search(name) for word in text.split()[-1:]
        ]
        # Messages must name the server, so of a variable that is the start of the URL, only the path is masked.
        secrets = [
            re.sub(r"^https?://[^/]*/?", "", value) if self._address.startswith(value) else value
            for value in variables.values()
        ]
        key_hint = f"check the key in {', '.join(name[1:] for name in variables) or path}"
        http = HttpClient(
            self._address + separator + render_text(self._query, self._values, partial(quote, safe="")),
            url_name=f"url in {path}",
            headers={name: render_text(text, self._values).strip() for name, text in service.headers.items()},
            secrets=[*secrets, *(secret for secret in literal_secrets if "{" not in secret)],
            timeout=config.timeout,
            concurrency=config.concurrency,
            hints={401: key_hint, 403: key_hint, 404: f"check url in {path}", 413: f"lower batch_bytes in {path}"},
        )
        super().__init__(config, http)
        self.min_batch_size = max(self.min_batch_size, min(2 * config.concurrency * service.batch_size, 2048))

    def get_name(self) -> str:
        return Path(self.config.get_backend_value()).stem

    def compute_fingerprint(self) -> str:
        """Hash what is sent and read. Variables are keys, and may be rotated, except in the server's address."""
        service = self._service
        headers = {name: text for name, text in service.headers.items() if not SECRET_NAME.search(name)}
        identity = [remove_url_secrets(self._address), self._query, headers, service.body, service.reply]
        return hash_json([*identity, self._language_codes])

    def stream_translations(self, sources: list[str]) -> Iterator[tuple[str, Translation]]:
        # Some services reject blank text.
        yield from ((source, Translation(source)) for source in sources if not source.strip())
        batches = self._split_batches([source for source in sources if source.strip()])
        for batch, translations in self.http.run_requests(self._request_translations, batches):
            yield from zip(batch, translations, strict=True)

    def _split_batches(self, sources: list[str]) -> Iterator[list[str]]:
        batch, byte_count = list[str](), 0
        for source in sources:
            byte_count += len(source.encode())
            if batch and (len(batch) == self._service.batch_size or byte_count > self._service.batch_bytes):
                yield batch
                batch, byte_count = [], len(source.encode())
            batch.append(source)
        if batch:
            yield batch

    def _request_translations(self, sources: list[str]) -> list[Translation]:
        body = render_body(self._service.body, sources, self._values)
        return self.http.post_json(body, partial(self._parse_response, sources))

    def _parse_response(self, sources: list[str], response: JsonResponse) -> list[Translation]:
        if response.status == 413 and len(sources) == 1:  # Otherwise this text would stop the job on every resume.
            return [Translation("", is_truncated=True)]
        if response.error is not None:
            raise ErrorResponseError
        try:
            result = jmespath.search(self._service.reply, response.body)
        except ValueError:  # A function in the expression got a value of another type.
            result = None
        texts = [result] if isinstance(result, str) else result
        if not (isinstance(texts, list) and len(texts) == len(sources) and all(type(text) is str for text in texts)):
            raise ModelError(
                f"reply={self._service.reply!r} must select {len(sources)} string(s), one for each text, "
                f"in the response of {self.http.url}; got: {self.http.redact_message(response.text)}"
            )
        return [Translation(self.http.sanitize_reply(*pair)) for pair in zip(texts, sources, strict=True)]
