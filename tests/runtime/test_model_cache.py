import os

from textattack_nmt.runtime.model_cache import cache_models


def create_loader(max_size):
    return cache_models(max_size)(lambda name, device="cpu": object())


def test_equal_arguments_share_a_model():
    load = create_loader(2)
    assert load("team/model", "cpu") is load("team/model", "cpu")
    assert load("team/model", "cpu") is not load("team/model", "cuda")


def test_the_least_recently_used_model_is_evicted():
    load = create_loader(2)
    first, second = load("team/first"), load("team/second")
    load("team/first")
    load("team/third")
    assert load("team/first") is first
    assert load("team/second") is not second


def test_a_modified_directory_is_reloaded(tmp_path):
    load, weights = create_loader(2), tmp_path / "model.safetensors"
    weights.touch()
    model = load(str(tmp_path))
    os.utime(weights, ns=(0, weights.stat().st_mtime_ns + 1_000_000_000))
    assert load(str(tmp_path)) is not model
