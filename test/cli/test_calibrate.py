import re
import shutil

import cv2
import numpy as np
import pytest
from decks import drive, on_deck, with_deck
from drives import MISALIGNMENT, STEADY, Drive
from fisheyes import REAL_LENSES, as_dual_fisheye
from recordings_of import write_video
from scenery import BASELINE, range_error, targets_pair

from dfi_omnistereo_ros import DepthEstimator, Rig
from dfi_omnistereo_ros.depth.mask import read_mask
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.simulation.walk import CAMERA_HEIGHT


@pytest.fixture
def files(tmp_path):
    def write(top, bottom, *_):
        write_image(tmp_path / "top.png", top)
        write_image(tmp_path / "bottom.png", bottom)
        return tmp_path / "top.png", tmp_path / "bottom.png"

    return write


@pytest.fixture
def calibrate(cli, tmp_path):
    def run(*arguments, baseline=BASELINE):
        code, text = cli("calibrate", *arguments, "--baseline", baseline, "--out", tmp_path / "out/<b>rig.yaml")
        assert code == 0, text
        moved = shutil.move(tmp_path / "out", tmp_path / "moved")  # the files hold together wherever they are
        return Rig.load(f"{moved}/<b>rig.yaml"), text

    return run


def test_one_pair_gives_the_alignment_and_a_page(calibrate, files, tmp_path):
    rig, text = calibrate(*files(*targets_pair(rpy_deg=(2, -1, 5), seed=1)))
    np.testing.assert_allclose(rig.rotation_deg, (2, -1, 5), atol=0.05)
    assert rig.mask is None
    before, after = map(float, re.search(r"([\d.]+)° before, ([\d.]+)° after", text).groups())
    assert after < 0.06 < before
    assert re.search(r"cm at 1 m, .* cm at 3 m, .* cm at 5 m", text)
    page = (tmp_path / "moved/<b>rig_report.html").read_text()
    assert page.count('src="data:image/') == page.count("src=") == 2
    assert "<b>" not in page


def test_a_bag_of_a_moving_robot(calibrate, walk_bag):
    rig, _ = calibrate(walk_bag)
    assert Alignment.of(rig).degrees_from(Alignment((1.5, -2, 4))) < 0.1
    assert Alignment.of(rig).lean_deg < 1


@pytest.mark.parametrize("turn_rate", [0, 0.4])
def test_steady_motion_is_stored_as_no_lean(calibrate, tmp_path, turn_rate):
    """Each pair's baseline leans by 6°, as the top camera is exposed 2 cm farther on."""
    moving = Drive(turn_rate=turn_rate)
    tops, bottoms, _ = zip(*map(moving.pair, range(8)), strict=True)
    videos = write_video(tmp_path / "top.mp4", tops), write_video(tmp_path / "bottom.mp4", bottoms)
    rig, text = calibrate(*videos, "--offset", 0)
    assert Alignment.of(rig).lean_deg < 1
    assert Alignment.of(rig).degrees_from(MISALIGNMENT) < 0.1
    assert int(re.search(r"bottom camera's stamps lag by (\d+) ms", text)[1]) == pytest.approx(16, abs=3)


def test_a_lean_in_images_may_be_motion(calibrate, files):
    assert "that lean may be its motion" in calibrate(*files(*STEADY.pair(0)))[1]


def test_dual_fisheye_needs_no_file_and_keeps_its_lenses_if_a_camera_moves(calibrate, tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(4)]
    for yaw, pair_paths in ((80, paths[:2]), (90, paths[2:])):
        *pair, truth = targets_pair(rpy_deg=(1, -2, yaw))
        pair = [as_dual_fisheye(image, REAL_LENSES) for image in pair]
        for path, image in zip(pair_paths, pair, strict=True):
            write_image(path, image)
    rig, text = calibrate(*paths)
    assert rig.rotation_deg is None
    assert "A camera moved" in text
    assert range_error(DepthEstimator(rig)(*pair), truth) < 0.025


def test_two_videos_give_the_mask_and_the_true_baseline(calibrate, tmp_path):
    tops, bottoms = zip(*map(with_deck, drive()), strict=True)
    videos = write_video(tmp_path / "top.mp4", tops[1:]), write_video(tmp_path / "bottom.mp4", bottoms)
    rig, text = calibrate(*videos, "--camera-height", CAMERA_HEIGHT, baseline=0.22)
    assert "0.10 s later" in text
    assert rig.baseline == pytest.approx(BASELINE, rel=0.03)
    keep = read_mask(rig)
    deck = on_deck(Grid(*keep.shape))
    assert not keep[deck].any()
    assert keep[~deck].mean() > 0.95


def test_a_wrong_stitch_is_reported_and_gets_no_depth(calibrate, files, targets):
    top = targets[0].copy()
    top[:, 200:280] = targets[0][:, 203:283]  # azimuths 75° to 105°
    rig, text = calibrate(*files(top, targets[1]))
    azimuths = set(re.findall(r"azimuth ([+-]\d+)°", text))
    assert azimuths == {"+82", "+98"}
    known = np.isfinite(DepthEstimator(rig)(top, targets[1]).depth)
    assert known[:, 200:280].mean() < 0.2
    assert known[:, 300:].mean() > 0.7


def test_refusals_name_the_cause_and_write_nothing(cli, image_files, tmp_path):
    top, bottom = image_files
    (taken := tmp_path / "taken.yaml").write_text("mine")
    cv2.imwrite(str(blank := tmp_path / "blank.png"), np.full((200, 400), 128, np.uint8))
    for arguments, cause in [
        ((top, bottom, "--out", taken), "never overwritten"),
        ((top, bottom, top), "3 were given"),
        ((top,), "both views"),
        ((bottom, top), "swapped"),
        ((blank, blank), "blank"),
        ((top, bottom, "--top-delay", 0.1), "--top-delay has no effect on images"),
        ((top, bottom, "--kalibr", taken), "key: value"),
    ]:
        code, text = cli("calibrate", "--out", tmp_path / "out/rig.yaml", *arguments, "--baseline", BASELINE)
        assert code == 1 and cause in text, text
    assert sorted(tmp_path.iterdir()) == [blank, taken]
