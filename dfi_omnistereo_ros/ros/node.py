"""The `omnistereo` node."""

import gc
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ..depth.configuration import make_estimator
from ..errors import InputError
from ..messages.decoding import stamp_of
from ..messages.pairing import BOTTOM, Pair
from ..messages.processor import Processor
from .camera_input import CameraInput
from .intake import LARGE_BYTES, Intake
from .log import WarningLog
from .outputs import Outputs
from .parameters import Parameters
from .status import CAMERAS, ERROR, WINDOW_SECONDS, Status
from .worker import Worker

if TYPE_CHECKING:
    from ..depth.estimator import DepthEstimator
    from ..depth.frame import Frame
    from ..depth.odometry import Odometry


class OmniStereoNode(Node):
    """The executor only pairs frames, and the worker turns the newest pair into outputs."""

    def __init__(self, **options: Any):
        super().__init__("omnistereo", **options)
        self.parameters = Parameters(self)
        self.log = WarningLog(self.get_logger())
        self.status = Status()
        self._processor = Processor(self.parameters.settings)
        self._pairer = self._processor.pairer
        self._newest: Callable[[], None] | None = None  # the job for the newest pair, until the worker has it
        self._elevation_deg = ""
        self._odometry_lost = True
        self._warnings: list[str] = []  # about the last pair
        self._hand_over_guard = self.create_guard_condition(self._hand_over)
        self.worker = Worker(partial(self._drop_frame, "inference"), self._hand_over_guard.trigger)
        self._intake = Intake(self.worker.is_busy)

    def load_estimator(self) -> "DepthEstimator":
        """Run it on the worker's thread."""
        estimator = make_estimator(self.parameters.settings)
        gc.freeze()  # a collection that visited the libraries' objects would hold up a frame
        gc.enable()  # before the warm-up: if that has to compile, it makes much garbage
        estimator.warm_up()
        gc.freeze()
        return estimator

    def start(self, estimator: "DepthEstimator") -> None:
        self._estimator = estimator
        self._processor.estimator = estimator
        self._outputs = Outputs(self)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        on_error = partial(self._drop_frame, "reading")
        self._inputs = [
            CameraInput(self, f"{name}/image_raw", partial(self._on_image, camera), on_error, self._intake)
            for camera, name in enumerate(CAMERAS)
        ]
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time stands still without /clock
        self.create_timer(0.1, self._watch, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)
        self.worker.start()
        matcher = estimator.matcher
        self.get_logger().info(f"ready: model {matcher.model} on {matcher.device}, {matcher.dtype}, {matcher.backend}")

    def recover_from(self, error: Exception) -> None:
        """For an error of the executor, as when there is no memory to take a message."""
        for camera in self._inputs:
            camera.unsubscribe()  # rclpy never again waits on a subscription from which it failed to take one
        self._drop_frame("reading", error)

    def _watch(self) -> None:
        self.worker.keep_running()
        for camera in self._inputs:
            camera.follow()
        publishing = [camera.has_publisher for camera in self._inputs]
        self.status.silence.tick(time.monotonic(), not self._intake.is_paused(), publishing)

    def _on_image(self, camera: int, message: Any, arrival: int) -> None:
        unread = self._intake.unread_before(camera, stamp_of(message) or arrival)
        self.status.count_frame(camera, unread)
        if camera == BOTTOM:
            self.status.superseded += unread
        self._processor.settings = self.parameters.settings
        for pair in self._processor.offer(camera, message, arrival):
            self.status.count_pair()
            self.status.superseded += self._newest is not None
            is_raw = all(hasattr(image, "encoding") for image in (pair.top, pair.bottom))  # video must never wait
            self._intake.frame_bytes = max(len(pair.top.data), len(pair.bottom.data)) if is_raw else 0
            self._newest = partial(self._serve, pair, time.monotonic())
            self._hand_over_guard.trigger()
        if len(message.data) >= LARGE_BYTES:
            self._pairer.shed(camera)

    def _hand_over(self) -> None:
        """A guard's turn comes after one more message of each camera: after a pause, those are the newest."""
        if self._newest:
            self.status.superseded += self.worker.offer(self._newest)
            self._newest = None

    def _drop_frame(self, stage: str, error: Exception) -> None:
        cause = str(error).partition("\n")[0]
        if not isinstance(error, InputError):
            cause = f"{stage} failed: {type(error).__name__}: {cause}"
        self.status.fault = cause
        self.status.refused.tick()
        self.log.warn(f"frame dropped: {cause}")

    def _serve(self, pair: Pair, arrival: float) -> None:
        wanted = self._outputs.wanted()
        self.status.has_listener = bool(wanted) or self.parameters.settings.publish_tf
        result: Frame | Odometry
        odometry: Odometry | None
        if set(wanted) <= {"odom"}:  # which needs no network
            result = odometry = self._processor.inspect(pair)
        else:
            result = self._processor.depth(pair)
            odometry = result.odometry
            self._elevation_deg = "{:g} {:g}".format(*result.elevation_deg)
        self._outputs.publish(result, pair, wanted, self.parameters.settings)
        if self.status.has_listener:
            self.status.outputs.tick()
            self.status.latencies.append(time.monotonic() - arrival)
        self.status.fault = ""
        self._odometry_lost = not odometry or odometry.lost
        self._warnings = list(self._estimator.warnings)
        if self._odometry_lost and ("odom" in wanted or self.parameters.settings.publish_tf):
            self._warnings.append("odometry is lost")
        for warning in self._estimator.warnings:
            self.log.warn(warning)

    def _report(self) -> None:
        unpublished = [camera.topic for camera in self._inputs if not camera.has_publisher]
        warnings = list(dict.fromkeys([*self._warnings, *self.log.notices(WINDOW_SECONDS)]))
        level, text = self.status.summary(unpublished, self._pairer.skew, self._pairer.tolerance, warnings)
        if level == ERROR and text != self.status.fault:
            self.log.warn(text)
        name = self.get_fully_qualified_name()
        values = [KeyValue(key=key, value=value) for key, value in self._figures().items()]
        status = DiagnosticStatus(level=bytes([level]), name=name, message=text, hardware_id=name, values=values)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _figures(self) -> dict[str, str]:
        aligner = self._estimator.aligner
        alignment = aligner.alignment
        skew = self._pairer.skew
        delay = self._processor.delay
        return self.status.figures() | {
            "dropped_unpaired": str(self._pairer.unpaired),
            "skew_ms": "unknown" if skew is None else f"{skew / 1e6:.1f}",
            "delay_ms": "unknown" if delay is None else f"{delay * 1e3:.1f}",
            "clock_offset_s": f"{self._processor.clock_offset:.3f}",
            "odometry": "lost" if self._odometry_lost else "tracking",
            "alignment_rpy_deg": "{:.3f} {:.3f} {:.3f}".format(*alignment.rotation_deg) if alignment else "unknown",
            "alignment_error_deg": f"{aligner.error_deg:.3f}",
            "realignments": str(aligner.knocks),
            "elevation_deg": self._elevation_deg,
            "model": self._estimator.model,
            "backend": self._estimator.matcher.backend,
        }
