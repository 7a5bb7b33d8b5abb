import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from dfi_omnistereo_ros import InputError, Rig
from dfi_omnistereo_ros.depth.mask import read_mask

ROBOT = np.s_[380:, 100:500]


def kept(path):
    return read_mask(Rig(0.2, mask=str(path)))


def assert_hides_the_robot_alone(keep):
    assert not keep[ROBOT].any()
    keep[370:, 90:510] = True
    assert keep.mean() > 0.995


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("exposure", [1, 0.15])
def test_paint_on_a_photograph_hides_the_paint_and_not_the_shadows(targets, tmp_path, suffix, exposure):
    picture = (targets[1] * exposure).astype(np.uint8)
    picture[100:200, 600:800] = np.random.default_rng(0).integers(0, 16, (100, 200, 3))
    picture[ROBOT] = 0
    Image.fromarray(picture).save(tmp_path / f"mask.{suffix}", quality=90)
    assert_hides_the_robot_alone(kept(tmp_path / f"mask.{suffix}"))


def test_a_photograph_with_the_robot_erased(targets, tmp_path):
    picture = np.dstack([targets[1], np.full((480, 960), 255, np.uint8)])
    picture[(*ROBOT, 3)] = 0
    Image.fromarray(picture).save(tmp_path / "mask.png")
    assert_hides_the_robot_alone(kept(tmp_path / "mask.png"))


def test_a_photograph_without_black_paint_is_refused(targets, tmp_path):
    Image.fromarray(targets[1].clip(10)).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="nothing is painted in pure black"):
        kept(tmp_path / "mask.png")


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_mask_is_turned_as_a_viewer_shows_it(tmp_path, orientation, turns):
    mask = np.full((480, 960), 255, np.uint8)
    mask[ROBOT] = 0
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(mask, turns)).save(tmp_path / "mask.jpg", exif=exif)
    assert_hides_the_robot_alone(kept(tmp_path / "mask.jpg"))


def test_a_mask_drawn_on_a_stretched_frame(tmp_path):
    mask = np.full((480, 960), 255, np.uint8)
    mask[378:, 98:502] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.resize(mask, (960, 540)))
    assert_hides_the_robot_alone(kept(tmp_path / "mask.png"))
