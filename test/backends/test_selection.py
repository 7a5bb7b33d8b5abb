import pytest
import torch

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.backends import selection
from dfi_omnistereo_ros.backends.matcher import Match
from dfi_omnistereo_ros.backends.selection import fastest, open_matcher
from dfi_omnistereo_ros.model.config import Conventions


def test_on_a_cpu_auto_is_lite_in_pytorch():
    matcher = open_matcher("auto", "cpu")
    assert (matcher.model, matcher.backend) == ("lite", "torch")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"backend": "tpu"}, "must be auto, torch, onnx or tensorrt"),
        ({"backend": "tensorrt"}, "needs a CUDA device"),
        ({"backend": "onnx", "precision": "bf16"}, "not in bf16"),
        ({"backend": "onnx", "compile": True}, "no effect"),
        ({"precision": "fp8"}, "precision must be"),
    ],
)
def test_settings_that_cannot_work_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        open_matcher(device="cpu", **settings)


def test_the_fastest_back_end_that_starts_and_agrees_is_taken(monkeypatch, caplog):
    clock = [0.0]
    monkeypatch.setattr(selection, "perf_counter", lambda: clock[0])

    class Constant:
        device = torch.device("cpu")
        conventions = Conventions(1)

        def __init__(self, seconds, disparity):
            self.seconds = seconds
            self.disparity = disparity

        def __call__(self, top, bottom, iterations, elevation):
            clock[0] += self.seconds
            return Match(torch.full(top.shape[:2], self.disparity), None, None)

    def broken():
        raise RuntimeError("libnvinfer is missing")

    candidates = {
        "reference": lambda: Constant(4, 10.0),
        "broken": broken,
        "faster": lambda: Constant(2, 10.01),
        "wrong": lambda: Constant(1, 12.0),
        "overflowing": lambda: Constant(1, torch.nan),
        "slower": lambda: Constant(3, 10.0),
    }
    assert fastest(candidates, (32, 32)).seconds == 2
    assert "broken: libnvinfer is missing" in caplog.text and "wrong: it differs from reference by 2.00" in caplog.text
