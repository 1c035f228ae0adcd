"""A judge behind a server: calibration, the journal, the request limit and secrets."""

import json

import pytest

from tests.judge_replies import create_error, create_responder, format_reply, is_calibration
from tests.wrappers import endpoint_server
from tests.wrappers.endpoint_server import EndpointServer
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.calibration import load_calibration_set
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.wrappers.judges.session import LIMIT_REACHED

CALIBRATION_SIZE = len(load_calibration_set())
REQUESTS = [JudgeRequest("en", "de", "the cat", f"das {word}") for word in ("katze", "hund", "tier")]


def start_judge(server, directory, **options):
    judge = load_judge(JudgeConfig(**{"judge": "reviewer", "judge_endpoint": server.url} | options))
    judge.start(directory, len(REQUESTS))
    return judge


def get_flags(judge):
    return [verdict.risk >= judge.threshold for verdict in judge.get_verdicts(REQUESTS)]


def test_the_request_count_is_printed_before_the_first_request(tmp_path, capsys):
    outputs, respond = [], create_responder(["hund"])
    with EndpointServer(lambda request: outputs.append(capsys.readouterr().err) or respond(request)) as server:
        assert get_flags(start_judge(server, tmp_path, judge_concurrency=1)) == [False, True, False]
    assert f"up to about {len(server.requests)} requests to reviewer at {server.url}" in outputs[0]
    body = server.requests[-1].body
    assert body["response_format"]["json_schema"]["strict"] and body["temperature"] == 0


def test_a_verdict_is_never_paid_for_twice(tmp_path):
    with EndpointServer(create_responder(["hund"])) as server:
        judge = start_judge(server, tmp_path)
        judge.start(tmp_path / "test", 5)
        assert judge.get_verdicts(REQUESTS * 2) == judge.get_verdicts(REQUESTS) * 2
        other = start_judge(server, tmp_path / "b", judge_journal=tmp_path / "judge.jsonl", judge_threshold=0.7)
        assert get_flags(other) == [False, True, False] and other.get_signature() != judge.get_signature()
        assert len(server.requests) == CALIBRATION_SIZE + len(REQUESTS)
        start_judge(server, tmp_path, judge="another")
        assert len(server.requests) == 2 * CALIBRATION_SIZE + len(REQUESTS)


def test_replies_before_a_failure_are_kept(tmp_path):
    def fail_last(request):
        return endpoint_server.create_error(401) if "tier" in request.prompt else format_reply()

    with EndpointServer(create_responder(respond=fail_last)) as server:
        with pytest.raises(ModelError, match="NMT_ATTACK_JUDGE_API_KEY"):
            start_judge(server, tmp_path).get_verdicts(REQUESTS)
        server.respond = create_responder()
        server.requests.clear()
        start_judge(server, tmp_path).get_verdicts(REQUESTS)
        assert len(server.requests) == 1


def test_rows_past_the_limit_are_not_judged(tmp_path):
    with EndpointServer(create_responder()) as server:
        with pytest.raises(InputError, match=f"calibration takes {CALIBRATION_SIZE} requests"):
            start_judge(server, tmp_path, judge_max_requests=3)
        judge = start_judge(server, tmp_path, judge_max_requests=CALIBRATION_SIZE + 1)
        for _ in range(2):
            reasons = [verdict.unjudged_reason for verdict in judge.get_verdicts(REQUESTS)]
            assert reasons == [None, LIMIT_REACHED, LIMIT_REACHED]
    assert len(server.requests) == CALIBRATION_SIZE + 1


@pytest.mark.parametrize(
    ("respond", "score"),
    [
        (lambda _: format_reply(), "found 0 of 8 .* accepted 8 of 8"),
        (lambda r: format_reply(create_error(json.loads(r.prompt)["source"])), "found 8 of 8 .* accepted 0 of 8"),
        (lambda _: format_reply(create_error("no such words")), "found 0 of 8 .* accepted 0 of 8"),
        (lambda _: "Looks good!", "16 of its replies were unreadable; name a stronger model"),
        (lambda r: create_responder()(r).replace('"confidence": 95', '"confidence": 8'), "pass with --judge-threshold"),
    ],
)
def test_a_judge_that_fails_the_calibration_is_refused_with_its_score(tmp_path, respond, score):
    with EndpointServer(respond) as server:
        for _ in range(2):
            with pytest.raises(ModelError, match=score):
                start_judge(server, tmp_path)
    assert len(server.requests) == CALIBRATION_SIZE and all(map(is_calibration, server.requests))


def test_a_server_without_structured_output_is_asked_without_it(tmp_path):
    def respond(request):
        if "response_format" in request.body:
            return endpoint_server.create_error(400, "response_format json_schema is not supported")
        return f"<think>Let me compare.</think>```json\n{create_responder(['hund'])(request)}\n```"

    with EndpointServer(respond) as server:
        assert get_flags(start_judge(server, tmp_path)) == [False, True, False]


@pytest.mark.parametrize("code", ["content_filter", "context_length_exceeded"])
def test_a_text_that_the_server_refuses_is_not_judged(tmp_path, code):
    with EndpointServer(create_responder(respond=lambda _: endpoint_server.create_error(400, code=code))) as server:
        assert all(verdict.unjudged_reason for verdict in start_judge(server, tmp_path).get_verdicts(REQUESTS))


@pytest.mark.parametrize("key", ["judge-key-1234", None])
def test_only_the_judges_own_key_is_sent_and_no_secret_is_stored(tmp_path, monkeypatch, capsys, key):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "victim-secret")
    monkeypatch.setenv("NMT_ATTACK_JUDGE_API_KEY", key or "")
    with EndpointServer(create_responder(respond=lambda request: f"{request.path} {request.headers}")) as server:
        judge = start_judge(server, tmp_path, judge_endpoint=f"{server.url}?token=query-secret")
        judge.get_verdicts(REQUESTS)
    assert {request.headers.get("authorization") for request in server.requests} == {key and f"Bearer {key}"}
    assert "victim-secret" not in repr(server.requests)
    stored = [(tmp_path / "judge.jsonl").read_text(), judge.config.get_identity(), capsys.readouterr().err]
    assert "query-secret" not in repr(stored) and "judge-key-1234" not in repr(stored)


def test_a_file_of_another_kind_is_not_used_as_the_journal(tmp_path):
    (tmp_path / "data.jsonl").write_text('{"source": "a"}\n')
    with EndpointServer() as server:
        for path, message in ((tmp_path / "data.jsonl", "not a judge's journal"), (tmp_path, "cannot open")):
            with pytest.raises(InputError, match=message):
                start_judge(server, tmp_path, judge_journal=path)
    assert not server.requests and (tmp_path / "data.jsonl").read_text() == '{"source": "a"}\n'


@pytest.mark.parametrize("options", [{"judge_endpoint": "http://localhost/v1"}, {"judge": "http://localhost/v1"}])
def test_a_judge_needs_a_model_name(options):
    with pytest.raises(InputError, match="name of a model"):
        JudgeConfig(**options)


def test_no_judge_is_the_default():
    assert load_judge(JudgeConfig()) is None and JudgeConfig(judge_concurrency=2).get_identity() == {}
