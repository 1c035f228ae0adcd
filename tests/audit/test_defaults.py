"""A default audit of a black box on the newest Python, which has no MeCab."""

import json
import shutil
import sys

import pytest

from tests.audit.victims import SOURCES


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.skipif(sys.version_info < (3, 15) or not shutil.which("apertium"), reason="needs Python 3.15 and Apertium")
def test_a_default_audit_of_a_system_that_preserves_kana_finishes(cli, tmp_path):
    (tmp_path / "en.txt").write_text("\n".join(["The word すし means sushi.", *SOURCES[:9]]), "utf-8")
    languages = ["--src-lang", "en", "--tgt-lang", "es"]
    process = cli(
        "audit",
        "--command",
        "apertium -u eng-spa",
        *languages,
        "--source",
        tmp_path / "en.txt",
        "--out",
        tmp_path / "out",
    )
    assert process.returncode == 0, process.stderr
    assert json.loads((tmp_path / "out/audit.json").read_bytes())["tests"]["rare_character"]["row_count"] == 10
    assert "あ" in (tmp_path / "out/tests/rare_character/results.csv").read_text("utf-8")
