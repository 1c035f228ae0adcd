import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import EN_DE, RULES_ONLY, build_command
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word, write_pairs
from textattack_nmt import attack_corpus, augment_corpus, read_finished_rows
from textattack_nmt.core.errors import InputError, ModelError

PAIRS = create_pairs(60)
OUTPUTS = ("results.jsonl", "summary.json", "adversarial.txt", "results.csv", "report.html")
TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=20)
# The two calls that detect sampling, and two of ten rows each.
CALLS_FOR_20_ROWS = 4


def read_files(directory, names=OUTPUTS):
    return [(directory / name).read_bytes() for name in names]


class FailingVictim:
    def __init__(self, call_limit=float("inf"), translate=translate_word_by_word):
        self.call_limit, self.translate, self.sources = call_limit, translate, []

    def __call__(self, sources):
        self.call_limit -= 1
        if self.call_limit < 0:
            raise RuntimeError("connection lost")
        self.sources += sources
        return self.translate(sources)


def run_attack(victim, pairs, out, **options):
    defaults = {"recipe": "typos", "concurrent_sentences": 10} | LANGUAGES | RULES_ONLY
    return attack_corpus(victim, pairs, out=out, **defaults | options)


def interrupt_attack(out, translate=translate_word_by_word):
    with pytest.raises(ModelError, match="20 finished rows are kept"):
        run_attack(FailingVictim(CALLS_FOR_20_ROWS, translate), PAIRS, out)


@settings(max_examples=8)
@given(st.lists(st.tuples(TEXT, TEXT), max_size=10), st.integers(0, 5))
def test_an_interrupted_run_resumes_to_the_same_files(tmp_path_factory, pairs, call_limit):
    pairs, expected, resumed = pairs + PAIRS, tmp_path_factory.mktemp("expected"), tmp_path_factory.mktemp("resumed")
    assert [row.source for row in run_attack(FailingVictim(), pairs, expected)] == [source for source, _ in pairs]
    with pytest.raises(ModelError, match="connection lost"):
        run_attack(FailingVictim(call_limit), pairs, resumed)
    run_attack(FailingVictim(), pairs, resumed)
    assert read_files(resumed) == read_files(expected)
    assert (expected / "adversarial.txt").read_bytes().count(b"\n") == len(pairs)


def test_finished_rows_are_verified_and_not_searched_again(tmp_path):
    run_attack(uninterrupted := FailingVictim(1000), PAIRS, None, recipe="inflection")
    call_count = 1000 - uninterrupted.call_limit
    with pytest.raises(ModelError, match="finished rows are kept"):
        run_attack(FailingVictim(call_count * 3 // 4), PAIRS, tmp_path, recipe="inflection")
    finished_count = len(list(read_finished_rows(tmp_path)))
    run_attack(resumed := FailingVictim(), PAIRS, tmp_path, recipe="inflection")
    assert 0 < finished_count < len(PAIRS)
    assert len(resumed.sources) < len(uninterrupted.sources) - finished_count


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], lambda data: b"\0" * 99 + data[99:]])
def test_a_damaged_shard_is_recomputed(tmp_path, damage):
    interrupt_attack(tmp_path / "damaged")
    shard = tmp_path / "damaged/parts/0000000000.jsonl"
    shard.write_bytes(damage(shard.read_bytes()))
    for name in ("damaged", "expected"):
        run_attack(FailingVictim(), PAIRS, tmp_path / name)
    assert read_files(tmp_path / "damaged") == read_files(tmp_path / "expected")


def test_an_emptied_augment_shard_is_recomputed(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("textattack_nmt.storage.shards.ShardedJob.finalize_job", lambda *_: 1 / 0)
        augment_corpus(None, PAIRS, out=tmp_path, recipe="typos")
    (tmp_path / "parts/0000000000.jsonl").write_text("")
    augment_corpus(None, PAIRS, out=tmp_path, recipe="typos")
    assert (tmp_path / "source.txt").read_text().count("\n") == len(PAIRS)


@pytest.mark.parametrize(("change", "key"), [({"seed": 1}, "seed"), ({"pairs": PAIRS[1:]}, "input")])
def test_another_job_leaves_the_directory_untouched(tmp_path, change, key):
    run_attack(translate_word_by_word, PAIRS, tmp_path)
    expected = read_files(tmp_path)
    with pytest.raises(InputError, match=f"created with {key}="):
        run_attack(translate_word_by_word, out=tmp_path, **{"pairs": PAIRS} | change)
    assert read_files(tmp_path) == expected


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_changed_black_box_is_not_mixed_with_stored_rows(tmp_path, is_finished):
    interrupt_attack(tmp_path)
    if is_finished:
        run_attack(FailingVictim(), PAIRS, tmp_path)
    with pytest.raises(InputError, match="translated differently"):
        run_attack(FailingVictim(translate=lambda texts: texts), PAIRS, tmp_path)


def test_a_victim_that_samples_resumes_unless_it_changed(tmp_path):
    generator = random.Random(0)

    def sample_translations(sources):
        return [text + generator.choice(["", " ja", " nun"]) for text in translate_word_by_word(sources)]

    with pytest.raises(ModelError, match="finished rows are kept"):
        run_attack(FailingVictim(6, sample_translations), PAIRS, tmp_path)
    with pytest.raises(InputError, match="translated differently"):
        run_attack(lambda texts: texts, PAIRS, tmp_path)
    assert len(run_attack(sample_translations, PAIRS, tmp_path)) == len(PAIRS)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "augment"])
def test_two_workers_of_which_one_is_killed_give_the_same_rows(tmp_path, tiny_model, cli, command):
    arguments = [command, "--model", tiny_model, *EN_DE, *write_pairs(tmp_path, create_pairs(1100)), "--edit", "char"]
    arguments += ["--measure", "none", "--concurrent-sentences", 64, "--out"] if command == "run" else ["--out"]
    assert cli(*arguments, tmp_path / "one").returncode == 0
    ranks = [os.environ | {"RANK": str(rank), "WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"} for rank in (0, 1)]
    killed = subprocess.Popen(build_command(*arguments, tmp_path / "two"), env=ranks[1])
    survivor = subprocess.Popen(build_command(*arguments, tmp_path / "two"), env=ranks[0])
    while killed.poll() is None and not (tmp_path / "two/parts/0000000256.jsonl").exists():
        time.sleep(0.005)
    killed.kill()
    assert (killed.wait(), survivor.wait()) == (-signal.SIGKILL, 0)
    names = ["adversarial.txt", "results.csv"] if command == "run" else ["source.txt", "reference.txt"]
    assert read_files(tmp_path / "two", names) == read_files(tmp_path / "one", names)


@pytest.mark.parametrize("workflow", ["run", "augment"])
def test_workers_that_race_to_the_end_all_succeed(tmp_path, workflow):
    def count_rows(out):
        if workflow == "run":
            return len(run_attack(translate_word_by_word, PAIRS[:2], out))
        return augment_corpus(None, PAIRS[:2], out=out, recipe="typos")

    for out in (tmp_path / str(attempt) for attempt in range(6 if workflow == "run" else 30)):
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(count_rows, [out] * 4)) == [2] * 4
        assert not (out / "parts").exists()


@pytest.mark.slow
def test_torchrun_shards_a_job(tmp_path, cli):
    arguments = ["augment", "--recipe", "typos", *write_pairs(tmp_path, create_pairs(33_000)), "--out"]
    cli(*arguments, tmp_path / "one")
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    subprocess.run([*launcher, *build_command(*arguments, tmp_path / "two")[1:]], check=True)
    assert read_files(tmp_path / "two", ["source.txt"]) == read_files(tmp_path / "one", ["source.txt"])


def test_augmenting_keeps_lines_aligned_and_references_untouched(tmp_path):
    pairs = [("A quick test of km/h.", ["Ein  Test.", "Noch einer"]), ("", "leer"), ("No reference here", "")]
    assert augment_corpus(None, pairs, out=tmp_path, recipe="typos", variants=3) == 9
    files = read_files(tmp_path, ["source.txt", "reference.txt", "reference2.txt"])
    sources, first, second = (data.decode().split("\n")[:-1] for data in files)
    assert first == ["Ein  Test."] * 3 + ["leer"] * 3 + [""] * 3
    assert second == ["Noch einer"] * 3 + [""] * 6
    assert len(set(sources[:3])) > 1
    assert pairs[0][0] not in sources
    assert sources[3:6] == [""] * 3
