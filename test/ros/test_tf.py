"""Odometry and frames."""

from importlib.util import find_spec

import numpy as np
import pytest
from live_node import MS, cloud_of, start
from rclpy.qos import DurabilityPolicy, QoSProfile
from scenery import BASELINE, shoot, targets_scene
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros.messages.conversion import Messages
from dfi_omnistereo_ros.messages.decoding import stamp_of
from dfi_omnistereo_ros.messages.frames import BODY_FROM_OPTICAL
from dfi_omnistereo_ros.messages.transforms import TF, TransformTree, pose_matrix, tf_message
from dfi_omnistereo_ros.ros.transport import make_message, message_class
from dfi_omnistereo_ros.tools.harness import Client, image_message

needs_tf = pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs comes only with a ROS distribution")
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STEP = 0.1
OPTICAL = "camera_optical_frame"


@pytest.fixture(scope="module")
def steps():
    """Three pairs, as the camera moves along its x axis."""
    scene = targets_scene()
    return [[shoot(scene, position=(index * STEP, 0, z))[0] for z in (BASELINE, 0)] for index in range(3)]


def drive(client, steps, frame_id="bottom_camera", start_ms=10_000):
    for index, (top, bottom) in enumerate(steps):
        client.ask(image_message(top), image_message(bottom, frame_id), stamp=(start_ms + 100 * index) * MS)


def follow_tf(client):
    tree = TransformTree()
    client.node.create_subscription(message_class(TF), "/tf", tree.add, 10)
    client.node.create_subscription(message_class(TF), "/tf_static", tree.add, LATCHED)
    return tree


def test_odometry_alone_follows_the_camera_without_the_network(steps):
    with start(namespace="moving"), Client(("odom",), "moving") as client:
        drive(client, steps)
        odometry = client.latest["odom"]
        report = client.report()
    position = odometry.pose.pose.position
    np.testing.assert_allclose([position.x, position.y, position.z], [2 * STEP, 0, 0], atol=0.01)
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "bottom_camera")
    assert 0 < odometry.pose.covariance[0] < 0.01
    assert report["odometry"] == "tracking" and report["elevation_deg"] == ""


def test_an_optical_frame_gets_optical_axes_and_the_scan_a_frame_of_its_own(node, steps):
    with Client(("points", "scan"), "rig") as client:
        drive(client, steps[:1], OPTICAL)
        optical = cloud_of(client)
        assert client.latest["points"].header.frame_id == OPTICAL
        assert client.latest["scan"].header.frame_id == "camera_omnistereo"
        drive(client, steps[:1], start_ms=10_100)  # another stamp, or a late answer to the first pair would pass for it
        body = cloud_of(client)
    for name, values in {"x": -body["y"], "y": -body["z"], "z": body["x"]}.items():
        np.testing.assert_allclose(np.quantile(optical[name], [0.1, 0.9]), np.quantile(values, [0.1, 0.9]), atol=0.1)


@needs_tf
def test_tf_leads_from_odom_through_the_base_to_the_scan(steps):
    base_from_body = pose_matrix((0.3, 0, 0.8), Rotation.from_euler("z", 90, degrees=True))
    mount = tf_message(Messages(make_message, 0, "base_link"), {OPTICAL: base_from_body @ BODY_FROM_OPTICAL})
    with Client(("scan", "odom"), "joined") as client:
        client.node.create_publisher(message_class(TF), "/tf_static", LATCHED).publish(mount)
        tree = follow_tf(client)
        client.listen("tf", "/tf", TF, QoSProfile(depth=10))
        with start(namespace="joined", publish_tf=True):
            client.report()  # time for the node to read the mount
            drive(client, steps, OPTICAL)
            last = stamp_of(client.latest["scan"])
            assert client.spin(20, lambda: "tf" in client.latest)
            assert client.spin(20, lambda: stamp_of(client.latest["tf"].transforms[0]) == last)
            client.spin(0.5)
    assert client.latest["odom"].child_frame_id == "base_link"
    np.testing.assert_allclose(tree.between("odom", "base_link")[:3, 3], [0, 2 * STEP, 0], atol=0.01)
    for frame in (client.latest["scan"].header.frame_id, "joined/omnistereo_view"):
        np.testing.assert_allclose(tree.between("base_link", frame), base_from_body, atol=1e-9)


def test_odometry_that_cannot_be_published_is_a_warning_that_names_the_cause(steps):
    with start(namespace="loose", base_frame="chassis") as node, Client(("scan",), "loose") as client:
        client.listen("odom", "omnistereo/odom", "nav_msgs/msg/Odometry", QoSProfile(depth=1))
        for _ in range(10):
            drive(client, steps[:1])
            if "chassis" in (report := client.report())["message"]:
                break
        assert report["level"] == 1 and "does not lead from chassis to bottom_camera" in report["message"]
        assert "odom" not in client.latest and "chassis" in node.log
