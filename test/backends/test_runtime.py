import pytest
import torch

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.backends import runtime


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)


def test_auto_leaves_a_gpu_without_kernels_for_the_cpu_and_says_why(gpu_without_kernels, caplog):
    assert runtime.choose_device("auto") == torch.device("cpu")
    assert "using the CPU" in caplog.text and "no kernel image" in caplog.text


def test_asking_for_a_gpu_without_kernels_is_an_error(gpu_without_kernels):
    with pytest.raises(InputError, match=r"no kernel image.*install a build"):
        runtime.choose_device("cuda")


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:x", "cuda:99", ""])
def test_an_unusable_device_is_named(name):
    with pytest.raises(InputError, match="device"):
        runtime.choose_device(name)
