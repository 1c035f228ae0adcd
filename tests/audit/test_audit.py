import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import textattack_nmt
from tests.audit.victims import (
    FAULTS,
    OPTIONS,
    PAIRS,
    SOURCES,
    add_sampling,
    copy_uppercase,
    create_victim,
    strip_tags,
    translate_text,
)
from tests.conftest import EN_DE, ROOT, build_command, create_victim_command
from tests.synthetic_data import create_pairs, write_pairs
from tests.wrappers.endpoint_server import EndpointServer, create_error
from textattack_nmt import Results, audit
from textattack_nmt.audit.recommendations import RecommendationBuilder
from textattack_nmt.audit.tests import select_tests
from textattack_nmt.cli.parser import build_parser
from textattack_nmt.core import victim_wrapper
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.rules.repetition import RepetitionDetector

FEW_TESTS = ["uppercase", "markup"]


def run_audit(translate=translate_text, pairs=SOURCES, tests=FEW_TESTS, **options):
    return audit(create_victim(translate), pairs, tests=tests, **OPTIONS | options)


def get_failed_tests(result):
    return [failure["test"] for failure in result.summary["gate"]["failures"]]


@pytest.fixture(scope="module")
def baseline():
    return cache(run_audit)


def test_a_correct_system_has_no_finding_in_any_test():
    result = run_audit(tests=None)
    assert result.summary["findings"] == []
    assert result.passed
    assert str(result).startswith("No errors found")
    assert {test["kind"] for test in result.summary["tests"].values() if test["row_count"]} == {
        *("clean", "noise", "behavior", "generated", "search")
    }


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_a_planted_fault_is_named_by_its_test_and_type(fault):
    test, error_type = FAULTS[fault]
    result = run_audit(fault, tests=[test, "markup", "number"], max_error_rate=5)
    assert {finding["test"] for finding in result.summary["findings"]} == {test}
    assert re.search(rf"in {test} \([\d.]+%, {error_type} errors\)$", result.summary["gate"]["reason"])
    assert result.exit_status == 1


def test_a_test_from_a_file_is_run_and_inherited():
    earlier = run_audit(tests=ROOT / "examples/custom_test.py")
    result = audit(create_victim(lambda text: translate_text(text).replace("read", "lies")), baseline=earlier.directory)
    assert earlier.passed
    assert get_failed_tests(result)[0] == "link"
    assert "Links: 20 of 20 errors. Mask URLs before translating." in str(result)


def test_a_detector_from_a_file_can_fail_a_gate():
    def address_informally(text):
        return translate_text(text) + " Du!" * text.isupper()

    result = run_audit(address_informally, detector=ROOT / "examples/custom_detector.py", max_error_rate=5)
    assert result.summary["gate"]["reason"].endswith("in uppercase (100.0%, informal errors)")
    assert "informal" in (result.directory / "report.html").read_text("utf-8")


def test_the_function_is_not_hidden_by_the_package_of_its_name():
    assert textattack_nmt.audit is audit is sys.modules["textattack_nmt.audit.workflow"].audit


def test_a_dropped_name_is_found_without_a_model():
    result = run_audit(lambda text: translate_text(text.split(": ")[-1]), tests="name")
    assert result.summary["tests"]["name"]["types"]["name"]["error_count"] == 20
    assert result.summary["tests"]["clean"]["types"]["name"] is None


def test_without_a_gate_a_weakness_is_reported_and_the_status_is_0(baseline):
    result = baseline(copy_uppercase)
    assert str(result).startswith("Not ready to ship: it fails on upper-case text (20 of 20, untranslated errors).")
    assert result.exit_status == 0
    assert not result.passed


def test_a_system_that_fails_on_clean_text_is_told_to_fix_that_first():
    text = str(run_audit(lambda text: translate_text(text) + " 77", tests="uppercase"))
    assert text.startswith("Not ready to ship: it fails on most unedited sentences (20 of 20, number errors).")
    assert "a low rate in another test means little" in text


@pytest.mark.parametrize(
    ("translate", "reason"),
    [
        (lambda text: "Guten Tag.", "only 1 distinct"),
        (lambda text: text, "copied 20 of 20"),
        (lambda text: "", "20 of 20 translations are empty"),
        (lambda text: PAIRS[SOURCES.index(text) - 1][1], "shifted by 1"),
    ],
)
@pytest.mark.parametrize(("limit", "status"), [(None, 2), (100, 1)])
def test_a_system_that_does_not_translate_never_passes(translate, reason, limit, status):
    result = run_audit(translate, PAIRS, max_error_rate=limit)
    assert reason in result.summary["assessment"]["reason"]
    assert result.exit_status == status
    assert result.summary["tests"]["markup"]["error_rate"] is None


@pytest.mark.parametrize("sources", [SOURCES[:2] * 10, SOURCES[:4] + [f"{n} " * 6000 for n in range(9)]])
def test_too_little_tested_has_status_2(sources):
    assert run_audit(pairs=sources, max_error_rate=100).exit_status == 2


def test_only_rows_that_a_noise_type_can_edit_are_counted():
    assert run_audit(tests="apostrophe").summary["tests"]["apostrophe"]["error_rate"] is None
    sources = [*SOURCES, SOURCES[0].replace("council", "council's")]
    assert run_audit(pairs=sources, tests="apostrophe").summary["tests"]["apostrophe"]["row_count"] == 1


def test_a_finding_has_its_row_number_in_the_input():
    [finding] = run_audit(
        lambda text: "" if text == SOURCES[3] else translate_text(text), ["", *SOURCES], "clean"
    ).summary["findings"]
    assert finding["row"] == 5


def test_effort_scales_every_count():
    tests = run_audit(tests=["uppercase", "search"], effort=0.01).summary["tests"]
    assert (tests["clean"]["row_count"], tests["uppercase"]["row_count"], tests["search"]["row_count"]) == (10, 3, 3)
    assert tests["search"]["query_count"] <= 3 * 8


def test_accepted_findings_are_not_counted(baseline, tmp_path):
    finding_ids = [finding["id"] for finding in baseline(strip_tags).summary["findings"]]
    path = tmp_path / "accepted.txt"
    path.write_text("# reviewed\n" + "".join(f"{finding_id} tags are optional\n" for finding_id in finding_ids[1:]))
    result = run_audit(strip_tags, accepted=path, max_error_rate=5, baseline=baseline().directory)
    assert result.summary["tests"]["markup"]["error_count"] == 1
    assert result.summary["baseline"]["comparisons"]["markup"]["worse_count"] == 1
    assert result.passed


def test_an_unchanged_system_passes_against_its_baseline(baseline):
    result = run_audit(strip_tags, baseline=baseline(strip_tags).directory, seed=1)
    assert result.summary["baseline"]["changes"] == []
    assert result.passed


def test_a_regression_fails_and_a_fix_is_listed(baseline):
    result = audit(
        create_victim(copy_uppercase), baseline=baseline(strip_tags).directory, tests=FEW_TESTS, measure="none"
    )
    changes = Counter((change["test"], change["change"]) for change in result.summary["baseline"]["changes"])
    assert changes == {("uppercase", "new"): 20, ("markup", "fixed"): 20}
    assert get_failed_tests(result) == ["uppercase"]
    assert result.summary["baseline"]["comparisons"]["uppercase"]["p"] == pytest.approx(3 * 2**-20, rel=0.01)


def test_a_system_that_samples_passes_until_it_regresses():
    earlier = run_audit(add_sampling(translate_text, 0))
    assert earlier.summary["victim_samples"]
    assert run_audit(add_sampling(translate_text, 1), baseline=earlier.directory).passed
    assert "markup" in get_failed_tests(run_audit(add_sampling(strip_tags, 2), baseline=earlier.directory))


def test_a_regression_spread_over_all_tests_fails_overall():
    def loop_by_hash(text):
        return translate_text(text) + " und so weiter" * 8 * (zlib.crc32(text.encode()) % 8 == 0)

    tests = ["uppercase", "lowercase", "markup", "number"]
    earlier = run_audit(tests=tests)
    result = run_audit(loop_by_hash, tests=tests, baseline=earlier.directory)
    assert get_failed_tests(result) == ["overall", "clean"]  # The loops on clean text are new rule errors.


def test_truncated_output_of_both_systems_is_no_regression():
    def translate(text):
        return Translation(translate_text(text), is_truncated=text.isupper())

    earlier = run_audit(translate)
    assert earlier.summary["tests"]["uppercase"]["error_count"] == 20
    assert run_audit(translate, baseline=earlier.directory).passed


def test_a_fresh_search_is_compared_with_the_baseline_search():
    def translate_known_text(text):
        return translate_text(text) if text in SOURCES else ""

    earlier = run_audit(tests="search")
    result = run_audit(translate_known_text, tests="search", baseline=earlier.directory)
    assert get_failed_tests(result) == ["fresh_search"]


def test_a_loss_of_chrf_without_typed_errors_is_a_regression():
    earlier = run_audit(pairs=PAIRS, tests="clean")
    result = run_audit(lambda text: translate_text(text).replace("e", "ä"), None, "clean", baseline=earlier.directory)
    assert "reference_chrf" in get_failed_tests(result)


def test_a_baseline_too_small_to_show_a_regression_is_inconclusive():
    earlier = run_audit(pairs=SOURCES[:4])
    assert run_audit(strip_tags, SOURCES[:4], baseline=earlier.directory).exit_status == 2


def test_a_resumed_audit_shares_clean_work_and_gives_the_same_result(baseline, tmp_path, monkeypatch):
    monkeypatch.setattr(victim_wrapper, "CACHE_SIZE", 2)
    translated, judged = Counter(), Counter()

    def fail_on_markup(text):
        return translate_text(text) if "<" not in text else 1 / 0

    def count_translation(text):
        translated[text] += 1
        return strip_tags(text)

    with pytest.raises(ModelError):
        run_audit(fail_on_markup, out=tmp_path)
    expected = baseline(strip_tags).summary
    monkeypatch.setattr(RepetitionDetector, "detect_error", lambda _, example: judged.update([example.source]))
    summary = run_audit(count_translation, out=tmp_path).summary
    assert max(translated.values()) == 1  # A function has no fingerprint, so stored rows are verified.
    assert judged.keys().isdisjoint(SOURCES)
    assert (summary["tests"], summary["findings"]) == (expected["tests"], expected["findings"])


def test_a_changed_system_cannot_reuse_a_directory(tmp_path):
    run_audit(out=tmp_path)
    with pytest.raises(InputError, match="translated differently"):
        run_audit(strip_tags, out=tmp_path)


def test_a_second_worker_starts_with_other_tests_and_gives_the_same_result(baseline):
    os.environ.update(RANK="1", WORLD_SIZE="2")
    texts = []
    result = run_audit(lambda text: texts.append(text) or strip_tags(text))
    del os.environ["RANK"], os.environ["WORLD_SIZE"]
    assert texts[-1].isupper()
    assert result.summary["findings"] == baseline(strip_tags).summary["findings"]


def test_an_endpoint_is_paid_once_and_the_count_is_announced(baseline, tmp_path, capsys):
    failures = [create_error(401)]

    def respond(request):
        return failures.pop() if "<" in request.source and failures else translate_text(request.source)

    with EndpointServer(respond) as server:
        options = OPTIONS | {"endpoint": server.url, "tests": FEW_TESTS, "progress": True, "out": tmp_path}
        with pytest.raises(ModelError):
            audit("chat", SOURCES, **options)
        audit("chat", SOURCES, baseline=baseline().directory, **options)
    assert "At most 68 requests to " in capsys.readouterr().err
    assert 68 < len(server.answered_sources) <= 68 + 24  # Eight detect sampling, and eight rows of each test verify.
    assert len(set(server.answered_sources)) == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": "upper"}, "--tests takes"),
        ({"tests": "no-clean"}, "--tests takes"),
        ({"effort": 0}, "--effort must be"),
        ({"baseline": "missing"}, "holds no finished audit"),
        ({"baseline": "out"}, "same directory"),
        ({"accepted": "missing"}, "cannot read --accepted"),
        ({"accepted": __file__}, "line 1: expected a finding id"),
        ({"pairs": ["", " "]}, "every row of the input is empty"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        run_audit(out="out", **options)
    assert not (tmp_path / "out").exists()


def test_a_baseline_in_another_language_is_refused(baseline):
    with pytest.raises(InputError, match="translates en to de"):
        run_audit(baseline=baseline().directory, tgt_lang="fr")


def test_suggested_commands_run_and_hold_no_command_argument(cli, tmp_path):
    command = create_victim_command(tmp_path, "[t if t.isupper() else l for t, l in zip(texts, lines)]") + " KEY123"
    arguments = [*EN_DE, *write_pairs(tmp_path, create_pairs(12)), "--measure", "none", "--tests", "uppercase"]
    directory = tmp_path / "it's an $audit"
    process = cli("audit", "--command", command, *arguments, "--max-error-rate", 50, "--json", "--out", directory)
    assert process.returncode == 1
    assert "Gate failed: the error rate exceeds 50% in uppercase" in process.stderr
    assert not any(b"KEY123" in path.read_bytes() for path in directory.rglob("*") if path.is_file())
    commands = [shlex.split(step["command"]) for step in json.loads(process.stdout)["next_steps"] if step["command"]]
    assert [words[1] for words in commands] == ["augment", "audit"]
    statuses = [cli(*(command if w == "$TRANSLATE_COMMAND" else w for w in words[1:])).returncode for words in commands]
    assert statuses == [0, 1]  # The unchanged system still exceeds --max-error-rate.


def test_a_model_is_searched_with_gradients(tiny_victim):
    result = audit(tiny_victim, create_pairs(6), tests="search", **OPTIONS)
    assert Results(result.directory / "tests/search").summary["settings"]["has_gradients"]
    assert result.summary["tests"]["search"]["row_count"] == 3


def test_a_model_gets_a_training_command(baseline, tiny_victim):
    result = baseline(copy_uppercase)
    recommendations = RecommendationBuilder(tiny_victim, DataConfig(), select_tests((), "en"), (), result.directory)
    steps = recommendations.create_next_steps(result.summary["assessment"], result.summary["tests"], None, None)
    options = build_parser(["train"]).parse_args(shlex.split(steps[1]["command"])[1:])
    assert options.from_audit == str(result.directory)
    assert Path(options.source).read_text("utf-8").splitlines() == SOURCES


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("apertium"), reason="needs Apertium with eng-spa")
def test_apertium_translates_tag_names():
    options = OPTIONS | {"command": "apertium -u eng-spa", "tgt_lang": "es", "tests": ["markup", "long_sentence"]}
    assert audit(pairs=SOURCES, **options).summary["assessment"]["weaknesses"] == ["markup"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs torchrun")
def test_two_workers_under_torchrun_give_the_audit_of_one(cli, tmp_path):
    command = create_victim_command(tmp_path, "[t if t.isupper() else l for t, l in zip(texts, lines)]")
    arguments = ["audit", "--command", command, *EN_DE, *write_pairs(tmp_path, create_pairs(12)), "--measure", "none"]
    arguments += ["--tests", "uppercase", "keyboard", "markup", "search"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    subprocess.run(
        [*launcher, "--nproc-per-node", "2", *build_command(*arguments, "--out", tmp_path / "two")[1:]], check=True
    )
    cli(*arguments, "--out", tmp_path / "one")
    one, two = (json.loads((tmp_path / name / "audit.json").read_bytes()) for name in ("one", "two"))
    assert (two["tests"], two["findings"]) == (one["tests"], one["findings"])
    assert len(one["findings"]) >= 12
    assert not list((tmp_path / "two").glob("findings-reviewed-*"))
