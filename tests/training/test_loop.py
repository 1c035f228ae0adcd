import json
import os
import shutil
import subprocess
import sys

import pytest
import torch

from tests.conftest import EN_DE, FIXTURES, RULES_ONLY, build_command, load_seq2seq
from tests.synthetic_data import LANGUAGES, create_pairs, write_pairs
from tests.training.helpers import interrupt_training, load_weights, read_files
from textattack_nmt import AdversarialTrainer, train
from textattack_nmt.core.config.training import TrainConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.training.loop import create_schedule, create_training_arguments
from textattack_nmt.training.presets import FINE_TUNING

PAIRS = create_pairs(40, seed=5)
# The options with which release 0.1.0 wrote tests/fixtures/training-v1.
OPTIONS = {"steps": 6, "save_steps": 3, "batch_size": 8, "edit": "char", "learning_rate": 1e-3, **LANGUAGES}
OPTIONS |= {"holdout": 1, **RULES_ONLY}


@pytest.fixture
def old_directory(tmp_path):
    return shutil.copytree(FIXTURES / "training-v1", tmp_path / "old")


def save_modified_model(tiny_model, directory, value):
    victim = load_seq2seq(tiny_model)
    victim.model.get_encoder().layers[0].fc1.weight.data[0, 0] = value
    victim.model.save_pretrained(shutil.copytree(tiny_model, directory))
    return directory


def test_an_interrupted_run_resumes_to_the_same_weights(tiny_model, tmp_path, monkeypatch):
    options = OPTIONS | {"steps": 9}
    train(tiny_model, PAIRS, out=tmp_path / "expected", **options)
    started_steps = interrupt_training(monkeypatch, AdversarialTrainer, 7)
    with pytest.raises(KeyboardInterrupt):
        train(tiny_model, PAIRS, out=tmp_path / "resumed", **options)
    train(tiny_model, PAIRS, out=tmp_path / "resumed", **options)
    assert started_steps == [*range(8), 6, 7, 8]
    torch.testing.assert_close(load_weights(tmp_path / "resumed"), load_weights(tmp_path / "expected"))


def test_a_checkpoint_of_release_0_1_0_resumes(tiny_model, old_directory, monkeypatch):
    checkpoint_weights = load_weights(old_directory / "checkpoints/checkpoint-3")
    started_steps = interrupt_training(monkeypatch, AdversarialTrainer, 99)
    train(tiny_model, PAIRS, out=old_directory, protect="none", **OPTIONS)
    assert started_steps == [3, 4, 5]
    assert not (old_directory / "hardening.json").exists()  # It was trained on every sentence.
    assert 0 < (load_weights(old_directory) - checkpoint_weights).abs().max() < 3e-3


@pytest.mark.parametrize(("options", "name"), [({}, "protect"), ({"protect": "none", "steps": 7}, "steps")])
def test_a_checkpoint_of_release_0_1_0_is_refused_under_other_options(tiny_model, old_directory, options, name):
    files = read_files(old_directory)
    with pytest.raises(InputError, match=f"created with {name}="):
        train(tiny_model, PAIRS, out=old_directory, **OPTIONS | options)
    assert read_files(old_directory) == files


def test_a_checkpoint_of_release_0_1_0_is_refused_for_another_model(tiny_model, old_directory, tmp_path):
    files, model = read_files(old_directory), save_modified_model(tiny_model, tmp_path / "model", 1.0)
    with pytest.raises(InputError, match="different model"):
        train(model, PAIRS, out=old_directory, protect="none", **OPTIONS)
    assert read_files(old_directory) == files


@pytest.mark.parametrize("options", [{}, {"clean": True}, {"save_steps": 1}])
@pytest.mark.parametrize("cause", ["learning rate", "weight"])
def test_divergence_is_an_error_and_saves_no_model(tiny_model, tmp_path, cause, options):
    model = save_modified_model(tiny_model, tmp_path / "model", torch.inf) if cause == "weight" else tiny_model
    with pytest.raises(InputError, match="training diverged"):
        train(model, PAIRS, out=tmp_path / "out", **OPTIONS | options | {"learning_rate": 1e30})
    assert not (tmp_path / "out/model.safetensors").exists()
    assert not (tmp_path / "out/trainer_state.json").exists()


@pytest.mark.slow
def test_a_run_prints_only_its_result(tiny_model, tmp_path):
    arguments = ["--model", tiny_model, *EN_DE, *write_pairs(tmp_path, PAIRS), "--edit", "char", "--steps", 2]
    arguments += ["--measure", "none"]
    process = subprocess.run(build_command("train", *arguments, "--out", tmp_path / "out"), capture_output=True)
    assert process.stdout.decode().startswith("Before and after hardening\n")
    assert f"Saved in {tmp_path / 'out'}\n" in process.stdout.decode()
    assert [line for line in process.stderr.decode().splitlines() if not line.startswith("training: ")] == []


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["paper", "distillation"])
def test_two_cpu_processes_share_the_batches_under_accelerate(tiny_model, tmp_path, loss):
    arguments = ["--model", tiny_model, *EN_DE, *write_pairs(tmp_path, create_pairs(64)), "--edit", "char"]
    arguments += ["--loss", loss, "--measure", "none", "--decoder", "transformers"]
    command = build_command("train", *arguments, "--steps", 4, "--batch-size", 8, "--device", "cpu")
    # Accelerate starts several processes only under --multi_gpu; --device cpu keeps them off any GPU.
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1"]
    subprocess.run(
        [sys.executable, *launcher, *command[1:], "--out", tmp_path / "out"],
        check=True,
        timeout=600,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    assert json.loads((tmp_path / "out/trainer_state.json").read_text())["epoch"] >= 1  # 4 steps of 2 x 8 pairs
    assert not torch.equal(load_weights(tmp_path / "out"), load_weights(tiny_model))


def test_the_directory_of_the_model_is_refused_as_output(tiny_model):
    with pytest.raises(InputError, match="choose another --out"):
        train(tiny_model, PAIRS, out=tiny_model, **OPTIONS)


@pytest.mark.transformers
def test_training_uses_the_requested_gpu_and_no_data_parallel(tmp_path, monkeypatch):
    selected_devices, device = [], torch.device("cuda:1")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", selected_devices.append)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 5))
    arguments = create_training_arguments(tmp_path, create_schedule(TrainConfig(), FINE_TUNING, 0, device))
    assert (arguments.device, selected_devices[-1], arguments.n_gpu) == (device, device, 1)
    assert arguments.train_batch_size == FINE_TUNING.batch_size


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("loss", ["paper", "distillation"])
def test_training_runs_on_the_last_gpu(tiny_model, tmp_path, loss):
    device = f"cuda:{torch.cuda.device_count() - 1}"
    train(tiny_model, PAIRS, out=tmp_path, loss=loss, device=device, **OPTIONS)
    assert not torch.equal(load_weights(tmp_path), load_weights(tiny_model))
