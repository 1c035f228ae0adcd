import json
import os
import signal
import socket
import subprocess
import sys
import time
from pkgutil import resolve_name
from unittest.mock import Mock

import psutil
import pytest

from tests.conftest import EN_DE, HAS_TEXTATTACK, T5, build_command, create_victim_command
from tests.synthetic_data import create_pairs, write_pairs
from textattack_nmt import read_finished_rows


@pytest.fixture
def job(tmp_path):
    return [
        "run",
        "--recipe",
        "typos",
        "--measure",
        "none",
        *EN_DE,
        *write_pairs(tmp_path, create_pairs(40)),
        "--out",
        tmp_path / "out",
    ]


def assert_one_line(result, message, status=2):
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert len(result.stderr.strip().splitlines()) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "./no/such/model"], "is not a directory or a valid hub name"),
        (["--model", "FacebookAI/roberta-base"], "roberta"),
        (["--model", T5, "--tgt-lang", "ja"], "not en-ja"),
        (["--model", T5, "--tgt-lang", "klingonese"], "unknown language"),
        (["--model", T5, "--src-lang", "bo", "--prefix", "x"], "no word segmenter"),
        (["--model", T5, "--reference", __file__], "differ in their number of lines"),
        (["--model", T5, "--source", "absent\x1b[2J.txt"], "cannot read absent\\x1b[2J.txt"),
        (["--model", T5, "--recipe", "attention", "--query-budget", 2], "at least 3"),
        (["--model", T5, "--recipe", "attention", "--layer", 6], "--layer must be"),
        (["--model", T5, "--rate", "15"], "--rate must be between"),
        (["--model", T5, "--side", "target", "--fail-over", 5], "cannot change"),
        (["--command", "no-such-program"], "cannot start"),
        (["--command", "cat", "--out", f"{__file__}/out"], "Not a directory"),
        ([], "--model or --command"),
        (["--bogus"], "unrecognized"),
        (["--model", T5, "--layer", 99], "recipe typos does not take --layer"),
        (["--model", T5, "--recipe", "cascad"], "--recipe must be one of"),
        (["--model", T5, "--recipe", "cascade", "--goal", "blue"], "--goal takes errors"),
        (["--model", T5, "--recipe", "cascade", "--goal", "negation", "--edit", "char"], "can be judged"),
    ],
)
@pytest.mark.network
def test_invalid_usage_gets_one_line(cli, job, arguments, message):
    assert_one_line(cli(*job, *arguments), message)


def test_a_language_that_the_model_lacks_gets_one_line(cli, job, family_directory):
    assert_one_line(cli(*job, "--model", family_directory("mbart"), "--tgt-lang", "sw"), "no tag for the language 'sw'")


@pytest.mark.textattack
def test_the_textattack_command_gives_one_line_too(cli):
    result = cli("textattack", "attack", "--recipe", "attention", "--model", "./absent", *EN_DE, "--sample")
    assert result.returncode == 2 and "./absent" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(("model_type", "message"), [("own", "only its own code"), ("t5", "no tokenizer files")])
def test_remote_code_does_not_run_by_default(cli, job, tmp_path, model_type, message):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    auto_map = dict.fromkeys(("AutoConfig", "AutoModelForSeq2SeqLM"), "own.Own")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type, "auto_map": auto_map}))
    assert_one_line(cli(*job, "--model", tmp_path), message)
    assert not (tmp_path / "ran").exists()


def test_no_file_or_output_holds_a_commands_arguments(cli, job, tmp_path):
    result = cli(*job, "--command", f"{create_victim_command(tmp_path)} --key sk-secret", "--json")
    assert json.loads(result.stdout)["rows"]["attacked"] == 40
    assert "sk-secret" not in result.stdout + result.stderr
    assert [path.name for path in (tmp_path / "out").iterdir() if b"sk-secret" in path.read_bytes()] == []
    assert "sk-secret" not in cli(*job, "--command", "translate", "--key", "sk-secret").stderr


@pytest.mark.parametrize("error", [MemoryError(), KeyError("index")])
def test_an_unexpected_error_is_not_a_failed_gate(cli, job, tmp_path, monkeypatch, error):
    monkeypatch.setattr("textattack_nmt.metrics.scorer.RowScorer.score_rows", Mock(side_effect=error))
    assert_one_line(cli(*job, "--command", create_victim_command(tmp_path), "--fail-over", 99), "nmt-attack: ")


@pytest.mark.slow
def test_a_successful_run_prints_only_its_progress_and_result(job, tiny_model, tiny_lm):
    command = build_command(*job, "--model", tiny_model, "--recipe", "attention", "--lm", tiny_lm)
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line for line in result.stderr.splitlines() if " sentences, " not in line] == []
    assert "translations have a new critical error" in result.stdout.splitlines()[0]


@pytest.mark.skipif(HAS_TEXTATTACK, reason="needs an environment without TextAttack")
@pytest.mark.parametrize(
    "name",
    [
        *("goal_functions", "search_methods", "transformations", "constraints", "augmentation", "bridge.dataset"),
        *("recipes:Cascade", "wrappers:Seq2SeqWrapper", "cli.textattack_command", "workflows.stock_attack"),
    ],
)
def test_a_missing_textattack_names_the_extra(name):
    with pytest.raises(ImportError, match=r"\[textattack\]"):
        resolve_name(f"textattack_nmt.{name}" + ":" * (":" not in name))


def test_a_table_from_stdin(tmp_path):
    arguments = ["augment", "--recipe", "typos", "--data", "-", "--format", "csv", "--out", tmp_path]
    subprocess.run(build_command(*arguments), input=b"source;reference\r\nhello there;hallo\r\n", check=True)
    assert (tmp_path / "reference.txt").read_text() == "hallo\n"


@pytest.mark.slow
def test_without_a_network_a_cached_model_runs_and_another_gets_one_line(job, t5):
    with socket.socket() as closed:  # Bound but not listening, so every connection is refused.
        closed.bind(("127.0.0.1", 0))
        environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        uncached, cached = (
            subprocess.run(build_command(*job, "--model", model), env=environment, capture_output=True, text=True)
            for model in ("some/uncached-model", T5)
        )
    assert_one_line(uncached, "downloading it failed")
    assert cached.returncode == 0 and "Retrying" not in cached.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals and prlimit")
@pytest.mark.parametrize("failure", ["SIGINT", "SIGTERM", "full disk"])
def test_a_failure_gets_one_line_and_loses_nothing(cli, job, tmp_path, failure):
    import resource

    shard, hang, pid_file = tmp_path / "out/parts/0000000000.jsonl", tmp_path / "hang", tmp_path / "pid"
    condition = f"os.path.exists({str(hang)!r}) and os.path.exists({str(shard)!r})"
    expression = f"{condition} and print(os.getpid(), file=open({str(pid_file)!r}, 'w'), flush=True) or "
    expression += f"any(time.sleep(0.02) for _ in iter(lambda: {condition}, False)) or lines"
    job = [*job, "--concurrent-sentences", 4, "--command", create_victim_command(tmp_path, expression)]
    hang.touch()

    def enable_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    process = subprocess.Popen(build_command(*job), stdout=-1, stderr=-1, text=True, preexec_fn=enable_interrupts)
    while not (pid_file.exists() and pid_file.read_text()) and process.poll() is None:
        time.sleep(0.01)
    if failure == "full disk":
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
        hang.unlink()
    else:
        process.send_signal(getattr(signal, failure))
    stdout, stderr = process.communicate()
    stderr = "".join(line for line in stderr.splitlines(keepends=True) if " sentences, " not in line)
    expected = ("File too large", 2) if failure == "full disk" else ("interrupted", 128 + getattr(signal, failure))
    assert_one_line(subprocess.CompletedProcess(job, process.returncode, stdout, stderr), *expected)
    assert len(list(read_finished_rows(tmp_path / "out"))) >= 4
    assert failure == "full disk" or not psutil.pid_exists(int(pid_file.read_text()))
    hang.unlink(missing_ok=True)
    assert cli(*job).returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.parametrize("rows", [20, 2000])
@pytest.mark.parametrize("option", ["--source", "--data"])
def test_a_full_temporary_directory_gets_one_line(tmp_path, option, rows):
    import resource

    def set_limits():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "in.txt").write_text("source\n" + "".join(f"Sentence {n}.\n" for n in range(rows)))
    job = build_command("augment", "--recipe", "typos", option, tmp_path / "in.txt", "--out", tmp_path / "out")
    assert_one_line(subprocess.run(job, capture_output=True, text=True, preexec_fn=set_limits), "set TMPDIR", 2)


@pytest.mark.parametrize(
    ("module", "absent"),
    [("cli.main", "numpy"), ("workflows.attack", "torch"), ("workflows.training.workflow", "textattack")],
)
def test_heavy_libraries_load_only_where_needed(module, absent):
    code = f"import sys, textattack_nmt.{module}; print({absent!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(("limit", "status"), [(100, 0), (0, 1)])
def test_a_closed_pipe_does_not_change_the_exit_status(tmp_path, limit, status):
    (tmp_path / "log.tsv").write_text("source\ttranslation\n" + "".join(f"{n} dogs\t{n * n} Hunde\n" for n in range(9)))
    arguments = ["check", "--data", tmp_path / "log.tsv", *EN_DE, "--measure", "none", "--max-error-rate", limit]
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run(build_command(*arguments, "--out", tmp_path / "out"), stdout=writer, stderr=writer)
    os.close(writer)
    assert process.returncode == status
