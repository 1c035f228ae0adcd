import json
import random
import subprocess
import sys
import threading
import traceback
from base64 import b64encode

import pytest

from tests.wrappers.endpoint_server import DISCONNECT, HANG, EndpointServer, Response, create_completion, create_error
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers import chat_client, http
from textattack_nmt.wrappers.loading import load_victim

SOURCES = [f"sentence {index}" for index in range(24)]
EXPECTED = [source.upper() for source in SOURCES]
WAIT_TIMEOUT = 60
VLLM_CONTEXT_ERRORS = [
    Response(
        {"object": "error", "type": "BadRequestError", "code": 400, "message": "This model's maximum context length "
         "is 512 tokens. However, you requested 700 tokens (100 in the messages, 600 in the completion)."}, 400
    ),
    create_error(400, "'max_tokens' or 'max_completion_tokens' is too large: 600.", code=400, param="max_tokens"),
]  # fmt: skip
AZURE_LIMIT_ERROR = create_error(
    400, "Could not finish the message because max_tokens or model output limit was reached.", param=None
)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with EndpointServer() as server:
        yield server


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The delays before retries, which are recorded and not waited for."""
    delays = []
    monkeypatch.setattr(http, "sleep", delays.append)
    return delays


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


def test_retry_waits_for_retry_after(server, delays):
    server.respond = lambda request: create_error(429, retry_after=17) if request.index == 0 else "ok"
    create_victim(server.url).translate_texts(["a"])
    assert delays == [17]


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
        (create_completion("hm, a greeting\n</think>\n\nHallo"), Translation("Hallo")),
        (create_error(400, code="content_filter"), Translation("")),
        (create_error(403, code=403, metadata={"reasons": ["violence"], "flagged_input": "a"}), Translation("")),
        (create_error(403, code=403, metadata={"patterns": ["ignore all"]}), Translation("")),
        (Response({"error": {"code": 403, "metadata": {"reasons": []}}}), Translation("")),
        (VLLM_CONTEXT_ERRORS[0], Translation("", is_truncated=True)),
        (AZURE_LIMIT_ERROR, Translation("", is_truncated=True)),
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
        (Response({"error": "overloaded"}), "HTTP 502: overloaded"),
        (create_completion("Der", "error"), "finish_reason=error"),
        (create_error(403, "no access to the model"), "HTTP 403: no access"),
        (Response("{", headers={"Content-Type": "application/json"}), "not a chat completion"),
    ],
)
def test_failure_stops_the_batch_with_its_cause(server, response, message):
    server.respond = lambda request: response
    with pytest.raises(ModelError, match=message):
        create_victim(server.url, concurrency=2).translate_texts(SOURCES)
    assert len({request.source for request in server.requests}) == 2


def test_server_that_never_replies_times_out(server, monkeypatch):
    monkeypatch.setattr(http, "MAX_RETRIES", 0)
    server.respond = lambda request: HANG
    with pytest.raises(ModelError, match=r"no answer within 0\.1 seconds"):
        create_victim(server.url, timeout=0.1).translate_texts(["a"])


def test_reply_that_outlasts_every_attempt_times_out(server, monkeypatch):
    monkeypatch.setattr(http, "MAX_RETRIES", 0)
    monkeypatch.setattr(http, "MAX_RETRY_AFTER", 0)
    victim = create_victim(server.url, timeout=0.1)
    monkeypatch.setattr(chat_client.ChatClient, "request_completion", lambda *_: server.stopped.wait(WAIT_TIMEOUT))
    with pytest.raises(ModelError, match="completed no reply"):
        victim.translate_texts(["a"])


def test_stopped_server_is_reported_without_retries(server, delays):
    server.__exit__()
    victim = create_victim(server.url)
    with pytest.raises(ModelError, match=r"request to http://127\.0\.0\.1:\d+/v1\S+ failed"):
        victim.translate_texts(["a"])
    assert not delays


def test_rejected_parameters_are_replaced_once(server):
    def respond(request):
        names = [name for name in ("temperature", "max_tokens") if name in request.body]
        return create_error(400, "unsupported", param=names[0]) if names else "ok"

    server.respond = respond
    assert create_victim(server.url, concurrency=1, max_output_tokens=9).translate_texts(["a", "b"]) == ["ok", "ok"]
    assert server.requests[-1].body["max_completion_tokens"] == 9
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "response",
    [
        create_completion("Der", "error"),
        Response({"error": {"code": 502, "message": "the provider disconnected"}}),
        Response({"choices": [{"message": {"content": "Der"}, "error": {"code": 429, "message": "busy"}}]}),
        create_error(429, "You exceeded your current quota", details=[{"quotaId": "RequestsPerMinute"}]),
    ],
)
def test_transient_error_in_any_form_is_retried(server, response):
    server.respond = lambda request: response if request.index == 0 else "ok"
    assert create_victim(server.url).translate_texts(["a"]) == ["ok"]


@pytest.mark.parametrize(
    "response",
    [
        create_error(429, type="insufficient_quota", code="credit_balance_exhausted"),
        create_error(429, details=[{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]),
        create_error(429, retry_after=3600),
        Response({"error": {"code": 402, "message": "Insufficient credits"}}, 402),
    ],
)
def test_exhausted_quota_is_not_retried(server, response):
    server.respond = lambda request: response
    with pytest.raises(ModelError, match="the quota is exhausted"):
        create_victim(server.url).translate_texts(["a"])
    assert len(server.requests) == 1


@pytest.mark.parametrize("error", VLLM_CONTEXT_ERRORS)
@pytest.mark.parametrize("limit", [None, 600])
def test_limit_that_exceeds_the_context_is_omitted_for_that_sentence(server, error, limit):
    server.respond = lambda request: error if request.source == "long" and "max_tokens" in request.body else "ok"
    victim = create_victim(server.url, concurrency=1, max_output_tokens=limit)
    assert victim.translate_batch(["long", "a"]) == [Translation("ok")] * 2
    assert ["max_tokens" in request.body for request in server.requests] == [True, False, True]


def test_reasoning_that_is_cut_off_before_its_closing_tag_is_completed(server):
    def respond(request):
        is_cut_off = request.body.get("max_tokens", 1000) < 1000
        return create_completion("hm " * 99, "length") if is_cut_off else "hm " * 900 + "</think>Hallo"

    server.respond = respond
    assert create_victim(server.url, concurrency=1).translate_batch(["a", "b"]) == [Translation("Hallo")] * 2
    assert len(server.requests) == 3


def test_model_that_loops_keeps_its_token_limit(server):
    server.respond = lambda request: create_completion("x" * request.body["max_tokens"], "length")
    assert create_victim(server.url, concurrency=1).translate_batch(["a", "b"]) == [Translation("x" * 67, True)] * 2
    assert len(server.requests) == 3


@pytest.mark.parametrize("source", ["Close it with </think> here", "<think>a</think> b", "<think> opens it"])
@pytest.mark.parametrize("reasoning", ["", "hm</think>"])
def test_reasoning_tags_of_the_source_are_kept(server, source, reasoning):
    server.respond = lambda request: reasoning + request.source
    assert create_victim(server.url).translate_texts([source]) == [source]


@pytest.mark.parametrize(("key", "expected"), [("sk-SECRET1", "Bearer ***"), ("anything", "Bearer anything")])
def test_echoed_key_is_masked_unless_it_is_a_word(server, monkeypatch, tmp_path, key, expected):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.respond = lambda request: request.headers["authorization"]
    assert open_journaled_victim(server, tmp_path / "journal").translate_texts(["a"]) == [expected]
    assert "SECRET" not in (tmp_path / "journal").read_text()


def test_client_sends_only_its_own_key_and_omits_a_rejected_response_format(server, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "SECRET")
    server.respond = lambda request: create_error(500, "bad grammar") if "response_format" in request.body else "ok"
    client = chat_client.ChatClient(server.url, "m", key_variable="OTHER_KEY", timeout=60, concurrency=1)
    messages = [{"role": "user", "content": "a"}]
    assert client.request_completion(messages, 9, {"type": "json_object"}) == Translation("ok")
    assert ["SECRET" in str(request.headers) for request in server.requests] == [False, False]


@pytest.mark.parametrize(
    "truncated",
    [create_completion(None, "length", reasoning_content="hm"), create_completion(None, "length"), AZURE_LIMIT_ERROR],
    ids=["reported", "unreported", "azure"],
)
@pytest.mark.parametrize(("limit", "expected"), [(None, Translation("ok")), (9, Translation("", is_truncated=True))])
def test_reasoning_lifts_only_the_default_token_limit(server, truncated, limit, expected):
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


def test_journal_of_release_0_2_is_still_valid(tmp_path):
    keys = {"b14dcb9b73dcb44f4001080343d1470e": "first", "c8a37b08a5f86d8aedf9782a730152ca": "repeated"}
    records = [json.dumps({"key": key, "text": text, "is_truncated": False}) for key, text in keys.items()]
    (tmp_path / "journal").write_text("\n".join(records))
    victim = create_victim("http://127.0.0.1:1/v1")
    victim.backend.http.post_json = lambda *_: pytest.fail("a stored reply was requested again")
    victim.open_journal(tmp_path / "journal")
    assert victim.translate_batch(["a"]) + victim.translate_again(["a"]) == list(map(Translation, keys.values()))


def open_journaled_victim(server, path, **options):
    victim = create_victim(server.url, **options)
    victim.open_journal(path)
    return victim


def test_workers_share_the_journal_despite_a_torn_record(server, tmp_path):
    path = tmp_path / "journal"
    server.respond = lambda request: create_completion(request.source.upper(), "length")
    first, second = (open_journaled_victim(server, path, max_output_tokens=1) for _ in range(2))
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
