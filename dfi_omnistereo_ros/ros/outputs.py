"""The node's publishers."""

from typing import TYPE_CHECKING

from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions

from ..depth.odometry import Odometry
from ..messages.conversion import OUTPUTS
from ..messages.pairing import Pair
from ..messages.processor import frame_id_of, odometry_outputs, outputs_of
from ..settings import Settings
from .tf import Transforms
from .transport import message_class

if TYPE_CHECKING:
    from ..depth.frame import Frame

_QUEUE_DEPTH = 2


class Outputs:
    """Reliable, which suits both kinds of listener."""

    def __init__(self, node: Node):
        overrides = QoSOverridingOptions.with_default_policies()
        self._publishers = {
            name: node.create_publisher(
                message_class(kind), f"~/{name}", _QUEUE_DEPTH, qos_overriding_options=overrides
            )
            for name, kind in OUTPUTS.items()
        }
        self._transforms = Transforms(node)

    def wanted(self) -> list[str]:
        """The outputs that have a listener. The scan comes first: it is small, and a robot brakes by it."""
        names = [name for name, publisher in self._publishers.items() if publisher.get_subscription_count()]
        return sorted(names, key=lambda name: name != "scan")

    def publish(self, result: "Frame | Odometry", pair: Pair, names: list[str], settings: Settings) -> None:
        frame_id = frame_id_of(pair, settings)
        self._transforms.publish_camera_frames(frame_id)
        base_from_camera = None
        if "odom" in names or settings.publish_tf:
            settings, base_from_camera = self._transforms.odometry_base(settings, frame_id)
        arguments = (pair, names, settings, self._transforms.make_message, base_from_camera)
        messages = (
            odometry_outputs(result, *arguments) if isinstance(result, Odometry) else outputs_of(result, *arguments)
        )
        for name, message in messages:
            if name.startswith("/"):
                self._transforms.publish(name, message)
            else:
                self._publishers[name].publish(message)
