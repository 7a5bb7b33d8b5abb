"""A subscription that follows its camera: raw, compressed or video, reliable or best effort."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from rclpy.callback_groups import CallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ..bags.recordings import read_message
from ..messages.conversion import COMPRESSED, IMAGE
from ..messages.streams import StreamDecoder
from .transport import message_class

# Only the newest raw frame matters, but a packet of video builds on all those before it.
_QUEUE_DEPTHS = {IMAGE: 2, COMPRESSED: 16}


class _Source(NamedTuple):
    topic: str
    typename: str
    reliability: ReliabilityPolicy


class CameraInput:
    """A reliable reader gets nothing from a best-effort camera, and a best-effort one loses large frames of a
    reliable camera. So `follow` looks at who publishes, and subscribes to match."""

    def __init__(
        self,
        node: Node,
        name: str,
        on_image: Callable[[Any, int], None],
        on_error: Callable[[Exception], None],
        group: CallbackGroup,
    ):
        """`on_image` gets each image and its time of arrival, in nanoseconds of the node's clock."""
        self.topic = node.resolve_topic_name(name)
        self.has_publisher = False
        self._node = node
        self._on_image = on_image
        self._on_error = on_error
        self._group = group
        compressed = node.resolve_topic_name(f"{name}/compressed")
        is_remapped = compressed != node.resolve_topic_name(f"{name}/compressed", only_expand=True)
        self._topics = (self.topic, compressed if is_remapped else f"{self.topic}/compressed")
        self._source = _Source(self.topic, IMAGE, ReliabilityPolicy.RELIABLE)
        self._subscription: Any = None
        self._decoder = StreamDecoder()
        self.follow()

    def follow(self) -> None:
        source = self._find_source()
        self.has_publisher = source is not None
        if source and source != self._source:
            self.unsubscribe()
            self._source = source
        if self._subscription is None:
            self._subscription = self._node.create_subscription(
                message_class(self._source.typename),
                self._source.topic,
                cast(Any, self._receive),  # rclpy's annotation omits callbacks that take the message info
                QoSProfile(depth=_QUEUE_DEPTHS[self._source.typename], reliability=self._source.reliability),
                callback_group=self._group,
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),  # `follow` mends a mismatch
                raw=True,  # short of memory, rclpy's own decoding crashes the process where ours raises an error
            )

    def unsubscribe(self) -> None:
        """Until the next `follow`."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _find_source(self) -> _Source | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            cameras = [publisher for publisher in publishers if publisher.topic_type in (IMAGE, COMPRESSED)]
            if cameras:
                reliable = all(camera.qos_profile.reliability == ReliabilityPolicy.RELIABLE for camera in cameras)
                reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
                return _Source(topic, cameras[0].topic_type, reliability)
        return None

    def _receive(self, data: bytes, info: Any) -> None:
        received = info["received_timestamp"]  # which not every middleware fills in
        waited = time.time_ns() - received if received else 0
        arrival = max(self._node.get_clock().now().nanoseconds - waited, 0)
        try:
            for image in self._decoder(read_message(data, self._source.typename, self._source.topic)):
                self._on_image(image, arrival)
        except Exception as error:  # a bad message costs only itself
            self._on_error(error)
