import json

import pytest

from tests.conftest import RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt import attack_corpus
from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.files import open_atomic
from textattack_nmt.storage.identity import JobIdentity, create_job_identity
from textattack_nmt.storage.output_directory import initialize_output_directory


def create_identity(defaults=None, **values):
    return JobIdentity({"model": "abc", **values}, defaults or {})


def test_a_directory_belongs_to_one_job(tmp_path):
    initialize_output_directory(tmp_path / "out", create_identity(rate=0.1, files=("a",)))
    initialize_output_directory(tmp_path / "out", create_identity(rate=0.1, files=("a",)))
    with pytest.raises(InputError, match=r"created with rate=0\.1; got rate=0\.2"):
        initialize_output_directory(tmp_path / "out", create_identity(rate=0.2, files=("a",)))
    with pytest.raises(InputError, match="other files"):
        initialize_output_directory(tmp_path, create_identity())
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_an_option_that_the_manifest_lacks_reads_as_its_default(tmp_path):
    initialize_output_directory(tmp_path, create_identity())
    initialize_output_directory(tmp_path, create_identity({"added": (1,)}, added=(1,)))
    with pytest.raises(InputError, match="added=1; got added=2"):
        initialize_output_directory(tmp_path, create_identity({"added": (1,)}, added=(2,)))


def test_hidden_and_system_files_are_accepted_and_kept(tmp_path):
    names = [".DS_Store", "Thumbs.db", ".notes.tmp", ".report.html.tmp", ".notes.0123abcd.tmp"]
    for name in names:
        (tmp_path / name).write_text("mine")
    attack_corpus(translate_word_by_word, create_pairs(3), recipe="typos", out=tmp_path, **LANGUAGES, **RULES_ONLY)
    assert [(tmp_path / name).read_text() for name in names] == ["mine"] * len(names)


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_atomic(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("a.txt", "old")]


def test_only_a_model_option_is_identified_by_the_directory_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "number").mkdir()
    (tmp_path / "terms").touch()

    def identify_job(content):
        for name in ("number/model.bin", "terms"):
            (tmp_path / name).write_text(content)
        configs = AuditConfig(tests="number"), CandidateConfig(lm="number"), DetectorConfig(glossary="terms")
        return create_job_identity("run", "", None, *configs).values

    first, second = identify_job("a"), identify_job("b")
    assert [name for name in first if first[name] != second[name]] == ["lm", "glossary"]


def test_a_job_does_not_mix_the_rows_of_two_detector_versions(tmp_path, monkeypatch):
    options = {"pairs": create_pairs(3), "recipe": "typos", "out": tmp_path, **LANGUAGES, **RULES_ONLY}
    summary = attack_corpus(translate_word_by_word, **options).summary
    job = json.loads((tmp_path / "job.json").read_text())["job"]
    assert job["detectors"] == summary["detectors"]
    assert "auto" not in (job.get("confirmation_encoder"), job.get("negation_model"))
    monkeypatch.setattr("textattack_nmt.detectors.suite.RULES_VERSION", "next")
    with pytest.raises(InputError, match=r"other detectors \(rules was \S+, and is next\)"):
        attack_corpus(translate_word_by_word, **options)
