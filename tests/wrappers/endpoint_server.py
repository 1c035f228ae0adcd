"""An OpenAI-compatible server on the loopback interface, with injectable faults."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_TIMEOUT = 60


@dataclass(frozen=True)
class Request:
    index: int
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def source(self):
        """The sentence in the default prompt, or the whole of a prompt without a blank line."""
        return self.prompt.split("\n\n", 1)[-1]


@dataclass(frozen=True)
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)


# Faults that `respond` may return: no reply until the server stops, and a connection closed without a reply.
HANG, DISCONNECT = object(), object()


def create_completion(content, finish_reason="stop", **message_fields):
    message = {"role": "assistant", "content": content, **message_fields}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response({"id": "1", "object": "chat.completion", "created": 0, "model": "test", "choices": [choice]})


def create_error(status, message="injected fault", *, retry_after=0.001, **error_fields):
    return Response({"error": {"message": message, **error_fields}}, status, {"Retry-After": str(retry_after)})


class EndpointServer(ThreadingHTTPServer):
    """A context manager. ``respond`` maps a ``Request`` to a reply text, a ``Response``, ``HANG`` or ``DISCONNECT``.

    ``requests`` lists the chat requests, and ``answered_sources`` the sources of those that got status 200.
    """

    request_queue_size = 256

    def __init__(self, respond=lambda request: request.source.upper(), latency=0.0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.latency = respond, latency
        self.requests, self.answered_sources = [], []
        self.lock, self.stopped = threading.Lock(), threading.Event()

    def create_response(self, request):
        is_known_route = request.path.partition("?")[0] == "/v1/chat/completions"
        response = self.respond(request) if is_known_route else create_error(404, "no such route")
        response = create_completion(response) if isinstance(response, str) else response
        if isinstance(response, Response) and response.status == 200:
            self.answered_sources.append(request.source)
        return response

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client timed out or was killed.
            super().handle()

    def do_GET(self):
        self.send_body(Response({"object": "list", "data": []}))

    def do_POST(self):
        server, length = self.server, int(self.headers["Content-Length"])
        if len(data := self.rfile.read(length)) < length:
            raise ConnectionError
        with server.lock:
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(len(server.requests), self.path, headers, json.loads(data))
            server.requests.append(request)
        server.stopped.wait(server.latency)
        response = server.create_response(request)
        if response is HANG:
            server.stopped.wait(HANG_TIMEOUT)
        if response in (HANG, DISCONNECT):
            raise ConnectionError
        self.send_body(response)

    def send_body(self, response):
        is_text = isinstance(response.body, str)
        data = (response.body if is_text else json.dumps(response.body)).encode()
        headers = {"Content-Type": "text/html" if is_text else "application/json", "Content-Length": len(data)}
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
