import gc
import shlex
import shutil
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.wrappers import command as command_module
from textattack_nmt.wrappers.loading import load_victim

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX commands and signals")

LINE_BUFFERED = "for line in sys.stdin: print(line.strip().upper(), flush=True)"
BLOCK_BUFFERED = "for line in sys.stdin: print(line.strip().upper())"
READS_TO_END = "print(sys.stdin.read().upper(), end='')"


def create_victim(command, **options):
    return load_victim(None, VictimConfig(command=command, **{"src_lang": "en", "tgt_lang": "de"} | options))


@pytest.fixture
def create_script_victim(tmp_path):
    def create(code, *arguments, **options):
        (tmp_path / "v.py").write_text(f"import os, sys, time\n{code}\n")
        return create_victim(shlex.join([sys.executable, "-IS", str(tmp_path / "v.py"), *arguments]), **options)

    return create


@pytest.fixture
def short_idle_timeout(monkeypatch):
    monkeypatch.setattr(command_module, "IDLE_TIMEOUT", 0.05)
    monkeypatch.setattr(command_module, "BUSY_TIMEOUT", 0.2)
    monkeypatch.setattr(command_module, "POLL_INTERVAL", 0.02)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def test_any_text_passes_through_unchanged():
    victim = create_victim("cat")

    @settings(max_examples=30)
    @given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")), max_size=5))
    def check(sources):
        assert [item.text for item in victim.translate_uncached(sources)] == sources

    check()


def test_input_with_line_breaks_is_translated_line_by_line():
    victim = create_victim("sed 's/.*/<&>/'")
    sources = ["a\nb\n", "c", "\r\nd\r\n \n\ne", "\n"]
    assert victim.translate_texts(sources) == ["<a>\n<b>\n", "<c>", "\r\n<d>\r\n \n\n<e>", "\n"]


def test_line_buffered_command_starts_once(create_script_victim, monkeypatch):
    monkeypatch.setattr(command_module, "IDLE_TIMEOUT", 20)
    victim = create_script_victim(LINE_BUFFERED)
    assert [victim.translate_texts(batch) for batch in (["a"], ["b", "c"], ["", "d"])] == [["A"], ["B", "C"], ["", "D"]]
    assert victim.backend.start_count == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs the unread size of a pipe")
def test_slow_start_is_not_mistaken_for_reading_to_end(create_script_victim):
    victim = create_script_victim(f"time.sleep(0.9)\n{LINE_BUFFERED}")
    victim.translate_texts(["a"])
    victim.translate_texts(["b"])
    assert victim.backend.start_count == 1


@pytest.mark.usefixtures("short_idle_timeout")
@pytest.mark.parametrize(
    "code",
    [
        BLOCK_BUFFERED,
        READS_TO_END,
        "from threading import Thread\nThread(target=exec, args=['while 1: pass', {}], daemon=True).start()\n"
        + READS_TO_END,
        f"sys.stderr.write('log\\n' * 50000)\n{READS_TO_END}",
        f"os.system('sleep 600 &')\n{READS_TO_END}",
    ],
    ids=["block-buffered", "reads to end", "busy thread", "long log", "background process"],
)
def test_buffering_command_starts_once_for_each_call(create_script_victim, code):
    victim, sources = create_script_victim(code), [f"sentence number {index}" for index in range(6000)]
    assert victim.translate_texts(sources) == [source.upper() for source in sources]
    assert victim.translate_texts(["a"]) == ["A"]
    assert victim.backend.start_count == 2


def test_command_that_exits_after_its_batch_is_restarted():
    victim = create_victim("head -n 1")
    assert [victim.translate_texts([source]) for source in "ab"] == [["a"], ["b"]]


def test_sampling_command_keeps_its_alignment(create_script_victim):
    victim = create_script_victim("for index, line in enumerate(sys.stdin): print(line.strip(), index, flush=True)")
    assert victim.translate_texts(["a", "b"]) == ["a 0", "b 1"]


@pytest.mark.usefixtures("short_idle_timeout")
@pytest.mark.parametrize("sources", [["a"], ["a", "b"], ["a", "b", "A"]])
@pytest.mark.parametrize("code", [LINE_BUFFERED, READS_TO_END], ids=["line-buffered", "reads to end"])
def test_banner_is_an_error(create_script_victim, code, sources):
    with pytest.raises(ModelError, match=f"{len(sources)} sentences with more than"):
        create_script_victim(f"print('Translator 1.0', flush=True)\n{code}").translate_texts(sources)


@pytest.mark.usefixtures("short_idle_timeout")
@pytest.mark.parametrize(
    "sources", [["x-y"], ["a", "x-y", "A"], ["a", "b", "x-y"], ["a", "x-y-z", "A", "B"], ["a", "#"]]
)
def test_wrong_line_count_in_a_later_call_is_an_error(create_script_victim, sources):
    code = "for line in sys.stdin: print(line.upper().replace('-', '\\n').replace('#\\n', ''), end='', flush=True)"
    victim = create_script_victim(code)
    victim.translate_texts(["first"])
    with pytest.raises(ModelError, match=f"answered {len(sources)} sentences with"):
        victim.translate_texts(sources)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('one')", "2 sentences with 1 lines"),
        ("sys.exit('no licence')", "status 1: no licence"),
        ("sys.stdout.buffer.write(b'\\xff\\n\\xff\\n')", "not UTF-8"),
        ("while True: print(time.time_ns())", "more than 2 lines"),
        ("while True: print('x' * 9999, end='')", "longer than the limit"),
    ],
)
def test_failure_names_its_cause(create_script_victim, code, message):
    with pytest.raises(ModelError, match=message):
        create_script_victim(code).translate_texts(["a", "b"])


def test_timeout_grows_with_the_batch():
    with pytest.raises(ModelError, match=r"no answer within 0\.15 seconds"):
        create_victim("sleep 600", timeout=0.05).translate_texts([str(index) for index in range(300)])


@pytest.mark.parametrize(
    "echo",
    ["sys.argv", "sys.argv[1].split('=')[1]", "sys.argv[2][2:]", "sys.argv[3].split()[-1][:7] + '...'", "sys.argv[4]"],
)
def test_arguments_are_never_shown(create_script_victim, echo):
    arguments = ["--key=SECRET-1'\"", "-kSECRET2", "Authorization: Bearer SECRET3456", "Zq9"]
    victim = create_script_victim(f"sys.exit(str({echo}))", *arguments)
    with pytest.raises(ModelError, match="status 1") as caught:
        victim.translate_texts(["a"])
    visible_text = f"{traceback.format_exception(caught.value)} {victim.config} {victim.describe_victim()}"
    assert "SECRET" not in visible_text
    assert "Zq9" not in visible_text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        *(
            (f"cat SECRET{operator}", "sh -c")
            for operator in (" | cat", "|cat", " > x", " 2>&1", " && cat", "; cat", " &", " $(x)")
        ),
        ("KEY=a/SECRET cat", "env NAME=value"),
        ("cat 'SECRET", "no closing quotation"),
        ("./missing --key SECRET", "command missing: no such executable"),
        ("'missing --key a/SECRET'", "command missing: no such executable"),
        (" ", "empty"),
    ],
)
def test_invalid_command_is_refused_without_being_quoted(command, message):
    with pytest.raises((InputError, ModelError), match=message) as caught:
        create_victim(command)
    assert "SECRET" not in str(caught.value)


@pytest.mark.usefixtures("short_idle_timeout")
@pytest.mark.parametrize(
    ("command", "expected"),
    [("sh -c 'tr a b | tr b c'", "c"), ("tr a '|'", "|"), (r"tr a \;", ";"), ("sed s/a/x&y/", "xay")],
)
def test_quoted_operators_are_arguments(command, expected):
    assert create_victim(command).translate_texts(["a"]) == [expected]


def create_parent_command(pid_path, final_command):
    """A shell that ignores SIGTERM, starts a grandchild, and writes both process ids."""
    return shlex.join(
        ["sh", "-c", f"trap '' TERM; sleep 600 & echo $$ $! > {shlex.quote(str(pid_path))}; {final_command}"]
    )


def read_pids(pid_path):
    assert wait_until(lambda: pid_path.exists() and pid_path.read_text().endswith("\n"))
    return list(map(int, pid_path.read_text().split()))


def test_timeout_terminates_descendants(tmp_path):
    victim = create_victim(create_parent_command(tmp_path / "pids", "read line; echo a; read line; echo a; wait"))
    victim.translate_texts(["a"])
    victim.backend.config = VictimConfig(timeout=0.05)
    with pytest.raises(ModelError, match="no answer"):
        victim.translate_texts(["b"])
    assert wait_until(lambda: not any(map(is_running, read_pids(tmp_path / "pids"))))


def test_garbage_collection_terminates_descendants(tmp_path):
    create_victim(create_parent_command(tmp_path / "pids", "cat")).translate_texts(["a"])
    gc.collect()
    assert wait_until(lambda: not any(map(is_running, read_pids(tmp_path / "pids"))))


@pytest.mark.slow
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT", "SIGKILL", None])
def test_no_descendant_outlives_the_python_process(tmp_path, signal_name):
    command = create_parent_command(tmp_path / "pids", "wait" if signal_name else "cat")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from textattack_nmt.wrappers.loading import VictimConfig, load_victim;"
        f"victim = load_victim(None, VictimConfig(command={command!r}, src_lang='en', tgt_lang='de'));"
        "victim.translate_texts(['a'])"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as process:
        pids = read_pids(tmp_path / "pids")
        if signal_name:
            process.send_signal(getattr(signal, signal_name))
    assert wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.skipif(not shutil.which("apertium"), reason="needs apertium and apertium-eng-spa")
def test_apertium_translates_line_by_line():
    victim = create_victim("apertium -u eng-spa", tgt_lang="es")
    assert [text.strip() for text in victim.translate_texts(["The dog.", "", "The house."])] == [
        "El perro.",
        "",
        "La casa.",
    ]
    assert victim.get_name() == "apertium"
