import json
import runpy
import shlex
import sys
import threading
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import EN_DE, ROOT
from tests.wrappers.endpoint_server import Response, create_error
from tests.wrappers.rest_server import RestServer
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers import http
from textattack_nmt.wrappers.loading import load_victim
from textattack_nmt.wrappers.service_file import ServiceFile, render_body

KEY = "SECRET-0a1b+2c/3d:fx"
SOURCES = ['He said "no".\r\nThen\\n left.\n', "${TEST_KEY} {tgt_lang} {source}", "  明日 🙂 "]
MINIMAL_FILE = 'url = "URL"\nreply = "translatedText"\nbody = { q = ["{source}"], source = "en", target = "de" }\n'


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setattr(http, "sleep", lambda _: None)
    with RestServer() as server:
        yield server


@pytest.fixture
def create_victim(server, tmp_path):
    def create_victim(text=MINIMAL_FILE, **options):
        path = tmp_path / "service.toml"
        path.write_bytes(text.replace('"URL', f'"{server.url}').encode())
        return load_victim(None, VictimConfig(http=path, **{"src_lang": "en", "tgt_lang": "de"} | options))

    return create_victim


# Name: (path, headers, body, response). These follow each service's API reference.
EXAMPLES = {
    "libretranslate": (
        "/translate",
        {},
        {"q": SOURCES, "source": "en", "target": "zh-Hant", "format": "text", "api_key": KEY},
        {"translatedText": SOURCES[::-1]},
    ),
    "deepl": (
        "/v2/translate",
        {"authorization": f"DeepL-Auth-Key {KEY}"},
        {"text": SOURCES, "source_lang": "en", "target_lang": "zh-Hant"},
        {"translations": [{"detected_source_language": "EN", "text": text} for text in SOURCES[::-1]]},
    ),
    "google_translate": (
        "/language/translate/v2",
        {"x-goog-api-key": KEY},
        {"q": SOURCES, "source": "en", "target": "zh-TW", "format": "text"},
        {"data": {"translations": [{"translatedText": text} for text in SOURCES[::-1]]}},
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_follows_the_api_of_its_service(server, create_victim, monkeypatch, name):
    path, headers, body, response = EXAMPLES[name]
    for variable in ("LIBRETRANSLATE_API_KEY", "DEEPL_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    for variable in ("LIBRETRANSLATE_URL", "DEEPL_URL"):
        monkeypatch.setenv(variable, server.url)
    text = (ROOT / f"examples/{name}.toml").read_text().replace("https://translation.googleapis.com", server.url)
    victim = create_victim(text, src_lang="en-US", tgt_lang="zh-TW")
    assert victim.backend.http.url == server.url + path  # Checked first, so that no other host is contacted.
    server.respond = lambda request: Response(response)
    assert victim.translate_texts(SOURCES) == SOURCES[::-1]
    [request] = server.requests
    assert request.body == body
    assert (headers | {"content-type": "application/json"}).items() <= request.headers.items()


@pytest.mark.parametrize(
    ("code", "source_code", "target_code"),
    [
        ("de_DE", "de", "de"),
        ("en", "en", "en-US"),
        ("EN-gb", "en", "en-GB"),
        ("pt_BR", "pt", "pt-BR"),
        ("zh-HK", "zh", "zh-Hant"),
        ("zho_Hans", "zh", "zh-Hans"),
        ("sr-Latn-RS", "sr-Latn", "sr-Latn"),
    ],
)
def test_language_code_is_the_most_specific_one_in_the_same_script(code, source_code, target_code):
    service = ServiceFile.read_file(ROOT / "examples/deepl.toml")
    assert [service.get_language_code(code, target=target) for target in (False, True)] == [source_code, target_code]


@given(st.lists(st.text() | st.sampled_from(SOURCES), min_size=1, max_size=4))
def test_any_text_is_inserted_verbatim(sources):
    body = render_body([{"text": "{tgt_lang}: {source}", "n": 1}], sources, {"tgt_lang": "de", "$TEST_KEY": KEY})
    assert body == [{"text": f"de: {source}", "n": 1} for source in sources]


def test_service_without_batches_gets_languages_and_keys_in_its_url(server, create_victim):
    server.respond = lambda request: Response([{"text": request.body["input"].upper()}])
    text = '\ufeffurl = "URL/{src_lang}?to={tgt_lang}&k=${TEST_KEY}"\r\nreply = "[0].text"\r\nbody.input = "{source}"'
    victim = create_victim(text, tgt_lang="pt-BR")
    assert victim.translate_texts(["a", " ", "b", ""]) == ["A", " ", "B", ""]
    assert [request.path for request in server.requests] == ["/en?to=pt-BR&k=SECRET-0a1b%2B2c%2F3d%3Afx"] * 2


def test_batches_respect_both_limits_and_are_counted_as_requests(server, create_victim):
    sources = ["a", "b", "c", "d", "é" * 4, "f", "g" * 20, "h"]
    victim = create_victim(MINIMAL_FILE + "batch_size = 3\nbatch_bytes = 9", concurrency=1)
    assert victim.translate_texts(sources) == [source.upper() for source in sources]
    assert [len(request.body["q"]) for request in server.requests] == [3, 2, 1, 1, 1]
    assert victim.request_count == 5


@pytest.mark.parametrize(
    "fault",
    [create_error(503), Response({"error": {"code": 403, "errors": [{"reason": "userRateLimitExceeded"}]}}, 403)],
)
def test_transient_error_is_retried(server, create_victim, fault):
    respond = server.respond
    server.respond = lambda request: respond(request) if request.index else fault
    assert create_victim().translate_texts(["a"]) == ["A"]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response({"message": "Quota exceeded"}, 456), "HTTP 456: Quota exceeded; the quota is exhausted"),
        (Response({"error": "xx is not supported"}, 400), "HTTP 400: xx is not supported"),
        (Response("", 307, {"Location": "/elsewhere"}), "HTTP 307"),
        (Response("", 413), "lower batch_bytes"),
        (Response({"translatedText": ["A"]}), r"must select 2 string\(s\)"),
        (Response({"translatedText": ["A", None]}), "must select 2"),
        (Response({"translatedText": "AB"}), "must select 2"),
        (Response("<html>Sign in</html>"), "got: <html>Sign in"),
    ],
)
def test_permanent_error_stops_the_job_at_once(server, create_victim, response, message):
    server.respond = lambda request: response
    with pytest.raises(ModelError, match=message):
        create_victim(MINIMAL_FILE + "batch_size = 2").translate_texts(["a", "b"])
    assert len(server.requests) == 1


def test_text_that_is_too_large_alone_is_data(server, create_victim):
    server.respond = lambda request: Response("", 413)
    assert create_victim().translate_batch(["a"]) == [Translation("", is_truncated=True)]


@pytest.mark.parametrize("key", ["${TEST_KEY}", KEY])
@pytest.mark.parametrize("status", [200, 403])
def test_echoed_key_is_masked_in_errors(server, create_victim, key, status):
    server.respond = lambda request: Response({"message": f"{request.path} {request.headers['x-key']}"}, status)
    victim = create_victim(MINIMAL_FILE.replace("URL", "URL/" + key) + f'headers.X-Key = "Key {key}"')
    with pytest.raises(ModelError) as caught:
        victim.translate_texts(["a"])
    assert "SECRET" not in f"{traceback.format_exception(caught.value)} {victim.config} {victim.describe_victim()}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('reply = "translatedText"', "", "reply: Field required"),
        ("reply =", "batchsize = 2\nreply =", "batchsize: Extra inputs"),
        ("reply =", "batch_size = 0\nreply =", "batch_size: Input should be greater"),
        ("translatedText", "a[", "must be a JMESPath"),
        ("{source}", "{text}", "exactly once; got 0"),
        ('["{source}"], source = "en", target = "de" }', '"{source}" }\nbatch_size = 2', "needs a list of one item"),
        ("URL", "URL?q={source}", "only body may contain"),
        ('"URL', '"SECRET', "url in .* must be an http"),
        ('"en"', '"${UNSET_TEST_KEY}"', "needs the environment variable UNSET_TEST_KEY"),
        ('"en"', "2020-01-01", "body: "),
        ("reply =", 'headers.Key = "SECRET\\n"\nreply =', "control or non-ASCII"),
        ("reply =", "SECRET\nreply =", r"TOML file in UTF-8: .*line 2"),
        ("reply =", f"a = {'[' * 9000}\nreply =", "cannot use --http"),
        ("reply =", f"{'#' * 100_000}\nreply =", "larger than 100,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_file_is_refused_with_its_cause(create_victim, old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        create_victim(MINIMAL_FILE.replace(old, new))
    assert "SECRET" not in "".join(traceback.format_exception(caught.value))


def test_fingerprint_covers_the_request_but_not_keys_or_batches(create_victim, monkeypatch):
    text = MINIMAL_FILE.replace("URL", "URL/${TEST_PATH:-a}") + 'headers.X-Key = "${TEST_KEY}"\n'
    original = create_victim(text).compute_fingerprint()
    monkeypatch.setenv("TEST_KEY", "rotated")
    assert create_victim(f"# A comment\n{text}batch_size = 9").compute_fingerprint() == original
    variants = [create_victim(text, tgt_lang="fr"), create_victim(text.replace('"de"', '"de", formality = "less"'))]
    monkeypatch.setenv("TEST_PATH", "b")
    assert len({original, *(victim.compute_fingerprint() for victim in [*variants, create_victim(text)])}) == 4


def test_stopped_job_resumes_from_its_journal_and_stores_no_key(server, tmp_path, cli):
    path, source, output_directory = tmp_path / "service.toml", tmp_path / "en.txt", tmp_path / "out"
    server.write_service_file(path, batch_size=2)
    path.write_text(path.read_text() + 'headers.Authorization = "Bearer ${TEST_KEY}"')
    source.write_text("".join(f"The {index} cats sleep on the mat.\n" for index in range(12)))
    arguments = ["run", "--http", path, "--source", source, *EN_DE, "--recipe", "typos", "--measure", "none"]
    arguments += ["--concurrency", 1, "--out", output_directory]

    def respond(request):
        texts = [f"{text.upper()} {request.headers['authorization']}" for text in request.body["q"]]
        return create_error(456) if request.index == 12 else Response({"translatedText": texts})

    server.respond = respond
    assert "the quota is exhausted" in cli(*arguments).stderr
    paid_sources = {text for request in server.requests[8:12] for text in request.body["q"]}
    result = cli(*arguments)
    assert result.returncode == 0, result.stderr
    assert paid_sources
    assert not paid_sources & {text for request in server.requests[13:] for text in request.body["q"]}
    stored_text = b"".join(path.read_bytes() for path in output_directory.rglob("*") if path.is_file())
    assert b"Bearer ***" in stored_text
    assert b"SECRET" not in stored_text
    assert json.loads((output_directory / "summary.json").read_text())["settings"]["http"] == str(path)


def test_example_server_keeps_line_breaks(monkeypatch):
    command = shlex.join([sys.executable, "-Sc", "import sys; sys.stdout.write(sys.stdin.read().upper())"])
    with runpy.run_path(str(ROOT / "examples/rest_server.py"))["create_server"](command, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("LIBRETRANSLATE_URL", f"http://127.0.0.1:{server.server_port}")
        victim = load_victim(
            None, VictimConfig(http=ROOT / "examples/libretranslate.toml", src_lang="en", tgt_lang="de")
        )
        assert victim.translate_texts(["a\n\nb\n", "c"]) == ["A\n\nB\n", "C"]
        server.shutdown()
