import io
import json
import subprocess

import pytest

from tests.conftest import EN_DE, ROOT, build_command, create_victim_command
from textattack_nmt.workflows.translate import translate_lines

UPPERCASE = "[text.upper() for text in texts]"
GUARD = ["--guard", "no-repair", "--guard-detectors", "none"]


def translate_file(tmp_path, translate, lines, **options):
    (source := tmp_path / "en.txt").write_bytes("".join(f"{line}\n" for line in lines).encode())
    output, warnings = io.BytesIO(), []
    languages = {"src_lang": "en", "tgt_lang": "de"}
    counts = translate_lines(translate, source=source, output=output, warn=warnings.append, **languages, **options)
    return output.getvalue().decode().split("\n")[:-1], counts, warnings


def test_each_line_gets_one_line_and_the_log_lists_what_remains_wrong(cli, tmp_path):
    (source := tmp_path / "en.txt").write_bytes("\ufeffIt costs 50 euros.\r\n\r\nHello {name}\u2028again".encode())
    command = create_victim_command(tmp_path, "[text.replace('It costs 50', 'Es kostet 15') for text in texts]")
    result = cli("translate", "--command", command, *EN_DE, "--source", source, "--log", tmp_path / "log", *GUARD)
    assert (result.returncode, result.stdout) == (0, "Es kostet 15 euros.\n\nHello {name}\u2028again\n")
    records = [json.loads(line) for line in (tmp_path / "log").read_bytes().splitlines()]
    assert [record["line"] for record in records] == [1, 2, 3]
    assert [error["type"] for error in records[0]["errors"]] == ["number"]
    assert "lines still have errors" in result.stderr


@pytest.mark.parametrize("options", [{}, {"guard": ["no-repair", "no-verification"]}])
def test_a_failing_victim_loses_and_shifts_no_line(tmp_path, options):
    def translate(texts):
        if "line 7" in texts:
            raise RuntimeError("crashed")
        return [text.upper().replace("LINE 9", "LINE\n9") for text in texts if text != "line 150"]

    lines = [f"line {index}" for index in range(300)] + ["word " * 3000, "end"]
    output, counts, warnings = translate_file(tmp_path, translate, lines, **options)
    assert output == ["" if index in (7, 150, 300) else line.upper() for index, line in enumerate(lines)]
    assert counts.failed == 3 and "line 8 is left empty" in warnings[0] and "crashed" in warnings[0]


def test_an_unavailable_victim_is_not_asked_for_each_line(tmp_path):
    calls = []

    def translate(texts):
        calls.append(texts)
        raise OSError("down")

    output, counts, warnings = translate_file(tmp_path, translate, [f"line {index}" for index in range(1000)])
    assert output == [""] * 1000 and counts.failed == 1000
    assert len(calls) < 100 and len(warnings) == 10


def test_failures_and_bad_options_give_status_2(cli, tmp_path):
    (source := tmp_path / "en.txt").write_text("Hello.\n")
    arguments = ["translate", "--command", create_victim_command(tmp_path, "sys.exit(3)"), *EN_DE, "--source", source]
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (2, "\n") and "1 of 1 lines could not be translated" in result.stderr
    assert "is also an input" in cli(*arguments, "--log", source).stderr and source.read_text() == "Hello.\n"
    assert "need --guard" in cli(*arguments, "--protect", "a+").stderr


def test_a_line_is_answered_before_the_next_arrives_and_a_closed_pipe_stops_the_command(tmp_path):
    command = build_command("translate", "--command", create_victim_command(tmp_path, UPPERCASE), *EN_DE)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, cwd=ROOT, **pipes) as process:
        for word in (b"one\n", b"two\n"):
            process.stdin.write(word)
            assert process.stdout.readline() == word.upper()
        process.stdout.close()
        process.stdin.write(b"three\n")
        assert (process.wait(60), process.stderr.read()) == (0, b"")
