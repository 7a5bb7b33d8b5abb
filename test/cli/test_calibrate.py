import numpy as np
from scenery import BASELINE, targets_pair

from dfi_omnistereo_ros import Rig
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.images import write_image


def test_calibrate_then_infer(cli, tmp_path):
    paths, rig = [tmp_path / "top.png", tmp_path / "bottom.png"], tmp_path / "rig.yaml"
    for path, image in zip(paths, targets_pair(rpy_deg=(2, -1, 5), seed=1), strict=False):
        write_image(path, image)
    code, text = cli("calibrate", *paths, "--baseline", BASELINE, "--out", rig)
    assert (
        code == 0 and "before" in text and "version: 2" in rig.read_text() and (tmp_path / "rig_alignment.png").exists()
    )
    np.testing.assert_allclose(Rig.load(rig).rotation_deg, (2, -1, 5), atol=0.05)
    assert "never overwritten" in cli("calibrate", *paths, "--baseline", BASELINE, "--out", rig)[1]
    assert cli("infer", *paths, "--rig", rig, "--out", tmp_path / "out")[0] == 0


def test_calibrating_from_a_bag(cli, walk_bag, tmp_path):
    assert cli("calibrate", walk_bag, "--baseline", 0.2, "--out", tmp_path / "rig.yaml")[0] == 0
    assert Alignment.of(Rig.load(tmp_path / "rig.yaml")).degrees_from(Alignment((1.5, -2, 4))) < 0.1
