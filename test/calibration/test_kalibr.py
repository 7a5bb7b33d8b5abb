import cv2
import numpy as np
import pytest
import yaml
from fisheyes import REAL_LENSES, SIDEWAYS_LENSES, as_dual_fisheye, lens_error_deg
from scenery import BASELINE, targets_pair

from dfi_omnistereo_ros import InputError, Lens, Rig
from dfi_omnistereo_ros.calibration.kalibr import KalibrCamera, read_chain
from dfi_omnistereo_ros.calibration.kalibr_lenses import with_kalibr_lenses
from dfi_omnistereo_ros.calibration.mounting import with_mounting
from dfi_omnistereo_ros.messages.frames import BODY_FROM_OPTICAL

POINTS = np.random.default_rng(0).uniform((-1, -1, 0.5), 1, (50, 3))
PINHOLE = (300, 310, 320, 240)
MATRIX = np.array([[300.0, 0, 320], [0, 310, 240], [0, 0, 1]])
COEFFICIENTS = (0.05, -0.01, 0.003, -0.002)


def test_the_models_agree_with_opencv_and_each_other():
    def project(model, *shape, distortion="none", factor=1.0):
        intrinsics = (*shape, *np.multiply(PINHOLE, (factor, factor, 1, 1)))
        return KalibrCamera(model, intrinsics, (640, 480), distortion, COEFFICIENTS * (distortion != "none")).project(
            POINTS
        )

    still = np.zeros(3), np.zeros(3), MATRIX, np.array(COEFFICIENTS)
    np.testing.assert_allclose(project("omni", 0, distortion="radtan"), cv2.projectPoints(POINTS, *still)[0][:, 0])
    fisheye = cv2.fisheye.projectPoints(POINTS[None], *still)[0][0]
    np.testing.assert_allclose(project("pinhole", distortion="equidistant"), fisheye)
    np.testing.assert_allclose(project("ds", 1.5, 0), project("omni", 1.5))
    for model, shape in (("eucm", (0.6, 1)), ("ds", (0, 0.6))):
        np.testing.assert_allclose(project(model, *shape), project("omni", 1.5, factor=2.5))


def chain_of(top, bottom):
    """As Kalibr writes it, of circles that were cut out and turned upright. The bottom camera's back lens is first."""
    cameras = {}
    previous = None
    for lenses, height in ((bottom, 0), (top, BASELINE)):
        for side in (1, 0):
            lens = lenses[side]
            turns = round(lens.roll_deg / 90)
            column, row = np.subtract(lens.centre, (259.5 + 520 * side, 259.5))
            pose = np.eye(4)
            upright = Lens(lens.centre, lens.radius, 190, lens.roll_deg - 90 * turns, lens.pitch_deg, lens.yaw_deg)
            pose[:3] = np.column_stack([upright.axes(side) @ BODY_FROM_OPTICAL[:3, :3], (0, 0, height)])
            edge = np.radians(lens.fov_deg / 2)
            slope = 1 - sum(lens.distortion)
            k1, k2 = np.divide(lens.distortion, (slope * edge**2, slope * edge**4)).tolist()
            focal = lens.radius * slope / edge
            camera = {
                "camera_model": "pinhole",
                "intrinsics": np.array([focal, focal, 259.5 + turns * row, 259.5 - turns * column]).tolist(),
                "distortion_model": "equidistant",
                "distortion_coeffs": [k1, k2, 0, 0],
                "resolution": [520, 520],
                "cam_overlaps": [],
            }
            if previous is not None:
                camera["T_cn_cnm1"] = (np.linalg.inv(pose) @ previous).tolist()
            cameras[f"cam{len(cameras)}"] = camera
            previous = pose
    return cameras


def test_a_chain_gives_each_camera_its_lenses(tmp_path):
    true = REAL_LENSES, SIDEWAYS_LENSES
    (path := tmp_path / "camchain.yaml").write_text(yaml.safe_dump(chain_of(*true)))
    chain = read_chain(path)
    assert chain.baseline == pytest.approx(BASELINE)
    pairs = [tuple(map(as_dual_fisheye, targets_pair(rpy_deg=(1, -2, 90)), true))]
    rig = with_kalibr_lenses(with_mounting(Rig(BASELINE), pairs), chain, pairs)
    assert lens_error_deg(rig.top.lenses, true[0]) < 0.01
    assert lens_error_deg(rig.bottom.lenses, true[1]) < 0.01
    with pytest.raises(InputError, match="--kalibr"):
        Rig.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"camera_model": "fov"}, "cam1: 'camera_model'"),
        ({"intrinsics": [1, 2, 3]}, "needs 4 intrinsics"),
        ({"distortion_model": "radtan"}, "less than 180°"),
        ({"T_cn_cnm1": None}, "needs a T_cn_cnm1"),
        ({"T_cn_cnm1": np.eye(4).tolist()}, "back to back"),
        (None, "cam0 to cam3"),
    ],
)
def test_bad_chains_name_the_cause(tmp_path, change, cause):
    cameras = chain_of(REAL_LENSES, REAL_LENSES)
    cameras = cameras | {"cam1": cameras["cam1"] | change} if change else {"cam0": cameras["cam0"]}
    (path := tmp_path / "camchain.yaml").write_text(yaml.safe_dump(cameras))
    with pytest.raises(InputError, match=cause):
        read_chain(path)
