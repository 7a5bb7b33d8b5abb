"""A subscription that follows its camera: raw or compressed, reliable or best effort."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ..bags.recordings import read_message
from ..messages.conversion import COMPRESSED, IMAGE
from .transport import message_class


class CameraInput:
    """A reliable reader hears nothing from a best-effort camera, and a best-effort one loses large frames of a
    reliable camera. So `follow` looks at who publishes, and subscribes to match."""

    def __init__(self, node: Node, name: str, callback: Callable[[Any], None], group: CallbackGroup):
        self._node, self._callback, self._group = node, callback, group
        self.topic = node.resolve_topic_name(name)
        remapped = node.resolve_topic_name(f"{name}/compressed")
        untouched = remapped == node.resolve_topic_name(f"{name}/compressed", only_expand=True)
        self._candidates = (self.topic, f"{self.topic}/compressed" if untouched else remapped)
        self._choice: tuple[str, str, bool] | None = None
        self._subscription: Any = None
        self.has_publisher = False
        self._subscribe(self.topic, IMAGE, True)

    def follow(self) -> None:
        self.has_publisher = False
        for topic in self._candidates:
            found = [
                info
                for info in self._node.get_publishers_info_by_topic(topic)
                if info.topic_type in (IMAGE, COMPRESSED)
            ]
            if found:
                self.has_publisher = True
                reliable = all(info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in found)
                return self._subscribe(topic, found[0].topic_type, reliable)

    def resume(self) -> None:
        """rclpy never again waits on a subscription from which it once failed to take a message."""
        self._subscription._executor_event = False

    def _subscribe(self, topic: str, typename: str, reliable: bool) -> None:
        if (topic, typename, reliable) == self._choice:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._choice = (topic, typename, reliable)
        qos = QoSProfile(depth=2, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)

        def receive(data: Any) -> None:
            self._callback(read_message(data, typename, topic))

        self._subscription = self._node.create_subscription(
            message_class(typename),
            topic,
            receive,
            qos,
            callback_group=self._group,
            raw=True,  # short of memory, rclpy's own decoding crashes the process where this raises an error
        )
