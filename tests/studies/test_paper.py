import json
import threading

import numpy as np
import pytest
from filelock import FileLock

from tests.conftest import EN_DE
from tests.metrics.helpers import create_mean
from tests.synthetic_data import LANGUAGES, create_pairs, write_pairs
from tests.training.helpers import read_files
from textattack_nmt import study
from textattack_nmt.core.errors import InputError
from textattack_nmt.metrics.permutation import subtract_scores, summarize_difference
from textattack_nmt.studies.claims import compute_trend, evaluate_claim
from textattack_nmt.studies.tasks import run_shared_tasks

PAIRS = create_pairs(12, seed=7)


@pytest.mark.slow
def test_a_study_keeps_its_cells_when_table_2_is_added(tiny_model, tiny_lm, tmp_path, cli):
    data, out = write_pairs(tmp_path, PAIRS), tmp_path / "out"
    command = ["study", "--model", tiny_model, *EN_DE, *data, "--lm", tiny_lm, "--seeds", 2, "--json", "--out", out]
    first = json.loads(cli(*command).stdout)
    accuracy = {name: estimate["value"] for name, estimate in first["table1"].items()}
    assert accuracy["clean-clean"] > accuracy["noisy-clean"] >= accuracy["noisy-noisy"]
    assert "table2" not in first
    assert [len(first[f"figure{number}"]) for number in (1, 2, 3)] == [10] * 3
    assert len(list(out.glob("*.png"))) == 3

    modification_times = {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")}
    training = ["--train-source", data[1], "--train-reference", data[3], "--steps", 2, "--measure", "none"]
    second = json.loads(cli(*command, *training).stdout)
    assert {path: path.stat().st_mtime_ns for path in modification_times} == modification_times
    assert second["table1"] == first["table1"]
    assert list(second["table2"]["bleu"]) == ["victim", "control", "train-random", "train-gradient", "train-attention"]
    assert second["table2"]["bleu"]["victim"] == first["attacks"]
    assert len(second["claims"]) == 11


@pytest.mark.slow
def test_a_decoder_only_model_gets_all_position_claims(family_directory, tiny_lm, tmp_path):
    model = family_directory("llama-chat")
    summary = study(model, PAIRS[:3], lm=tiny_lm, seeds=1, max_output_tokens=3, out=tmp_path, **LANGUAGES)
    assert len(summary["claims"]) == 8
    assert all(0 < point["value"] < 100 for point in summary["figure3"])


def test_cells_of_release_0_1_0_are_refused_untouched(tiny_model, tmp_path, monkeypatch):
    options = {"edit": "char", "out": tmp_path, **LANGUAGES}
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("textattack_nmt.studies.paper.run_shared_tasks", None)  # Stops after job.json is written.
        study(tiny_model, PAIRS, **options)
    manifest = json.loads((tmp_path / "job.json").read_text())
    (tmp_path / "job.json").write_text(json.dumps({"format_version": 1, "job": manifest["job"] | {"goal": "bleu"}}))
    files = read_files(tmp_path)
    with pytest.raises(InputError, match=r"release 0\.1\.0"):
        study(tiny_model, PAIRS, **options)
    assert read_files(tmp_path) == files


def test_a_task_that_another_process_holds_runs_last(tmp_path):
    order, lock = [], FileLock(tmp_path / "first", thread_local=False)
    lock.acquire()
    tasks = {"first": lambda: order.append("first"), "second": lambda: (order.append("second"), lock.release())}
    worker = threading.Thread(target=lambda: run_shared_tasks(tasks, tmp_path, sentence_count=1, progress=False))
    worker.start()
    worker.join()
    assert order == ["second", "first"]


@pytest.mark.parametrize(
    ("row_count", "shifts", "expected"),
    [
        (30, [3], "holds"),
        (30, [0], "undecided"),
        (30, [-3], "reversed"),
        (5, [3], "undecided"),
        (30, [3, 0], "undecided"),
    ],
)
def test_a_verdict_needs_a_significant_permutation_test(row_count, shifts, expected):
    values = np.random.default_rng(0).normal(0, 1, row_count)
    contrasts = [subtract_scores(create_mean(values[::-1] + shift), create_mean(values)) for shift in shifts]
    assert evaluate_claim("", "", *contrasts)["verdict"] == expected


def test_the_trend_is_the_change_from_the_first_anchor_to_the_last():
    trend = summarize_difference(compute_trend([create_mean([2.0 * anchor] * 6) for anchor in range(10)]))
    assert (trend["value"], trend["p"]) == (18, 2 / 2**6)
