import numpy as np
import pytest
from scenery import ALIGNED

from dfi_omnistereo_ros import DepthEstimator
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.messages.decoding import points_of
from dfi_omnistereo_ros.messages.frames import body_frame
from dfi_omnistereo_ros.messages.pairing import Pair
from dfi_omnistereo_ros.messages.processor import outputs_of
from dfi_omnistereo_ros.messages.transforms import TransformTree
from dfi_omnistereo_ros.settings import Settings


@pytest.mark.parametrize(
    ("given", "body"),
    [
        ("camera_link", "camera_link"),
        ("bottom_optical_frame", "bottom_omnistereo"),
        ("robot/camera_link_optical", "robot/camera_link_omnistereo"),
        ("optical", "omnistereo"),
    ],
)
def test_names(given, body):
    assert body_frame(given) == body


def test_tf_puts_the_outputs_of_an_optical_frame_in_the_same_place(targets):
    frame = DepthEstimator(ALIGNED)(*targets[:2])

    def outputs(frame_id):
        settings = Settings(frame_id=frame_id, publish_tf=True)
        return dict(outputs_of(frame, Pair(None, None, 10**9, 0), ["points", "scan"], settings, make_message))

    plain = outputs("camera")
    optical = outputs("camera_optical")
    assert "/tf_static" not in plain
    assert optical["points"].header.frame_id == "camera_optical"
    forward, left, up = points_of(plain["points"]).T
    np.testing.assert_array_equal(points_of(optical["points"]).T, [-left, -up, forward])
    np.testing.assert_array_equal(optical["scan"].ranges, plain["scan"].ranges)
    tree = TransformTree()
    tree.add(optical["/tf_static"])
    tree.add(optical["/tf"])
    np.testing.assert_allclose(tree.between("odom", optical["scan"].header.frame_id), np.eye(4), atol=1e-9)
    np.testing.assert_allclose(tree.from_body_of("odom", "camera_optical"), np.eye(4), atol=1e-9)
    np.testing.assert_allclose(tree.between("odom", "camera_optical")[:3, 2], (1, 0, 0), atol=1e-9)
