import numpy as np
import pytest
from labelled_folders import write_helvipad, write_label, write_own_folder, write_pairs
from scenery import targets_pair

from dfi_omnistereo_ros import Camera, InputError, Rig
from dfi_omnistereo_ros.datasets.folders import open_folder
from dfi_omnistereo_ros.datasets.labelled import Labels
from dfi_omnistereo_ros.datasets.pairs import PairFolder
from dfi_omnistereo_ros.geometry.sphere import Grid


def test_disparity_labels_follow_a_camera_that_hangs_upside_down():
    grid = Grid(3, 1, (-45, 45))  # rows at 30°, 0° and −30°
    depth = np.full((3, 1), 5.0)
    upright = Labels.from_depth(depth, grid, Rig(0.191)).disparity_deg
    hanging = Labels.from_depth(depth, grid, Rig(0.191, bottom=Camera(upside_down=True))).disparity_deg
    assert upright[0, 0] == pytest.approx(1.932, abs=1e-3)
    np.testing.assert_allclose(hanging, upright[::-1])


def test_helvipad_gives_metres_degrees_and_scene_types(tmp_path):
    frames = open_folder(write_helvipad(tmp_path), "helvipad", "test")
    assert [frames[index].scene_type for index in range(len(frames))] == ["indoor", "night"]
    pair = frames[0]
    expected = Labels.from_depth(targets_pair()[2][96:352], Grid(256, 960, (-42, 54)), frames.rig)
    np.testing.assert_allclose(pair.dense, expected, atol=0.005)
    assert np.isfinite(pair.labels.depth).mean() == 1 / 8


def test_a_label_in_metres_equals_one_in_millimetres(tmp_path):
    before = open_folder(write_own_folder(tmp_path), "folder", "val")[0].labels
    (tmp_path / "val/depth/0.PNG").unlink()
    np.save(tmp_path / "val/depth/0.npy", targets_pair(256)[2])
    np.testing.assert_allclose(open_folder(tmp_path, "folder", "val")[0].labels.depth, before.depth, atol=0.001)


def test_faults_of_a_pair_folder_are_named(tmp_path):
    write_label(write_pairs(tmp_path) / "left/0/disparity.png", np.ones((5, 7)))
    with pytest.raises(InputError, match="left/0/disparity.png is 7 × 5, not 160 × 240"):
        PairFolder(tmp_path)[1]
    (tmp_path / "ahead/0/top.png").unlink()
    with pytest.raises(InputError, match="ahead/0/top is missing"):
        PairFolder(tmp_path)
