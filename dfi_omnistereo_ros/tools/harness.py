"""The real node in another process, and a client that plays cameras to it: for the demo, benchmarks and tests."""

import os
import signal
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np
import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ..errors import InputError
from ..messages.conversion import IMAGE, OUTPUTS, Messages
from ..messages.decoding import stamp_of
from ..ros.transport import make_message, message_class, private_environment


def keep_traffic_private() -> None:
    """Call before the first ROS context is made. Child processes inherit it."""
    os.environ.update(private_environment())


def node_command(*ros_arguments: str, **parameters: object) -> list[str]:
    assignments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return [sys.executable, "-m", "dfi_omnistereo_ros", "node", "--ros-args", *ros_arguments, *assignments]


class NodeProcess:
    """Starts `command`, and waits for it to log `until`. Leaving the `with` block presses Ctrl-C."""

    def __init__(self, command: Sequence[str], timeout: float = 180.0, until: str = "ready: model"):
        start = time.monotonic()
        self._log = TemporaryFile("a+")  # noqa: SIM115 (read after the process has ended)
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=self._log, stderr=subprocess.STDOUT)
        while until not in self.log:
            if self.process.poll() is not None or time.monotonic() - start > timeout:
                self.stop()
                raise InputError(f"the node did not start: {self.log.strip()[-500:]}")
            time.sleep(0.02)
        self.start_seconds = time.monotonic() - start

    @property
    def log(self) -> str:
        return os.pread(self._log.fileno(), 1 << 22, 0).decode(errors="replace")

    @property
    def memory_mb(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def stop(self) -> int:
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(10)
        except subprocess.TimeoutExpired:
            for child in psutil.Process(self.process.pid).children(recursive=True):  # those of `ros2 launch`
                child.kill()
            self.process.kill()
            return self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _qos(reliable: bool) -> QoSProfile:
    return QoSProfile(depth=3, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)


def image_message(image: np.ndarray, frame_id: str = "bottom_camera") -> Any:
    return Messages(make_message, 0, frame_id).image(image)


class Client:
    """Two cameras and a listener. `latest[name]` is an output's last message; `arrivals[name]` holds (stamp, time)."""

    def __init__(self, outputs: Sequence[str] = ("points",), namespace: str = "", reliable: bool = True):
        self._context = rclpy.Context()
        rclpy.init(context=self._context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("omnistereo_client", namespace=namespace, context=self._context)
        self._peer = self.node.resolve_topic_name("omnistereo")
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self.latest: dict[str, Any] = {}
        self.arrivals: dict[str, deque[tuple[int, int]]] = defaultdict(lambda: deque(maxlen=100_000))
        self.cameras: list[Any] = []
        self.restart_cameras(reliable=reliable)
        self._outputs = list(outputs)
        for name in outputs:
            self.listen(name, f"omnistereo/{name}", OUTPUTS[name], _qos(reliable))
        self.listen("diagnostics", "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", _qos(True))

    def listen(self, name: str, topic: str, typename: str, qos: QoSProfile) -> None:
        def receive(message: Any) -> None:
            if name == "diagnostics" and [status.name for status in message.status] != [self._peer]:
                return
            self.latest[name] = message
            if hasattr(message, "header"):
                self.arrivals[name].append((stamp_of(message), time.time_ns()))

        self.node.create_subscription(message_class(typename), topic, receive, qos)

    def stop_cameras(self) -> None:
        while self.cameras:
            self.node.destroy_publisher(self.cameras.pop())

    def restart_cameras(self, topic: str = "{}/image_raw", typename: str = IMAGE, reliable: bool = True) -> None:
        self.stop_cameras()
        kind = message_class(typename)
        self.cameras = [
            self.node.create_publisher(kind, topic.format(name), _qos(reliable)) for name in ("top", "bottom")
        ]

    def spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """Returns whether `until` came true."""
        end = time.monotonic() + seconds
        self.executor.spin_once(timeout_sec=0)
        while not until() and (left := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=min(left, 0.02))
        return bool(until())

    def send(self, top: Any, bottom: Any, stamp: int | None = None, skew: int = 0) -> int:
        """A camera given None stays silent."""
        stamp = time.time_ns() if stamp is None else stamp
        for camera, message, moment in zip(self.cameras, (top, bottom), (stamp + skew, stamp), strict=True):
            if message is not None:
                message.header.stamp.sec, message.header.stamp.nanosec = divmod(moment, 10**9)
                camera.publish(message)
        return stamp

    def ask(self, top: Any, bottom: Any, stamp: int | None = None, timeout: float = 60.0) -> float:
        """Send a pair, again if need be, until all outputs answer it. Returns the seconds of the last try."""
        end = time.monotonic() + timeout
        self.spin(timeout, lambda: all(camera.get_subscription_count() for camera in self.cameras))
        self.latest.clear()
        stamp = time.time_ns() if stamp is None else stamp

        def answered() -> bool:
            return all(name in self.latest and stamp_of(self.latest[name]) == stamp for name in self._outputs)

        while (start := time.monotonic()) < end:
            self.send(top, bottom, stamp)
            if self.spin(2.0, answered):
                return time.monotonic() - start
        raise InputError(f"the node gave no output in {timeout:.0f} s: {self.report().get('message')}")

    def play(self, pairs: Sequence[tuple[Any, Any]], rate: float, seconds: float, skew: int = 0) -> int:
        """Loop over `pairs` as free-running cameras would. Returns how many were sent."""
        start = time.monotonic()
        sent = 0
        while time.monotonic() - start < seconds:
            self.send(*pairs[sent % len(pairs)], skew=skew)
            sent += 1
            self.spin(start + sent / rate - time.monotonic())
        return sent

    def report(self) -> dict[str, Any]:
        """The node's next /diagnostics entry."""
        self.spin(0.05)
        self.latest.pop("diagnostics", None)
        if not self.spin(5.0, lambda: "diagnostics" in self.latest):
            return {}
        status = self.latest["diagnostics"].status[0]
        return {
            "level": ord(status.level),
            "message": status.message,
            **{pair.key: pair.value for pair in status.values},
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()
