"""Runs every ``sh`` and ``python`` block of the manual, page by page, on the synthetic language."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.conftest import ROOT, T5, create_victim_command
from tests.synthetic_data import GLOSSARY, create_pairs

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These run as they are written, on real systems.
UNCHANGED_PAGES = ("tutorial.md", "walk-through.md")
TEXTATTACK_USE = r"\btextattack\b"
SUBSTITUTIONS = {
    r"--steps \d+": "--steps 2",
    r"--preset small": "--preset tiny --steps 40",
    r"--seeds \d+": "--seeds 1",
    r"--limit \d+": "--limit 2",
    r"(audit --command .*)--limit 2": r"\1--limit 20 --tests uppercase --measure none",
}


def find_code_blocks(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def find_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def write_files(directory):
    pairs = create_pairs(12) + GLOSSARY
    for names, side in ((["en.txt"], 0), (["de.txt", "clean.de", "attacked.de"], 1)):
        for name in names:
            (directory / name).write_text("".join(pair[side] + "\n" for pair in pairs))
    for name, separator in (("pairs.tsv", "\t"), ("pairs.csv", "|")):
        (directory / name).write_text("".join(separator.join(row) + "\n" for row in [("source", "reference"), *pairs]))
    command = create_victim_command(directory, "[re.sub('[a-z]+', lambda m: words.get(m[0], m[0]), t) for t in texts]")
    (directory / "translate").write_text(f"#!/bin/sh\nexec {command}\n")
    (directory / "translate").chmod(0o755)


@pytest.fixture
def apertium_server(monkeypatch):
    if not shutil.which("apertium"):
        pytest.skip("needs Apertium with eng-spa")
    with runpy.run_path(str(ROOT / "examples/rest_server.py"))["create_server"]("apertium -u eng-spa", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("LIBRETRANSLATE_URL", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def create_page_parameter(page):
    uses_textattack = any(re.search(TEXTATTACK_USE, code) for _, code in find_code_blocks(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.textattack] if uses_textattack else [])


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.skipif(sys.platform == "win32", reason="the blocks are POSIX shell")
@pytest.mark.parametrize("page", [create_page_parameter(page) for page in PAGES if find_code_blocks(page)])
def test_the_blocks_run(page, tiny_model, tmp_path, monkeypatch, cli, request):
    write_files(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace, substitutions = {}, {} if page.name in UNCHANGED_PAGES else SUBSTITUTIONS | {T5: str(tiny_model)}
    if page.name == "walk-through.md":
        request.getfixturevalue("apertium_server")
    for language, code in find_code_blocks(page):
        for pattern, replacement in substitutions.items():
            code = re.sub(pattern, replacement, code)
        lines = code.replace("\\\n", " ").splitlines()
        if language == "python":
            exec(code, namespace)
        elif all(line.startswith("nmt-attack") for line in lines):  # In this process, which saves the imports.
            for result in (cli(*shlex.split(line)[1:]) for line in lines):
                assert result.returncode == 0, result.stderr
        else:
            subprocess.run(["bash", "-ec", code], check=True)


@pytest.mark.slow
@pytest.mark.network
def test_the_trainer_example_runs(capsys):
    """The other examples are run by the tests of recipes, metrics and the audit."""
    runpy.run_path(str(ROOT / "examples/harden_with_trainer.py"), run_name="__main__")
    assert capsys.readouterr().out


def test_the_generated_files_match_the_code():
    for name, text in runpy.run_path(str(ROOT / "docs/generate_reference.py"))["generate_files"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https:)(.+?)\)", page.read_text("utf-8"))
    ):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in find_anchors(target)
