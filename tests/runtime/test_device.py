import pytest
import torch

from textattack_nmt.core.errors import InputError
from textattack_nmt.runtime.device import select_device


def test_a_gpu_with_an_outdated_driver_falls_back_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert select_device() == torch.device("cpu")


@pytest.mark.parametrize("name", [None, "cuda"])
def test_each_local_rank_gets_its_own_gpu(monkeypatch, name):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert select_device(name) == torch.device("cuda:1")


def test_a_missing_device_is_an_input_error():
    with pytest.raises(InputError, match="--device cuda:99 cannot be used"):
        select_device("cuda:99")
