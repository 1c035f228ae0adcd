"""Every broken system against every gate, and the settings that decide a verdict."""

import random
import re
import shlex
import shutil
from functools import cache

import pytest

from tests.audit.victims import OPTIONS, PAIRS, SOURCES, add_sampling, create_victim, strip_tags, translate_text
from tests.synthetic_data import create_pairs
from tests.wrappers.endpoint_server import EndpointServer, create_error
from textattack_nmt import NMTAttackError, attack_corpus, audit, check_translations, replay, score_files
from textattack_nmt.core.errors import InputError, ModelError

PLACEHOLDER_PAIRS = [(f"{source[:-1]} ({{n}}).", f"{target[:-1]} ({{n}}).") for source, target in PAIRS[:3]]
# One reference is empty, and three strings have a placeholder.
ROWS = [*PLACEHOLDER_PAIRS, *PAIRS[3:-1], (SOURCES[-1], "")]
TRANSLATIONS = [translate_text(source) for source, _ in ROWS]
AUDIT_OPTIONS = {"tests": "uppercase", **OPTIONS}


def shuffle_words(text):
    words = translate_text(text).split()
    return " ".join(random.Random(text).sample(words, len(words)))


def translate_another_row(text, offset):
    translation = translate_text(text)
    return TRANSLATIONS[(TRANSLATIONS.index(translation) + offset) % len(ROWS)] if translation in TRANSLATIONS else text


def lose_placeholders(text):
    return translate_text(text).replace(" ({n})", "")


@cache
def create_baseline():
    return audit(create_victim(), ROWS, **AUDIT_OPTIONS)


@cache
def create_run():
    return attack_corpus(create_victim(), ROWS, recipe="typos", max_edits=1, **OPTIONS)


def gate_score(translate, directory):
    rows = [row for row in create_run() if row.status != "skipped"]
    columns = {key: [getattr(row, key) for row in rows] for key in ("source", "adversarial_source", "reference")}
    columns["translation"] = list(map(translate, columns["source"]))
    columns["adversarial_translation"] = list(map(translate, columns["adversarial_source"]))
    for name, lines in columns.items():
        (directory / name).write_text("".join(line + "\n" for line in lines), "utf-8")
    return score_files(**{name: directory / name for name in columns}, max_error_rate=10, **OPTIONS)


GATES = {
    "audit": lambda t, _: audit(create_victim(t), ROWS, max_error_rate=10, **AUDIT_OPTIONS).summary,
    "baseline": lambda t, _: audit(create_victim(t), baseline=create_baseline().directory).summary,
    "check": lambda t, _: check_translations([(s, t(s)) for s, _ in ROWS], max_error_rate=10, **OPTIONS).summary,
    "run": lambda t, _: (
        attack_corpus(create_victim(t), ROWS, recipe="typos", max_edits=1, max_error_rate=10, **OPTIONS).summary
    ),
    "replay": lambda t, out: (
        replay(create_victim(t), saved=create_run().directory, out=out, fail_over=99, **OPTIONS).summary
    ),
    "score": gate_score,
}
# Each system, and the gates that cannot see its failure: they have no references, or nothing to compare with.
SYSTEMS = {
    "correct": (translate_text, set()),
    "constant": (lambda text: "Guten Tag, alle zusammen.", set()),
    "copying": (lambda text: text, set()),
    "empty": (lambda text: "", set()),
    "partly down": (
        lambda text: translate_text(text) if len(text) % 5 < 3 else "Der Dienst ist zurzeit nicht erreichbar.",
        set(),
    ),
    "looping": (lambda text: translate_text(text) + " und so weiter" * 8, set()),
    "rows shifted": (lambda text: translate_another_row(text, 1), set()),
    "rows permuted": (lambda text: translate_another_row(text, 7), set()),
    "words shuffled": (shuffle_words, {"audit", "check", "run", "score"}),
    "placeholders lost": (lose_placeholders, {"run", "score"}),
}


@pytest.mark.parametrize(
    ("system", "gate"), [(s, g) for s, (_, exempt) in SYSTEMS.items() for g in GATES if g not in exempt]
)
def test_no_gate_passes_a_broken_system(system, gate, tmp_path):
    verdict = GATES[gate](SYSTEMS[system][0], tmp_path)["gate"]
    assert (verdict["verdict"] == "passed") == (system == "correct"), verdict["reason"]


def test_check_does_not_pass_a_single_row():
    assert check_translations(PAIRS[:1], max_error_rate=5, **OPTIONS).summary["gate"]["verdict"] == "inconclusive"


def test_check_examines_the_whole_file():
    pairs = [(f"Item {n} is red.", f"Artikel {n} ist rot." if n < 600 else f"Item {n} is red.") for n in range(2000)]
    assert "copied" in check_translations(pairs, max_error_rate=100, **OPTIONS).summary["gate"]["reason"]


@pytest.mark.parametrize("workflow", [audit, attack_corpus])
@pytest.mark.parametrize("failure", ["constant", "one row", "refusing", "stopped"])
def test_a_finished_directory_does_not_pass_an_endpoint_that_broke(workflow, failure, tmp_path):
    options = {"tests": "uppercase"} if workflow is audit else {"recipe": "typos", "max_edits": 1}
    with EndpointServer(lambda request: translate_text(request.source)) as server:
        options |= OPTIONS | {"endpoint": server.url, "max_error_rate": 10, "out": tmp_path}
        assert workflow("chat", SOURCES, **options).summary["gate"]["verdict"] == "passed"
        request_count = len(server.requests)
        assert workflow("chat", SOURCES, **options).summary["gate"]["verdict"] == "passed"
        assert len(server.requests) > request_count
        server.respond = {
            "constant": lambda request: "Hallo",
            "one row": lambda request: "" if request.source == SOURCES[-1] else translate_text(request.source),
        }.get(failure, lambda request: create_error(401))
        if failure != "stopped":
            with pytest.raises(NMTAttackError, match=r"translated differently|401"):
                workflow("chat", SOURCES, **options)
            return
    with pytest.raises(ModelError):
        workflow("chat", SOURCES, **options)


def test_the_repeated_translations_of_an_audit_are_paid_for_once(tmp_path, monkeypatch):
    translate = add_sampling(translate_text, 0, error_rate=0)
    with EndpointServer(lambda request: translate(request.source)) as server:
        options = AUDIT_OPTIONS | {"endpoint": server.url, "out": tmp_path}
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("textattack_nmt.metrics.scorer.RowScorer.score_rows", lambda *_: 1 / 0)
            audit("chat", SOURCES, **options)
        del server.answered_sources[:]
        assert audit("chat", SOURCES, **options).summary["victim_samples"]
    assert sum(source in SOURCES for source in server.answered_sources) == 16  # The probe for sampling


@pytest.mark.parametrize(("limit", "status"), [(None, 1), (2, 1), (6, 0)])
def test_a_few_new_rule_errors_fail_unless_they_are_allowed(limit, status):
    result = audit(create_victim(lose_placeholders), baseline=create_baseline().directory, max_new_errors=limit)
    assert result.exit_status == status
    assert re.search(r"6 of 40 outputs changed: 3 new errors, 0 fixed", result.summary["gate"]["reason"])


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        ({"max_error_rate": 5}, 1),
        ({"max_error_rate": 5, "max_test_rate": "markup=100"}, 0),
        ({"max_test_rate": {"markup": 99}}, 1),
        ({"max_type_rate": "number=0"}, 0),
        ({"max_error_rate": 100, "max_type_rate": "placeholder=0%"}, 1),
        ({"max_type_rate": "negation=0"}, 2),
    ],
)
def test_a_limit_applies_to_its_test_or_type(limits, status):
    assert audit(create_victim(strip_tags), SOURCES, tests="markup", **limits, **OPTIONS).exit_status == status


@pytest.mark.parametrize(
    "limits",
    [{"max_test_rate": "markpu=1"}, {"max_type_rate": "numbers=1"}, {"max_type_rate": "5"}, {"max_new_errors": 0}],
)
def test_a_limit_that_could_never_fail_is_refused(limits):
    with pytest.raises(InputError, match="--max-"):
        audit(create_victim(), SOURCES, tests="markup", **limits, **OPTIONS)


def test_a_baseline_passes_on_its_settings_even_after_it_moves(tmp_path):
    glossary = tmp_path / "terms.csv"
    glossary.write_text("en,de\ncouncil,Stadtrat\n")
    audit(create_victim(), SOURCES, glossary=glossary, max_error_rate=50, seed=3, out=tmp_path / "a", **AUDIT_OPTIONS)
    glossary.unlink()
    baseline = shutil.move(tmp_path / "a", tmp_path / "moved")
    victim = create_victim(lambda text: translate_text(text).replace("Stadtrat", "Gemeinderat"))
    result = audit(victim, baseline=baseline)
    assert (result.exit_status, result.summary["gate"]["max_error_rate"], result.summary["settings"]["seed"]) == (
        1,
        50,
        3,
    )
    assert result.summary["baseline"]["differences"] == []
    result = audit(victim, baseline=baseline, no_inherit="glossary", max_error_rate=60)
    assert result.passed
    assert re.search(
        "max_error_rate was 50.0, and is 60.0; glossary was .*, and is default", " ".join(str(result).split())
    )


def test_the_suggested_audit_keeps_every_limit(tiny_victim):
    limits = {"max_error_rate": 99, "max_type_rate": "number=98"}
    result = audit(tiny_victim, create_pairs(8), tests="clean", **limits, **OPTIONS)
    words = shlex.split(result.summary["next_steps"][-1]["command"])
    assert [words[words.index(flag) + 1] for flag in ("--max-error-rate", "--max-type-rate")] == ["99.0", "number=98"]
