import numpy as np
import pytest
from scenery import ALIGNED

from dfi_omnistereo_ros import DepthEstimator
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.messages.conversion import Messages
from dfi_omnistereo_ros.messages.decoding import depth_of, points_of, stamp_of
from dfi_omnistereo_ros.ros import transport
from dfi_omnistereo_ros.settings import Settings


@pytest.fixture(scope="module")
def frame(targets):
    return DepthEstimator(ALIGNED)(*targets[:2])


def test_outputs_read_back(frame):
    messages = Messages(make_message, 1_700_000_000_123_456_789, "camera")
    settings = Settings(cloud_organized=True)
    cloud, scan = (messages.output(name, frame, settings) for name in ("points", "scan"))
    assert stamp_of(cloud) == 1_700_000_000_123_456_789
    assert (cloud.height, cloud.width, cloud.is_dense) == (160, 480, False)
    assert len(cloud.data) == cloud.height * cloud.row_step == cloud.height * cloud.width * cloud.point_step
    np.testing.assert_array_equal(points_of(cloud), frame.points[::2, ::2][np.isfinite(frame.depth[::2, ::2])])
    np.testing.assert_array_equal(depth_of(messages.output("depth", frame, settings)), frame.depth)
    assert scan.angle_max == pytest.approx(scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment)
    assert len(points_of(messages.output("points", frame, Settings(cloud_max_range=0.1, cloud_voxel=0.1)))) == 0


def test_sensor_msgs_py_reads_our_cloud(frame):
    reader = pytest.importorskip("sensor_msgs_py.point_cloud2")
    points = reader.read_points(Messages(transport.make_message, 0, "camera").cloud(frame.cloud()))
    np.testing.assert_array_equal(np.stack([points[axis] for axis in "xyz"], -1), frame.points.reshape(-1, 3))
    np.testing.assert_array_equal(
        points["rgb"].copy().view(np.uint32), frame.colour.reshape(-1, 3) @ (1 << 16, 1 << 8, 1)
    )


def test_cv_bridge_reads_our_images(frame):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    messages = Messages(transport.make_message, 0, "camera")
    for image in (frame.depth, frame.colour):
        np.testing.assert_array_equal(bridge.imgmsg_to_cv2(messages.image(image)), image)
