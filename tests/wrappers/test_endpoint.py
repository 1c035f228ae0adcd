import random
import subprocess
import sys
import threading
import time
import traceback
from base64 import b64encode
from types import SimpleNamespace

import pytest

from tests.wrappers.endpoint_server import DISCONNECT, HANG, EndpointServer, Response, create_completion, create_error
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers import chat_client, endpoint
from textattack_nmt.wrappers.loading import load_victim

SOURCES = [f"sentence {index}" for index in range(24)]
EXPECTED = [source.upper() for source in SOURCES]
WAIT_TIMEOUT = 60


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with EndpointServer() as server:
        yield server


def create_victim(url, **options):
    return load_victim(None, VictimConfig(**{"model": "m", "src_lang": "en", "tgt_lang": "de"} | options, endpoint=url))


def test_request_follows_the_chat_completions_api(server):
    create_victim(server.url, prompt="{src_lang}>{tgt_lang}: {source}", max_output_tokens=9).translate_texts(["a {b}"])
    [request] = server.requests
    messages = [{"role": "user", "content": "English>German: a {b}"}]
    assert request.body == {"model": "m", "messages": messages, "temperature": 0, "max_tokens": 9}
    assert "authorization" not in request.headers


@pytest.mark.parametrize("suffix", ["/", "/chat/completions"])
def test_url_spellings_reach_the_same_route(server, suffix):
    assert create_victim(server.url + suffix).translate_texts(["a"]) == ["A"]


def test_slow_request_does_not_delay_the_others(server):
    last_request = threading.Event()

    def respond(request):
        if request.source == SOURCES[-1]:
            last_request.set()
        is_released = request.source != SOURCES[0] or last_request.wait(WAIT_TIMEOUT)
        return request.source.upper() if is_released else "blocked"

    server.respond = respond
    assert create_victim(server.url, concurrency=2).translate_texts(SOURCES) == EXPECTED


def test_requests_in_flight_equal_the_concurrency(server):
    barrier, in_flight_counts = threading.Barrier(4, timeout=WAIT_TIMEOUT), []

    def respond(request):
        in_flight_counts.append(len(server.requests) - len(server.answered_sources))
        barrier.wait()
        return "x"

    server.respond = respond
    create_victim(server.url, concurrency=4).translate_texts(SOURCES)
    assert max(in_flight_counts) == 4


@pytest.mark.parametrize("seed", range(3))
def test_injected_faults_lose_shift_and_repeat_nothing(server, seed):
    generator = random.Random(seed)
    faults = {
        source: [create_error(status) for status in generator.choices([429, 500, 503], k=index % 3)]
        for index, source in enumerate(SOURCES)
    }
    server.respond = lambda request: (faults[request.source] or [request.source.upper()]).pop()
    assert create_victim(server.url).translate_texts(SOURCES) == EXPECTED
    assert sorted(server.answered_sources) == sorted(SOURCES)


@pytest.mark.parametrize("fault", [HANG, DISCONNECT], ids=["hang", "disconnect"])
def test_request_without_a_reply_is_retried(server, fault):
    server.respond = lambda request: fault if request.index == 0 else "ok"
    assert create_victim(server.url, timeout=0.5).translate_texts(["a"]) == ["ok"]


def test_retry_waits_for_retry_after(server, monkeypatch):
    delays = []
    monkeypatch.setattr("openai._base_client.time", SimpleNamespace(**vars(time) | {"sleep": delays.append}))
    server.respond = lambda request: create_error(429, retry_after=17) if request.index == 0 else "ok"
    create_victim(server.url).translate_texts(["a"])
    assert delays == [pytest.approx(17, rel=0.5)]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (create_completion(" one\n\ntwo\n"), Translation("one\n\ntwo")),
        (create_completion(None), Translation("")),
        (create_completion(None, refusal="I cannot help."), Translation("I cannot help.")),
        (create_completion("Der Anf", "length"), Translation("Der Anf", is_truncated=True)),
        (create_completion("a\ud83d", "length"), Translation("a?", is_truncated=True)),
        (create_completion(None, "content_filter"), Translation("", is_truncated=True)),
        (create_completion("<think>\nhm\n</think>\nHallo"), Translation("Hallo")),
        (create_completion([{"type": "thinking"}, {"type": "text", "text": "Hallo"}]), Translation("Hallo")),
        (create_error(400, code="content_filter"), Translation("")),
        (create_error(400, code="context_length_exceeded"), Translation("", is_truncated=True)),
    ],
)
def test_unusual_replies_are_data(server, response, expected):
    server.respond = lambda request: response
    assert create_victim(server.url).translate_batch(["a"]) == [expected]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (create_error(401, "bad key"), "HTTP 401: bad key; set OPENAI_API_KEY"),
        (create_error(404, "no model"), "HTTP 404: no model; check --endpoint and --model"),
        (create_error(400, "bad request"), "HTTP 400: bad request"),
        (create_error(500), "HTTP 500"),
        (create_error(429), "lower --concurrency"),
        (Response("<html>Welcome</html>"), "not a chat completion"),
        (Response({"choices": []}), "not a chat completion"),
        (Response({"error": "overloaded"}), "not a chat completion: overloaded"),
        (Response("{", headers={"Content-Type": "application/json"}), "failed"),
    ],
)
def test_failure_stops_the_batch_with_its_cause(server, response, message):
    server.respond = lambda request: response
    with pytest.raises(ModelError, match=message):
        create_victim(server.url, concurrency=2).translate_texts(SOURCES)
    assert len({request.source for request in server.requests}) == 2


def test_server_that_never_replies_times_out(server, monkeypatch):
    monkeypatch.setattr(chat_client, "MAX_RETRIES", 0)
    server.respond = lambda request: HANG
    with pytest.raises(ModelError, match=r"no answer within 0\.1 seconds"):
        create_victim(server.url, timeout=0.1).translate_texts(["a"])


def test_reply_that_outlasts_every_attempt_times_out(server, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_RETRIES", 0)
    victim = create_victim(server.url, timeout=0.1)
    monkeypatch.setattr(chat_client.ChatClient, "request_translation", lambda *_: server.stopped.wait(WAIT_TIMEOUT))
    with pytest.raises(ModelError, match="completed no reply"):
        victim.translate_texts(["a"])


def test_stopped_server_is_reported_without_retries(server):
    server.__exit__()
    victim = create_victim(server.url)
    with pytest.raises(ModelError, match=r"request to http://127\.0\.0\.1:\d+/v1 failed"):
        victim.translate_texts(["a"])
    assert victim.request_count == 0


def test_rejected_parameters_are_replaced_once(server):
    def respond(request):
        names = [name for name in ("temperature", "max_tokens") if name in request.body]
        return create_error(400, "unsupported", param=names[0]) if names else "ok"

    server.respond = respond
    assert create_victim(server.url, concurrency=1, max_output_tokens=9).translate_texts(["a", "b"]) == ["ok", "ok"]
    assert server.requests[-1].body["max_completion_tokens"] == 9
    assert len(server.requests) == 4


@pytest.mark.parametrize(("limit", "expected"), [(None, Translation("ok")), (9, Translation("", is_truncated=True))])
def test_reasoning_lifts_only_the_default_token_limit(server, limit, expected):
    truncated = create_completion(None, "length", reasoning_content="hm")
    server.respond = lambda request: truncated if "max_tokens" in request.body else "ok"
    assert create_victim(server.url, max_output_tokens=limit).translate_batch(["a"]) == [expected]


@pytest.mark.parametrize(
    ("credentials", "authorization"),
    [("", "Bearer sk-SECRET1"), ("me:SECRET%402@", "Basic " + b64encode(b"me:SECRET@2").decode())],
)
def test_credentials_reach_only_the_server(server, monkeypatch, credentials, authorization):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-SECRET1\n")
    server.respond = lambda request: create_error(403, f"{request.headers['authorization']} at {request.path}")
    victim = create_victim(server.url.replace("//", "//" + credentials) + "?key=SECRET3")
    with pytest.raises(ModelError) as caught:
        victim.translate_texts(["a"])
    visible_text = f"{traceback.format_exception(caught.value)} {victim.config} {victim.describe_victim()}"
    assert server.requests[0].headers["authorization"] == authorization
    assert server.requests[0].path.endswith("?key=SECRET3")
    assert "SECRET" not in visible_text
    assert authorization.split()[1] not in visible_text


@pytest.mark.parametrize(
    "url", ["", "localhost:8000/v1", "ftp://127.0.0.1/v1", "http://", "http://me:SEC/RET@127.0.0.1/v1"]
)
def test_invalid_url_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match=r"^--endpoint must be an http or https URL, such as \S+$"):
        create_victim(url)


def test_fingerprint_depends_on_url_model_and_prompt_only(server):
    variants = [{}, {"model": "n"}, {"prompt": "{source}"}, {"tgt_lang": "fr"}, {"max_output_tokens": 5}]
    fingerprints = [create_victim(server.url, **options).compute_fingerprint() for options in variants]
    assert len({*fingerprints, create_victim(server.url + "2").compute_fingerprint()}) == 6
    assert create_victim(server.url + "?key=1", concurrency=2).compute_fingerprint() == fingerprints[0]


def open_journaled_victim(server, path, **options):
    victim = create_victim(server.url, **options)
    victim.open_journal(path)
    return victim


def test_workers_share_the_journal_despite_a_torn_record(server, tmp_path):
    path = tmp_path / "journal"
    server.respond = lambda request: create_completion(request.source.upper(), "length")
    first, second = (open_journaled_victim(server, path) for _ in range(2))
    first.translate_batch(["a"])
    path.write_bytes(path.read_bytes() + path.read_bytes()[:20])
    second.translate_batch(["a", "b"])
    assert first.translate_batch(["b", "a"]) == [Translation("B", True), Translation("A", True)]
    assert server.answered_sources == ["a", "b"]


def test_journal_keeps_replies_from_before_it_was_opened(server, tmp_path):
    victim = create_victim(server.url)
    victim.translate_batch(["a"])
    victim.open_journal(tmp_path / "journal")
    open_journaled_victim(server, tmp_path / "journal").translate_batch(["a"])
    assert server.answered_sources == ["a"]


def test_journal_is_not_used_for_another_model_or_uncached_calls(server, tmp_path):
    server.respond = lambda request: str(request.index)
    victim = open_journaled_victim(server, tmp_path / "journal")
    assert victim.translate_uncached(["a"]) == [Translation("0")]
    assert victim.translate_texts(["a"]) == ["1"]
    assert victim.translate_uncached(["a"]) == [Translation("2")]
    assert open_journaled_victim(server, tmp_path / "journal", model="n").translate_texts(["a"]) == ["3"]


def test_replies_before_a_failure_are_not_requested_again(server, tmp_path):
    server.respond = lambda request: create_error(401) if request.index == 10 else request.source.upper()
    with pytest.raises(ModelError):
        open_journaled_victim(server, tmp_path / "journal").translate_batch(SOURCES)
    assert open_journaled_victim(server, tmp_path / "journal").translate_texts(SOURCES) == EXPECTED
    assert sorted(server.answered_sources) == sorted(SOURCES)


@pytest.mark.slow
def test_replies_before_a_kill_are_not_requested_again(server, tmp_path):
    all_blocked = threading.Event()

    def respond(request):
        if request.index == 13:
            all_blocked.set()
        return HANG if 10 <= request.index <= 13 else request.source.upper()

    server.respond = respond
    code = (
        "from pathlib import Path; from textattack_nmt.wrappers.loading import VictimConfig, load_victim;"
        f"config = VictimConfig(endpoint={server.url!r}, src_lang='en', tgt_lang='de', concurrency=4);"
        "victim = load_victim('m', config);"
        f"victim.open_journal(Path({str(tmp_path / 'journal')!r})); victim.translate_batch({SOURCES})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        all_blocked.wait(WAIT_TIMEOUT)
        process.kill()
    assert len(server.answered_sources) == 10
    assert open_journaled_victim(server, tmp_path / "journal").translate_texts(SOURCES) == EXPECTED
    assert sorted(server.answered_sources) == sorted(SOURCES)
