from dataclasses import fields, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from encodings_of import RAW, encoded
from scenery import ALIGNED
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import DepthEstimator, InputError
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.files import read_yaml, validated
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.messages.conversion import Messages
from dfi_omnistereo_ros.messages.decoding import depth_of, points_of, rgb_of, stamp_of
from dfi_omnistereo_ros.messages.transforms import TransformTree, pose_matrix, tf_message
from dfi_omnistereo_ros.ros import transport
from dfi_omnistereo_ros.settings import Settings

IMAGE = cv2.resize(np.random.default_rng(0).integers(30, 220, (3, 5, 3), dtype=np.uint8), (160, 80))


@pytest.fixture(scope="module")
def frame(targets):
    return DepthEstimator(ALIGNED)(*targets[:2])


@pytest.mark.parametrize("encoding", [*RAW, "jpeg", "png"])
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (7, True)])
def test_encodings_agree(encoding, padding, big_endian):
    expected = cv2.cvtColor(IMAGE, cv2.COLOR_RGB2GRAY)[..., None] if "mono" in encoding else IMAGE
    decoded = rgb_of(encoded(make_message, IMAGE, encoding, padding, big_endian))
    assert decoded.shape == IMAGE.shape and np.abs(decoded.astype(int) - expected).mean() < (
        0.01 if encoding.endswith("a8") else 1.6
    )


@pytest.mark.parametrize(
    ("encoding", "change", "cause"),
    [
        ("rgb8", {"data": np.zeros(100, np.uint8)}, "short buffer"),
        ("rgb8", {"step": 5}, "step"),
        ("rgb8", {"encoding": "32FC1"}, "unsupported encoding '32FC1'"),
        ("rgb8", {"width": 0}, "too small"),
        ("rgb8", {"width": 10**6, "height": 10**6}, "size limit"),
        ("jpeg", {"format": "h264"}, "H.264"),
        ("jpeg", {"data": np.zeros(0, np.uint8)}, "not a readable image"),
    ],
)
def test_bad_messages_are_named(encoding, change, cause):
    with pytest.raises(InputError, match=cause):
        rgb_of(replace(encoded(make_message, IMAGE, encoding), **change))


def test_outputs_read_back(frame):
    messages, settings = Messages(make_message, 1_700_000_000_123_456_789, "camera"), Settings(cloud_organized=True)
    cloud, scan = (messages.output(name, frame, settings) for name in ("points", "scan"))
    assert stamp_of(cloud) == 1_700_000_000_123_456_789 and (cloud.height, cloud.width, cloud.is_dense) == (
        160,
        480,
        False,
    )
    assert len(cloud.data) == cloud.height * cloud.row_step == cloud.height * cloud.width * cloud.point_step
    np.testing.assert_array_equal(points_of(cloud), frame.points[::2, ::2][np.isfinite(frame.depth[::2, ::2])])
    np.testing.assert_array_equal(depth_of(messages.output("depth", frame, settings)), frame.depth)
    assert scan.angle_max == pytest.approx(scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment)
    assert len(points_of(messages.output("points", frame, Settings(cloud_max_range=0.1, cloud_voxel=0.1)))) == 0


@pytest.mark.parametrize("seed", range(5))
def test_transforms_chain(seed):
    rng, tree = np.random.default_rng(seed), TransformTree()
    a, b, c = (pose_matrix(rng.normal(size=3), Rotation.from_rotvec(rng.normal(size=3))) for _ in range(3))
    tree.add(tf_message(Messages(make_message, 0, "base"), {"mast": a, "lidar": c}))
    tree.add(tf_message(Messages(make_message, 0, "/mast"), {"camera": b}))
    np.testing.assert_allclose(tree.between("camera", "lidar"), np.linalg.inv(a @ b) @ c, atol=1e-12)
    with pytest.raises(InputError, match="'camera'"):
        tree.between("camera", "elsewhere")


def test_the_config_file_and_the_manual_hold_every_setting():
    root = Path(__file__).parents[2]
    values = read_yaml(root / "config/omnistereo.yaml")["/**"]["ros__parameters"]
    assert validated(Settings, values, "") == Settings() and len(values) == len(fields(Settings))
    assert [name for name in values if f"`{name}`" not in (root / "docs/node.md").read_text()] == []


def test_sensor_msgs_py_reads_our_cloud(frame):
    reader = pytest.importorskip("sensor_msgs_py.point_cloud2")
    points = reader.read_points(Messages(transport.make_message, 0, "camera").cloud(frame.cloud()))
    np.testing.assert_array_equal(np.stack([points[axis] for axis in "xyz"], -1), frame.points.reshape(-1, 3))
    np.testing.assert_array_equal(
        points["rgb"].copy().view(np.uint32), frame.colour.reshape(-1, 3) @ (1 << 16, 1 << 8, 1)
    )


def test_cv_bridge_reads_our_images(frame):
    bridge, messages = pytest.importorskip("cv_bridge").CvBridge(), Messages(transport.make_message, 0, "camera")
    for image in (frame.depth, frame.colour):
        np.testing.assert_array_equal(bridge.imgmsg_to_cv2(messages.image(image)), image)


def test_tf_transformations_agrees_with_our_rotations():
    theirs = pytest.importorskip("tf_transformations")
    for rpy in np.random.default_rng(0).uniform(-80, 80, (20, 3)):
        rotation = Alignment(tuple(rpy)).rotation
        np.testing.assert_allclose(rotation.as_matrix(), theirs.euler_matrix(*np.radians(rpy))[:3, :3], atol=1e-12)
        q = (
            tf_message(Messages(make_message, 0, "a"), {"b": pose_matrix((0, 0, 0), rotation)})
            .transforms[0]
            .transform.rotation
        )
        np.testing.assert_allclose(theirs.euler_from_quaternion((q.x, q.y, q.z, q.w)), np.radians(rpy), atol=1e-9)
