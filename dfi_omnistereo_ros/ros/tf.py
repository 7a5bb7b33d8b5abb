"""The node's side of TF. It needs only tf2_msgs, and works without that until a transform is due."""

import logging
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from ..errors import InputError
from ..messages.conversion import Messages
from ..messages.frames import body_frame
from ..messages.transforms import TF, TransformTree, tf_message
from ..settings import Settings
from .transport import VIEW_FRAME, make_message, message_class

_QUEUE_DEPTH = 100  # as in tf2_ros

log = logging.getLogger(__name__)


class Transforms:
    def __init__(self, node: Node):
        self._view_frame = f"{node.get_namespace()}/{VIEW_FRAME}".strip("/")
        self._tree = TransformTree()
        self._static: dict[str, Any] = {}  # what we have published, by child frame
        self._available = find_spec("tf2_msgs") is not None
        if self._available:
            latched = DurabilityPolicy.TRANSIENT_LOCAL
            kind = message_class(TF)
            self._publisher = node.create_publisher(kind, "/tf", _QUEUE_DEPTH)
            self._static_publisher = node.create_publisher(kind, "/tf_static", QoSProfile(depth=1, durability=latched))
            node.create_subscription(kind, "/tf_static", self._add, QoSProfile(depth=_QUEUE_DEPTH, durability=latched))

    def make_message(self, typename: str, **fields: Any) -> Any:
        """As `transport.make_message`, but None for a TF message that cannot be made."""
        return make_message(typename, **fields) if self._available or typename != TF else None

    def publish(self, topic: str, message: Any) -> None:
        """On /tf, or on /tf_static if it is news."""
        if message is None:
            log.warning(f"nothing is sent on {topic}, because the ROS package tf2_msgs is not installed")
        elif topic == "/tf":
            self._publisher.publish(message)
        elif any(self._is_new(stamped) for stamped in message.transforms):
            self._static |= {stamped.child_frame_id: stamped for stamped in message.transforms}
            # A late listener gets only the last message, so that one holds them all.
            self._static_publisher.publish(make_message(TF, transforms=list(self._static.values())))

    def publish_camera_frames(self, frame_id: str) -> None:
        """Frames at the camera with z up: the scan's, and one whose name rviz2 can be given before any image."""
        children = {body_frame(frame_id), self._view_frame} - {frame_id}
        if self._available and children:
            poses = dict.fromkeys(children, self._tree.from_body_of(frame_id, frame_id))
            self.publish("/tf_static", tf_message(Messages(make_message, 0, frame_id), poses))

    def odometry_base(self, settings: Settings, frame_id: str) -> tuple[Settings, np.ndarray | None]:
        """The settings with the frame that odometry moves, and the pose of the camera's body axes in that frame."""
        if settings.publish_tf and not settings.base_frame:  # a frame can have only one parent
            settings = replace(settings, base_frame=self._tree.root(frame_id))
        if not settings.base_frame:
            return settings, None
        try:
            return settings, self._tree.from_body_of(settings.base_frame, frame_id)
        except InputError:
            log.warning(f"no odometry: /tf_static does not lead from {settings.base_frame} to {frame_id}; give mount")
            return settings, None

    def _is_new(self, stamped: Any) -> bool:
        known = self._static.get(stamped.child_frame_id)
        return not known or (known.header.frame_id, known.transform) != (stamped.header.frame_id, stamped.transform)

    def _add(self, message: Any) -> None:
        try:
            self._tree.add(message)
        except InputError as error:
            log.warning(f"/tf_static: {error}")
