"""``--judge`` through each command, with a judge and a victim on local servers."""

import json

import pytest

from tests.conftest import EN_DE, RULES_ONLY
from tests.judge_replies import create_responder, format_reply, is_calibration
from tests.synthetic_data import LANGUAGES, WORDS, create_pairs
from tests.wrappers.endpoint_server import EndpointServer
from textattack_nmt import attack_corpus, check_translations, compare, replay
from textattack_nmt.core.errors import InputError, ModelError

CALIBRATION_SIZE = 16
PAIRS = [
    ("I painted my upstairs bathroom.", "Ich strich meine Hochstühle an."),
    ("The ticket costs 12 euros.", "Die Fahrkarte kostet 21 Euro."),
    ("The invoice is attached.", "Die Rechnung ist beigefügt."),
    ("Please close the window.", "Bitte schließen Sie das Fenster."),
    ("We will call you tomorrow.", "Wir rufen Sie morgen an."),
]
SOURCES = [source for source, _ in create_pairs(8)]


def get_options(server, **options):
    return {"judge": "reviewer", "judge_endpoint": server.url, **LANGUAGES, **RULES_ONLY, **options}


def create_translator(replacement):
    """Return a victim that translates each misspelled word as ``replacement``."""
    return lambda texts: [
        " ".join((WORDS | {".": "."}).get(word, replacement) for word in text.split()) for text in texts
    ]


def answer_except(text):
    return create_responder(respond=lambda request: "Sorry." if text in request.prompt else format_reply())


def test_check_reports_the_judges_findings_beside_the_rules(cli, tmp_path):
    (tmp_path / "in.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in [("source", "translation"), *PAIRS]), "utf-8")
    job = ["check", "--data", tmp_path / "in.tsv", *EN_DE, "--measure", "none", "--out", tmp_path / "out"]
    with EndpointServer(create_responder(["Hochstühle"])) as server:
        judge = ["--judge", "reviewer", "--judge-endpoint", server.url.replace("//", "//me:url-secret@")]
        result = cli(*job, *judge)
        assert cli(*job, *judge, "--max-error-rate", 30).returncode == 1
        assert "judge_threshold was 0." in cli(*job, *judge, "--judge-threshold", 0.9).stderr
        assert "judge was reviewer" in cli(*job).stderr
    assert f"about {len(server.requests)} requests" in result.stderr and len(server.requests) == CALIBRATION_SIZE + 5
    assert "Checked by rules and the judge reviewer.\n" in result.stdout and "Judged in part" not in result.stdout
    rows = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_bytes().splitlines()]
    errors = [[(error["type"], error["tier"]) for error in row["errors"]] for row in rows]
    assert errors == [[("mistranslation", "judge")], [("number", "rule")], [], [], []]
    assert not any(b"url-secret" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_a_verdict_without_a_judge_says_that_meaning_was_not_checked(cli, tmp_path):
    (tmp_path / "in.tsv").write_text("source\ttranslation\n" + "\t".join(PAIRS[0]), "utf-8")
    result = cli("check", "--data", tmp_path / "in.tsv", *EN_DE, "--measure", "none", "--out", tmp_path / "out")
    for text in (result.stdout, (tmp_path / "out/report.html").read_text("utf-8").partition("</header>")[0]):
        assert "Checked by rules. Meaning was not checked" in text and "Not judged: " in text


def test_an_unjudged_row_is_counted_and_cannot_make_a_gate_pass(tmp_path):
    with EndpointServer(answer_except("bathroom")) as server:

        def get_verdict(**limits):
            return check_translations(PAIRS, out=tmp_path, **get_options(server, **limits)).summary["gate"]["verdict"]

        results = check_translations(PAIRS, out=tmp_path, **get_options(server))
        assert [get_verdict(max_error_rate=limit) for limit in (10, 20, 40)] == ["failed", "inconclusive", "passed"]
        assert get_verdict(max_type_rate={"mistranslation": 0}) == "inconclusive"
    assert results.summary["unjudged_rows"] == {next(iter(results)).unjudged_reason: 1}
    assert "Not judged: 1 row" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "filtered.source.txt").read_text().splitlines() == [source for source, _ in PAIRS[2:]]


def test_a_higher_limit_pays_only_for_the_rows_that_were_left(tmp_path):
    with EndpointServer(create_responder()) as server:
        options = get_options(server, max_error_rate=100)
        first = check_translations(PAIRS, out=tmp_path / "a", judge_max_requests=CALIBRATION_SIZE + 1, **options)
        second = check_translations(PAIRS, out=tmp_path / "b", judge_journal=tmp_path / "a/judge.jsonl", **options)
    assert [sum(results.summary["unjudged_rows"].values()) for results in (first, second)] == [4, 0]
    assert [results.summary["gate"]["verdict"] for results in (first, second)] == ["inconclusive", "passed"]
    assert len(server.requests) == CALIBRATION_SIZE + len(PAIRS)


def test_a_weak_judge_is_refused_before_the_victim_is_paid(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "victim-key")
    with EndpointServer() as victim, EndpointServer(lambda _: format_reply()) as weak:
        job = {"pairs": SOURCES, "recipe": "typos", "out": tmp_path, "endpoint": victim.url}
        with pytest.raises(ModelError, match="found 0 of 8"):
            attack_corpus("translator", **job, **get_options(weak))
        assert not victim.requests
        with EndpointServer(create_responder()) as strong:
            assert len(attack_corpus("translator", **job, **get_options(strong))) == len(SOURCES)
    assert {request.headers["authorization"] for request in victim.requests} == {"Bearer victim-key"}
    assert not any("authorization" in request.headers for request in weak.requests + strong.requests)


def test_another_jobs_directory_is_refused_before_the_judge_is_paid(tmp_path):
    check_translations(PAIRS, out=tmp_path, **LANGUAGES, **RULES_ONLY)
    with EndpointServer(create_responder()) as server, pytest.raises(InputError, match="other detectors"):
        check_translations(PAIRS, out=tmp_path, **get_options(server))
    assert not server.requests and not (tmp_path / "judge.jsonl").exists()


@pytest.mark.parametrize(("wrong_words", "has_new_errors"), [(["fluchtmann"], True), (["das"], False)])
def test_an_attack_counts_only_the_errors_that_the_clean_translation_lacks(wrong_words, has_new_errors):
    sources = [f"the {source}" for source in SOURCES]
    with EndpointServer(create_responder(wrong_words)) as server:
        results = attack_corpus(create_translator("fluchtmann"), sources, recipe="typos", **get_options(server))
    rows = [row for row in results if row.adversarial_translation != row.translation]
    assert rows and {any(error.tier == "judge" for error in row.new_errors) for row in rows} == {has_new_errors}


def test_a_search_stays_within_the_announced_requests(capsys):
    with EndpointServer(create_responder()) as server:
        options = get_options(server, edit="typo", goal="errors", query_budget=40)
        results = attack_corpus(create_translator("7"), SOURCES[:3], recipe="cascade", **options)
    requests = [request for request in server.requests if not is_calibration(request)]
    assert f"about {CALIBRATION_SIZE + 3 * 6} requests" in capsys.readouterr().err
    assert 3 < len(requests) <= 3 * 6 < sum(row.queries for row in results)


@pytest.mark.parametrize(
    ("respond", "verdict"),
    [
        (create_responder(), "passed"),
        (create_responder(["fluchtmann"]), "failed"),
        (answer_except("fluchtmann"), "inconclusive"),
    ],
)
def test_a_replay_judges_both_systems(tmp_path, respond, verdict):
    attack_corpus(create_translator("wort"), SOURCES, recipe="typos", out=tmp_path / "a", **LANGUAGES, **RULES_ONLY)
    with EndpointServer(respond) as server:
        options = get_options(server, max_new_errors=0)
        results = replay(create_translator("fluchtmann"), saved=tmp_path / "a", out=tmp_path / "b", **options)
    assert results.summary["gate"]["verdict"] == verdict


def test_the_recipes_of_a_comparison_share_one_judge(tmp_path):
    def run_comparison(server, recipes, **options):
        options = get_options(server, goal="bleu", edit="typo", query_budget=8, **options)
        return compare(create_translator("fluchtmann"), SOURCES, recipes=recipes, out=tmp_path, **options)

    with EndpointServer(create_responder(["fluchtmann"])) as server:
        comparison = run_comparison(server, ["typos", "cascade"])
        with pytest.raises(InputError, match="created with judge="):
            run_comparison(server, ["natural"], judge_threshold=0.9)
    assert [summary["new_errors"]["mistranslation"] > 0 for summary in comparison["recipes"].values()] == [True, True]
    assert len({request.prompt for request in server.requests}) == len(server.requests)
    assert list(tmp_path.rglob("judge.jsonl")) == [tmp_path / "judge.jsonl"]
