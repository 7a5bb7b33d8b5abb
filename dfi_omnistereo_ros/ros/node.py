"""The `omnistereo` node."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions

from ..depth.configuration import apply_live_settings, make_estimator
from ..depth.estimator import DepthEstimator
from ..errors import InputError
from ..messages.conversion import OUTPUTS
from ..messages.decoding import stamp_of
from ..messages.pairing import BOTTOM, Pair, Pairer
from ..messages.processor import images_of, offer, outputs_of
from .camera_input import CameraInput
from .hearing import Hearing
from .intake import LARGE_BYTES, Intake
from .parameters import Parameters
from .status import ERROR, Status
from .transport import make_message, message_class
from .worker import Worker

_REPEAT_LOG_SECONDS = 5.0


class OmniStereoNode(Node):
    """The executor only pairs frames, and the worker turns the newest pair into outputs."""

    def __init__(self, estimator: DepthEstimator | None = None, **options: Any):
        """`estimator` is that of the node which this one replaces."""
        super().__init__("omnistereo", **options)
        self.parameters, self.status, self.pairer = Parameters(self), Status(), Pairer[Any](0)
        self.hearing = Hearing()
        self._logged: dict[str, float] = {}
        library_log = logging.getLogger("dfi_omnistereo_ros")
        library_log.handlers, library_log.propagate = [_Relay(self)], False
        self._newest: Callable[[], None] | None = None
        self._turn = self.create_guard_condition(self._hand_over)
        self.worker = Worker(partial(self._drop_frame, "inference"), self._turn.trigger)
        if estimator is None:
            estimator = self.worker.prepare(partial(make_estimator, self.parameters.settings))
            self.worker.prepare(estimator.warm_up)
        self.estimator = estimator
        overridable = QoSOverridingOptions.with_default_policies()
        self._outputs = {  # reliable, which both kinds of listener can hear
            name: self.create_publisher(message_class(typename), f"~/{name}", 2, qos_overriding_options=overridable)
            for name, typename in OUTPUTS.items()
        }
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._intake, self._band = Intake(self.worker.is_busy), ""
        self._inputs = [
            CameraInput(self, f"{name}/image_raw", partial(self._on_image, index), self._intake)
            for index, name in enumerate(("top", "bottom"))
        ]
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time stands still without /clock
        self.create_timer(0.1, self._look_after, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)
        self.worker.start()
        self.get_logger().info(f"ready: model {estimator.model} on {estimator.device}, {estimator.dtype}")

    def survive(self, error: Exception) -> None:
        """For an error of the executor: a damaged message, or no memory to take one."""
        for camera in self._inputs:
            camera.resume()
        self._drop_frame("reading", error)

    def warn(self, text: str) -> None:
        """Logs each kind of message at most every few seconds."""
        kind, now = "".join(letter for letter in text if letter.isalpha()), time.monotonic()
        self._logged = {key: when for key, when in list(self._logged.items()) if now - when < _REPEAT_LOG_SECONDS}
        if kind not in self._logged:
            self._logged[kind] = now
            self.get_logger().warning(text)

    def _look_after(self) -> None:
        self.worker.keep_running()
        for camera in self._inputs:
            camera.follow()
        expecting = all(camera.has_publisher for camera in self._inputs) and not self.worker.is_busy()
        self.hearing.look(time.monotonic(), sum(camera.total for camera in self.status.cameras), expecting)

    def _on_image(self, camera: int, message: Any) -> None:
        unread = self._intake.unread_before(camera, stamp_of(message))
        self.status.cameras[camera].tick(1 + unread)
        self.status.superseded += unread * (camera == BOTTOM)
        for pair in offer(self.pairer, camera, message, self.parameters.settings):
            self.status.pairs.tick()
            self._intake.frame_bytes = max(len(pair.top.data), len(pair.bottom.data))
            self.status.superseded += self._newest is not None
            self._newest = partial(self._serve, pair, time.monotonic())
            self._turn.trigger()
        if len(message.data) >= LARGE_BYTES:
            self.pairer.shed(camera)

    def _hand_over(self) -> None:
        """A guard's turn comes after one more message of each camera: after a pause, those are the newest."""
        job, self._newest = self._newest, None
        if job:
            self.status.superseded += self.worker.offer(job)

    def _drop_frame(self, stage: str, error: Exception) -> None:
        cause = str(error).partition("\n")[0]
        self.status.fault = (
            cause if isinstance(error, InputError) else f"{stage} failed: {type(error).__name__}: {cause}"
        )
        self.status.refused.tick()
        self.warn(f"frame dropped: {self.status.fault}")

    def _serve(self, pair: Pair, arrival: float) -> None:
        self._process(pair, arrival)
        self.status.fault = ""

    def _process(self, pair: Pair, arrival: float) -> None:
        settings = self.parameters.settings
        wanted = [name for name, publisher in self._outputs.items() if publisher.get_subscription_count()]
        self.status.listened_to = bool(wanted)
        if not wanted:
            return self.estimator.inspect(*images_of(pair))
        frame = apply_live_settings(settings, self.estimator)(*images_of(pair))
        for name, message in outputs_of(frame, pair, wanted, settings, make_message):
            self._outputs[name].publish(message)
        self._band = "{:g} {:g}".format(*frame.elevation_deg)
        self.status.outputs.tick()
        self.status.latencies.append(time.monotonic() - arrival)

    def _report(self) -> None:
        aligner, skew = self.estimator.aligner, self.pairer.skew
        silent = [camera.topic for camera in self._inputs if not camera.has_publisher]
        level, text = self.status.verdict(silent, skew, self.parameters.settings.max_skew, self.worker.is_busy())
        if level == ERROR and text != self.status.fault:
            self.warn(text)
        alignment = aligner.alignment
        figures = self.status.figures() | {
            "dropped_unpaired": str(self.pairer.unpaired),
            "skew_ms": "unknown" if skew is None else f"{skew / 1e6:.1f}",
            "alignment_rpy_deg": "{:.3f} {:.3f} {:.3f}".format(*alignment.rotation_deg) if alignment else "unknown",
            "alignment_error_deg": f"{aligner.error_deg:.3f}",
            "realignments": str(aligner.knocks),
            "elevation_deg": self._band,
            "model": self.estimator.model,
        }
        values = [KeyValue(key=key, value=value) for key, value in figures.items()]
        name = self.get_fully_qualified_name()
        report = DiagnosticArray(
            status=[DiagnosticStatus(level=bytes([level]), name=name, message=text, hardware_id=name, values=values)]
        )
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


class _Relay(logging.Handler):
    """The library's warnings go to the ROS log and to /diagnostics."""

    def __init__(self, node: OmniStereoNode):
        super().__init__()
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        self._node.status.notice = record.getMessage(), time.monotonic()
        self._node.warn(record.getMessage())
