"""What an audit says about meaning, and about the guard."""

import shlex

import pytest

from tests.audit.victims import OPTIONS, PAIRS, SOURCES, create_victim, strip_tags, translate_text
from tests.judge_replies import create_responder
from tests.wrappers.endpoint_server import EndpointServer
from textattack_nmt import audit
from textattack_nmt.cli.parser import build_parser
from textattack_nmt.core.errors import InputError


def mistranslate_uppercase(text):
    return translate_text(text).replace(" ", " Hochstühle ", text.isupper())


def test_the_first_lines_give_the_clean_chrf_and_what_was_not_judged():
    first_lines = " ".join(str(audit(create_victim(), PAIRS, tests="clean", **OPTIONS)).split("\n\n")[0].split())
    for text in ("of the types that were checked", "chrF against the references: 100.0", "Meaning was not checked"):
        assert text in first_lines


def test_a_judge_finds_a_mistranslation_once_and_a_baseline_does_not_forget_it(tmp_path):
    victim, options = create_victim(mistranslate_uppercase), {"tests": "uppercase", "out": tmp_path, **OPTIONS}
    with EndpointServer(create_responder(["Hochstühle"])) as server:
        options |= {"judge": "chat", "judge_endpoint": server.url}
        result = audit(victim, SOURCES[:8], **options)
        request_count = len(server.requests)
        audit(victim, SOURCES[:8], **options)
        assert len(server.requests) == request_count
    assert result.summary["tests"]["uppercase"]["types"]["mistranslation"]["error_count"] == 8
    assert "Meaning was not checked" not in str(result)
    with pytest.raises(InputError, match="was judged by chat"):
        audit(victim, baseline=tmp_path)


def test_a_paid_victim_is_not_guarded_without_the_option():
    with EndpointServer(lambda request: strip_tags(request.source)) as server:
        result = audit("chat", SOURCES[:5], endpoint=server.url, tests="markup", **OPTIONS)
    assert result.summary["tests"]["markup"]["guard"] is None
    assert "it costs requests; add `--try-guard yes`" in " ".join(str(result).split())


@pytest.mark.slow
@pytest.mark.network
def test_the_effect_of_the_guard_is_measured_and_its_command_is_given():
    with EndpointServer(lambda request: strip_tags(request.source)) as server:
        result = audit("chat", SOURCES[:5], endpoint=server.url, tests="markup", try_guard=True, **OPTIONS)
    cause, guard = result.summary["next_steps"][:2]
    assert cause["text"] == "Inline tags: 5 of 5 errors, 0 with `--guard`."
    assert build_parser(["translate"]).parse_args(shlex.split(guard["command"])[1:]).guard
