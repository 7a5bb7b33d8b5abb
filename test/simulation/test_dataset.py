import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from dfi_omnistereo_ros.simulation.dataset import draft_scene


def test_render_fills_a_folder_and_keeps_what_it_has(cli, tmp_path):
    kept = tmp_path / "00000007.safetensors"
    options = ("--out", tmp_path, "--size", "64x32", "--bounces", 0, "--first", 7)
    assert cli("render", *options, "--scenes", 1)[0] == 0
    written = kept.stat().st_mtime_ns
    code, output = cli("render", *options, "--scenes", 3, "--workers", 2)
    assert code == 0
    assert "3 scenes" in output
    assert kept.stat().st_mtime_ns == written
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"0000000{number}.safetensors" for number in (7, 8, 9)]
    assert {name: (part.shape, part.dtype.name) for name, part in load_file(kept).items()} == {
        "top": ((6, 64, 32, 3), "uint8"),
        "bottom": ((6, 64, 32, 3), "uint8"),
        "disparity": ((6, 64, 32), "float32"),
        "elevation": ((6, 64), "float32"),
    }
    code, output = cli("render", "--out", tmp_path)
    assert code == 1
    assert "holds scenes of 64x32" in output


def test_render_begins_no_scene_when_the_time_is_up(cli, tmp_path):
    code, output = cli("render", "--out", tmp_path, "--bounces", 0, "--seconds", 0)
    assert code == 0
    assert "0 scenes" in output
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_render_says_that_there_is_no_gpu(cli, tmp_path):
    code, output = cli("render", "--out", tmp_path / "scenes", "--device", "cuda")
    assert code == 1
    assert "no CUDA device" in output
    assert not list(tmp_path.iterdir())


def test_a_scene_follows_from_its_number_and_seed():
    first, again, *others = (draft_scene(number, seed, (32, 32)) for number, seed in ((1, 0), (1, 0), (2, 0), (1, 1)))
    np.testing.assert_equal(first, again)
    assert not any(np.array_equal(first["disparity"], other["disparity"]) for other in others)
