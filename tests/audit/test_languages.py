"""One audit of several target languages or files."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from openpyxl import load_workbook

from tests.audit.victims import PAIRS, SOURCES, create_victim, strip_tags, translate_text
from tests.conftest import T5
from tests.wrappers.rest_server import RestServer
from textattack_nmt import audit
from textattack_nmt.core.errors import InputError
from textattack_nmt.runtime import pretrained

OPTIONS = {"src_lang": "en", "measure": "none", "progress": False, "tests": "markup"}


def write_xliff(path, language, pairs):
    units = "".join(
        f'<trans-unit id="{path.stem}.{index}"><source>{source}</source><target>{target}</target></trans-unit>'
        for index, (source, target) in enumerate(pairs)
    )
    attributes = f'original="app" source-language="en" target-language="{language}"'
    path.write_text(f'<xliff version="1.2"><file {attributes}><body>{units}</body></file></xliff>', "utf-8")
    return path


def translate_by_region(texts, source, target):
    return list(map(strip_tags if target == "de-AT" else translate_text, texts))


def test_one_gate_and_one_report_cover_every_language(cli, tmp_path):
    data, out = write_xliff(tmp_path / "app.xlf", "de-DE", PAIRS), tmp_path / "out"
    with RestServer(translate_by_region) as server:
        server.write_service_file(tmp_path / "service.toml")
        process = cli(
            *("audit", "--http", tmp_path / "service.toml", "--data", data, "--tgt-lang", "de-DE", "de-AT"),
            *("--tests", "markup", "--measure", "none", "--max-error-rate", 5, "--out", out),
        )
    assert (process.returncode, process.stderr.splitlines()[-1]) == (1, "Gate failed: in de-AT, of 2 target languages.")
    assert re.search(r"markup +0/20 +20/20 !", process.stdout)
    assert [f["test"] for f in json.loads((out / "audit.json").read_bytes())["gate"]["failures"]] == ["de-AT/markup"]
    assert [suite.get("failures") for suite in ElementTree.parse(out / "junit.xml").getroot()] == ["0", "2"]
    assert "languages/de-AT/report.html#test-markup" in (out / "report.html").read_text("utf-8")
    rows = list(load_workbook(out / "findings.xlsx").active.iter_rows(min_row=2, values_only=True))
    assert {(row[3], row[5]) for row in rows} == {(f"app.{index}", "de-AT") for index in range(20)}


def test_files_are_grouped_by_the_language_that_they_declare(tmp_path):
    files = {"a": ("de-DE", PAIRS[:5]), "b": ("de-DE", PAIRS[5:9]), "c": ("de-CH", PAIRS[9:15])}
    paths = [write_xliff(tmp_path / f"{name}.xlf", *content) for name, content in files.items()]
    systems = dict.fromkeys(["de-DE", "de-CH"], create_victim())
    audits = audit(systems, data=paths, **OPTIONS | {"src_lang": None}).summary["audits"]
    assert {tag: (item["input"]["sentence_count"], item["clean_chrf"]) for tag, item in audits.items()} == {
        "de-DE": (9, 100),
        "de-CH": (6, 100),
    }


def test_references_of_no_stated_language_serve_none_of_several():
    audits = audit(dict.fromkeys(["de-DE", "de-CH"], create_victim()), PAIRS, **OPTIONS).summary["audits"]
    assert not any("clean_chrf" in item for item in audits.values())


def test_adding_and_dropping_tests_and_languages_reuses_finished_work(tmp_path):
    with RestServer(translate_by_region) as server:
        server.write_service_file(tmp_path / "service.toml")

        def run_audit(**options):
            return audit(pairs=SOURCES, http=tmp_path / "service.toml", out=tmp_path / "out", **OPTIONS | options)

        run_audit(tgt_lang="de-DE")
        stored = (tmp_path / "out/tests/markup/results.jsonl").stat().st_ino
        assert run_audit(tgt_lang=["de-DE", "de-AT"], tests=["markup", "number"]).summary["assessment"][
            "weaknesses"
        ] == ["de-AT/markup"]
        summary = run_audit(tgt_lang="de-DE", tests="number").summary
    assert (tmp_path / "out/languages/de-DE/tests/markup/results.jsonl").stat().st_ino == stored
    assert {tag: list(item["tests"]) for tag, item in summary["audits"].items()} == {"de-DE": ["clean", "number"]}


def test_the_regression_test_is_corrected_for_all_languages():
    def fail_on_six(text):
        return (
            strip_tags if translate_text(text)[:20] in [target[:20] for _, target in PAIRS[:6]] else translate_text
        )(text)

    tags = ["de-DE", "de-AT", "de-CH"]
    earlier = audit(dict.fromkeys(tags, create_victim()), SOURCES, **OPTIONS)
    one, three = (
        audit(dict.fromkeys(tags[:count], create_victim(fail_on_six)), baseline=earlier.directory, progress=False)
        for count in (1, 3)
    )
    assert one.summary["baseline"]["comparisons"]["markup"]["p"] == pytest.approx(2 / 64, rel=0.01)
    assert three.summary["audits"]["de-DE"]["baseline"]["comparisons"]["markup"]["p"] == pytest.approx(6 / 64, rel=0.01)
    with pytest.raises(InputError, match="no audit of fr"):
        audit(dict.fromkeys(["de-DE", "fr"], create_victim()), baseline=earlier.directory)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (create_victim(), {}, "one target language"),
        (None, {"command": "cat"}, "must contain {tgt_lang}"),
        ({"de": create_victim()}, {}, "no system for the target language fr"),
        (None, {"command": "cat {tgt_lang}", "tgt_lang": ["de", "deu"]}, "twice"),
    ],
)
def test_a_system_that_cannot_know_the_language_is_refused(model, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        audit(model, SOURCES, out=tmp_path / "out", **OPTIONS | {"tgt_lang": ["de", "fr"]} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.network
def test_a_model_is_loaded_once_for_all_languages(monkeypatch):
    names, load_model = Counter(), pretrained._load_model
    monkeypatch.setattr(pretrained, "_load_model", lambda *items: names.update([items[2]]) or load_model(*items))
    audits = audit(T5, SOURCES[:3], tgt_lang=["de", "fr"], **OPTIONS | {"tests": "clean"}).summary["audits"]
    assert names == {T5: 1}
    assert [item["assessment"]["status"] for item in audits.values()] == ["no_errors"] * 2
