import subprocess
import sys

import cv2
import numpy as np
import pytest
from scenery import ALIGNED, BASELINE, assert_targets_found, boxes, mottled, range_error, shoot, targets_pair
from scipy.spatial import cKDTree
from threadpoolctl import threadpool_info, threadpool_limits

from dfi_omnistereo_ros import Camera, DepthEstimator, Filters, InputError, Rig
from dfi_omnistereo_ros.depth.cloud import one_per_voxel, positions_of, shuffled
from dfi_omnistereo_ros.depth.feed import Feed
from dfi_omnistereo_ros.depth.pipeline import Pipeline
from dfi_omnistereo_ros.depth.resampling import OpenCvResampler, TorchResampler
from dfi_omnistereo_ros.geometry.rectification import Pyramid
from dfi_omnistereo_ros.geometry.sphere import disparity_from_range
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.mapping import level
from dfi_omnistereo_ros.model.config import Conventions
from dfi_omnistereo_ros.settings import Settings
from dfi_omnistereo_ros.simulation import building, walk


@pytest.mark.parametrize(("model", "precision"), [("lite", "auto"), ("lite", "fp32"), ("lite", "fp16")])
def test_a_frame_is_metric_and_consistent(targets, model, precision):
    frame = DepthEstimator(Rig(BASELINE), model, precision=precision)(*targets[:2])
    assert frame.elevation_deg == (-60, 60) and frame.points.shape == (320, 960, 3)
    assert all(x.dtype == np.float32 for x in (frame.depth, frame.disparity, frame.confidence, frame.points))
    assert frame.confidence.min() >= 0 and frame.confidence.max() <= 1
    assert range_error(frame, targets[2]) < 0.015
    np.testing.assert_allclose(np.linalg.norm(frame.points, axis=2), frame.depth, rtol=1e-5)
    np.testing.assert_allclose(
        np.degrees(disparity_from_range(frame.depth, frame.grid.elevations, BASELINE)), frame.disparity, rtol=1e-4
    )
    assert_targets_found(frame.cloud())


@pytest.mark.parametrize(("width", "resolution"), [(500, 1), (1333, 1), (5760, 1), (2000, 0.5)])
def test_any_input_size(targets, width, resolution):
    pair = (
        cv2.resize(image, (width, width // 2), interpolation=cv2.INTER_AREA if width < 960 else cv2.INTER_CUBIC)
        for image in targets[:2]
    )
    frame = DepthEstimator(Rig(BASELINE), resolution=resolution)(*pair)
    assert frame.depth.shape[1] == min(width, 1920) * resolution
    assert range_error(frame, targets[2]) < 0.03


def test_lite_matches_fewer_columns_than_it_gives_and_keeps_its_range():
    top, bottom, truth = targets_pair(1920)
    estimator = DepthEstimator(Rig(BASELINE))
    frame = estimator(top, bottom)
    assert estimator.rectify(top, bottom)[0].shape == (672, 1152, 3)
    assert frame.depth.shape == (640, 1920)
    assert range_error(frame, truth) < 0.01
    assert_targets_found(frame.cloud())


def test_numpy_keeps_to_one_thread_while_it_follows_the_rig_and_no_longer(targets):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    class Watched(Pyramid):
        def __getitem__(self, level):
            during.append(threads())
            return super().__getitem__(level)

    during = []
    with threadpool_limits(2, "blas"):
        before = threads()
        Feed(ALIGNED, Conventions(2)).follow((Watched(targets[0]), Watched(targets[1])))
        assert threads() == before
    assert 2 in before and during and all(2 not in counts for counts in during)


@pytest.mark.parametrize(
    ("width", "resolution", "crooked"), [(960, 1, False), (1920, 0.5, False), (1100, 0.4, True), (1400, 1, True)]
)
def test_the_gpus_resampling_agrees_with_opencvs(targets, width, resolution, crooked):
    rig = Rig(BASELINE, None, (0.1, 0, 0), (0.02, 0.01, 1), *[Camera(upside_down=True)] * 2) if crooked else ALIGNED
    pair = [cv2.resize(image[::-1, ::-1] if crooked else image, (width, width // 2)) for image in targets[:2]]
    estimator = DepthEstimator(rig, device="cpu", precision="fp32", resolution=resolution)
    views = Pyramid(pair[0]), Pyramid(pair[1])
    rectifier = Feed(rig, estimator.conventions, lenient=True)(views, resolution)
    expected, frame = (
        Pipeline(resampler, estimator.matcher, rig, None)(rectifier, views, 2, Filters())
        for resampler in (OpenCvResampler(), TorchResampler(estimator.device))
    )
    assert np.nanmedian(np.abs(frame.depth / expected.depth - 1)) < 0.003 and np.isfinite(frame.depth).mean() > 0.7
    assert np.abs(frame.colour.astype(int) - expected.colour).mean() < 0.6


def test_a_band(targets):
    frame = DepthEstimator(Rig(BASELINE, (-42, 54)))(*(image[96:352] for image in targets[:2]))
    assert frame.elevation_deg == (-42, 54) and range_error(frame, targets[2]) < 0.015


@pytest.mark.parametrize("size", [(1, 1), (37, 13), (101, 203)])
def test_match_takes_any_size(size):
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    disparity = DepthEstimator(ALIGNED).match(image, image)
    assert disparity.shape == size and np.isfinite(disparity).all()


def test_match_does_not_join_the_sides_of_a_partial_panorama(targets):
    estimator = DepthEstimator(ALIGNED)
    part = [view[160:320, :864].copy() for view in targets[:2]]
    for view in part:
        view[:, -32:] = 255
    before = estimator.match(*part)
    for view in part:
        view[:, -32:] = 0
    np.testing.assert_allclose(estimator.match(*part)[:, :32], before[:, :32], atol=0.01)


def test_more_iterations_than_trained_do_no_harm(targets):
    usual, many = (range_error(DepthEstimator(ALIGNED, iterations=n)(*targets[:2]), targets[2]) for n in (None, 10))
    assert many < 1.3 * usual


def test_the_seam_leaves_no_mark(targets):
    estimator = DepthEstimator(ALIGNED)
    at_seam = estimator(*targets[:2]).disparity
    in_middle = np.roll(estimator(*(np.roll(image, 480, 1) for image in targets[:2])).disparity, 480, 1)
    assert np.nanmean(np.abs(at_seam - in_middle)[:, [0, 1, -2, -1]]) < 0.03  # degrees: under a tenth of a pixel


def test_a_post_before_a_wall_leaves_no_flying_pixels():
    scene = boxes(((0, 0, 0), (10, 10, 10), mottled(tile=5)), ((1.05, 0, 0), (0.1, 0.1, 10), mottled((0.2, 0.5, 1))))
    frame = DepthEstimator(ALIGNED)(shoot(scene, 1920, (0, 0, BASELINE))[0], shoot(scene, 1920)[0])
    points = np.abs(frame.points[np.isfinite(frame.depth)])
    assert ((points[:, :2].max(1) > 1.2) & (points.max(1) < 4.2)).mean() < 0.001
    assert (np.abs(frame.points[100:540, 950:970, 0] - 1) < 0.05).mean() > 0.8


def test_what_is_too_near_to_match_is_mostly_unknown():
    scene = boxes(
        ((0, 0, 0.75), (8, 7, 3.5), mottled(tile=4)), ((0.16, 0, 0), (0.02, 0.16, 0.14), mottled((1, 0.6, 0), 0.3))
    )
    bottom, truth = shoot(scene)
    frame = DepthEstimator(ALIGNED)(shoot(scene, position=(0, 0, BASELINE))[0], bottom)
    assert np.isfinite(frame.depth[truth[80:400] < 0.3]).mean() < 0.05


@pytest.mark.parametrize("style", ["white on black", "transparent", "ones"])
def test_the_mask_and_the_range_limits_reach_every_output(targets, tmp_path, style):
    keep = np.ones((100, 200), np.uint8)
    keep[50:, 20:60] = 0
    mask = {"white on black": keep * 255, "transparent": np.dstack([0 * keep] * 3 + [255 - 255 * keep]), "ones": keep}[
        style
    ]
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    rig = Rig(BASELINE, mask=str(tmp_path / "mask.png"))
    frame = DepthEstimator(rig, filters=Filters(min_range=1.6, max_range=3))(*targets[:2])
    hidden = np.s_[160:, 96:288]
    assert all(np.isnan(x[hidden]).all() for x in (frame.depth, frame.disparity, frame.points, frame.cloud()["x"]))
    assert not frame.confidence[hidden].any() and np.isfinite(frame.depth[160:, 300:]).any()
    assert np.nanmin(frame.depth) >= 1.6 and np.nanmax(frame.depth) <= 3
    np.testing.assert_array_equal(np.isnan(frame.depth), np.isnan(frame.disparity))


def test_cloud_forms(targets):
    frame = DepthEstimator(ALIGNED)(*targets[:2])
    np.testing.assert_array_equal(frame.cloud(stride=3)["z"], frame.points[::3, ::3, 2])
    np.testing.assert_array_equal(np.isfinite(frame.cloud(max_range=2)["x"]), frame.depth <= 2)
    points = frame.points[np.isfinite(frame.depth)]
    mixed = [shuffled(frame.cloud(), seed) for seed in (1, 2)]
    np.testing.assert_array_equal(np.sort(mixed[0]["x"]), np.sort(points[:, 0]))
    assert (mixed[0] != mixed[1]).mean() > 0.99
    thin = one_per_voxel(mixed[0], 0.25)
    cubes = np.floor(positions_of(thin) / 0.25)
    assert len(thin) == len(np.unique(cubes, axis=0)) == len(np.unique(np.floor(points / 0.25), axis=0))


@pytest.mark.parametrize("camera_height", [0.0, walk.CAMERA_HEIGHT])
def test_the_scan_marks_a_box_and_a_pole_and_not_the_floor(camera_height):
    simulation = walk.Walk(misalignment_deg=(1.5, -2, 4))
    bottom, truth = simulation.view(0, top=False)
    frame = DepthEstimator(Rig(BASELINE))(simulation.view(0, top=True)[0], bottom)
    frame.scan_settings = Settings(camera_height=camera_height)
    ranges = frame.scan
    angle = level.ANGLE_MIN + np.arange(level.BEAMS) * level.ANGLE_INCREMENT
    hits = (ranges * [np.cos(angle), np.sin(angle)]).T[np.isfinite(ranges)]
    assert (np.linalg.norm(hits - building.BOX_CENTRE, axis=1) < 0.3).sum() >= 12
    assert (np.linalg.norm(hits - building.POLE_CENTRE, axis=1) < 0.2).sum() >= 1
    solid = frame.grid.rays() * truth[160:800, :, None]
    solid = solid[np.abs(solid[..., 2] - 0.2) < 0.95][::5, :2]  # whatever stands from 5 cm above the floor
    near = hits[np.linalg.norm(hits, axis=1) < 5]
    assert (cKDTree(solid).query(near)[0] > 0.4).mean() < 0.02


def test_the_scan_calls_free_only_what_it_saw(targets, tmp_path):
    mask = np.full((480, 960, 3), 255, np.uint8)
    mask[:, 700:740] = 0  # to the right
    write_image(tmp_path / "mask.png", mask)
    frame = DepthEstimator(Rig(BASELINE, mask=str(tmp_path / "mask.png")))(*targets[:2])
    frame.scan_settings = Settings(scan_max_range=2.5)
    ranges = frame.scan
    behind, right, ahead, left = ranges[[2, 180, 360, 540]]
    assert (
        np.isposinf(behind)
        and np.isnan(right)
        and ahead == pytest.approx(2, abs=0.1)
        and left == pytest.approx(1.5, abs=0.1)
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t, b: (t[:300], b[:300]), "aspect"),
        (lambda t, b: (t / 255, b / 255), "uint8"),
        (lambda t, b: (None, b), "NoneType"),
        (lambda t, b: [np.broadcast_to(np.uint8(0), (8000, 16000, 3))] * 2, "size limit"),
    ],
)
def test_bad_arrays(targets, change, cause):
    with pytest.raises(InputError, match=cause):
        DepthEstimator(ALIGNED)(*change(*targets[:2]))


def test_lite_imports_nothing_that_it_does_not_need():
    code = "import sys, dfi_omnistereo_ros as d; d.DepthEstimator(d.Rig(0.2)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"transformers", "rclpy", "rosbags", "matplotlib", "accelerate"} & set(modules)
