"""Odometry as a nav_msgs message."""

from typing import Any

import numpy as np

from ..depth.odometry import Odometry
from .conversion import ODOMETRY, Messages
from .transforms import pose_message


def odometry_message(messages: Messages, odometry: Odometry, child_frame: str) -> Any:
    """`messages` carries the fixed frame, and `odometry` is that of `child_frame`."""
    make = messages.make

    def vector(values: np.ndarray) -> Any:
        return make("geometry_msgs/msg/Vector3", **dict(zip("xyz", values.tolist(), strict=True)))

    pose = pose_message(messages, odometry.pose).pose
    twist = make("geometry_msgs/msg/Twist", linear=vector(odometry.velocity[:3]), angular=vector(odometry.velocity[3:]))
    pose_covariance, twist_covariance = odometry.message_covariances()
    return make(
        ODOMETRY,
        header=messages.header,
        child_frame_id=child_frame,
        pose=make("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=pose_covariance.ravel()),
        twist=make("geometry_msgs/msg/TwistWithCovariance", twist=twist, covariance=twist_covariance.ravel()),
    )
