"""From image messages to output messages: all that the node and `bag` have in common."""

import logging
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..depth.configuration import apply_live_settings, make_estimator
from ..depth.odometry import Odometry
from ..depth.robot import RobotWatch
from ..geometry.panoramas import least_width
from ..geometry.rig import Rig
from ..settings import Settings
from .clocks import ClockOffset
from .conversion import DEFAULT_FRAME, Messages
from .decoding import rgb_of, stamp_of
from .frames import BODY_FROM_OPTICAL, body_frame, is_optical
from .odometry import odometry_message
from .pairing import TOP, Pair, Pairer
from .transforms import tf_message

if TYPE_CHECKING:  # they import PyTorch, which a refused setting should not wait for
    from ..depth.estimator import DepthEstimator
    from ..depth.frame import Frame

Images = tuple[np.ndarray, np.ndarray]  # top, bottom

_SECOND = 10**9
_WAITING_FRAMES = 32
_MAX_DELAY = 1.0  # seconds; at 30 Hz, as many frames as can wait
_DELAY_STEP = 0.01  # a smaller change of the delay is not worth pairing anew for
_LEAST_TOLERANCE = 0.02  # until the frame rate is known

log = logging.getLogger(__name__)


class Processor:
    """Pairs the cameras' messages and computes from the pairs. What the pictures show of the timing steers the pairing.

    `offer` may be called by one thread while `depth` and `inspect` are called by another.
    """

    def __init__(self, settings: Settings, estimator: "DepthEstimator | None" = None):
        self.settings = settings
        self.pairer = Pairer[Any](0, _WAITING_FRAMES)
        self.delay: float | None = None  # as `DepthEstimator.delay`, beyond the settings and `clock_offset`
        self._clocks = ClockOffset()
        self._robot = RobotWatch()
        if estimator:
            self.estimator = estimator

    @cached_property
    def estimator(self) -> "DepthEstimator":
        return make_estimator(self.settings)

    @property
    def clock_offset(self) -> float:
        """Seconds by which the top camera's clock is ahead of the bottom one's; 0 if they are within a second."""
        return self._clocks.offset / _SECOND

    def offer(self, camera: int, message: Any, arrival: int) -> list[Pair]:
        """`arrival` is in nanoseconds. It stands in for a stamp of zero."""
        known_delay = self.settings.top_delay if camera == TOP else self.settings.bottom_delay
        stamp = max((stamp_of(message) or arrival) - round(known_delay * _SECOND), 0)
        offset = self._clocks.offset
        self._clocks.add(camera, stamp, arrival)
        if self._clocks.offset != offset:
            log.warning(f"the cameras' clocks are {self.clock_offset:+.2f} s apart: pairing by the bottom one's")
        self._tune_pairer()
        return self.pairer.add(camera, stamp - self._clocks.offset if camera == TOP else stamp, message)

    def _tune_pairer(self) -> None:
        pairer = self.pairer
        delay = self.delay
        if delay is not None and abs(delay) <= _MAX_DELAY and abs(delay - pairer.delay / _SECOND) > _DELAY_STEP:
            pairer.delay = round(delay * _SECOND)
        # A frame's nearest partner is at most half a period away, unless that partner was lost.
        nearest = max(_LEAST_TOLERANCE, 0.55 * pairer.period / _SECOND)
        corrected = pairer.delay or self._clocks.offset  # our own correction must never leave the frames unpaired
        pairer.tolerance = round((nearest if corrected else min(nearest, self.settings.max_skew)) * _SECOND)

    def depth(self, pair: Pair, images: Images | None = None) -> "Frame":
        """`images` are the pair's, if they have been decoded."""
        frame = self._run(apply_live_settings(self.settings, self.estimator), pair, images)
        self.estimator.warnings += self._robot.look(frame)
        return frame

    def inspect(self, pair: Pair, images: Images | None = None) -> Odometry:
        """Everything but the network: it checks the cameras, and follows the rig and its motion."""
        return self._run(self.estimator.inspect, pair, images)

    def _run[T](self, step: Callable[..., T], pair: Pair, images: Images | None) -> T:
        images = images or images_of(pair, self.estimator.rig)
        try:
            return step(*images, stamp=pair.stamp / _SECOND, skew=pair.skew / _SECOND)
        finally:  # a pair that was refused for its delay still shows it
            self.delay = self.estimator.delay


def images_of(pair: Pair, rig: Rig | None = None) -> Images:
    """With a `rig`, large ones may be decoded at a smaller size that still gives it all the detail it can use."""
    width = least_width(rig) if rig else None
    return rgb_of(pair.top, "the top image", width), rgb_of(pair.bottom, "the bottom image", width)


def frame_id_of(pair: Pair, settings: Settings) -> str:
    return settings.frame_id or pair.bottom.header.frame_id or DEFAULT_FRAME


def outputs_of(
    frame: "Frame",
    pair: Pair,
    names: Collection[str],
    settings: Settings,
    make: Callable[..., Any],
    base_from_camera: np.ndarray | None = None,
) -> Iterator[tuple[str, Any]]:
    """Names and messages; a name that starts with / is an absolute topic. The odometry comes first, as TF needs it."""
    if frame.odometry:
        yield from odometry_outputs(frame.odometry, pair, names, settings, make, base_from_camera)
    frame_id = frame_id_of(pair, settings)
    messages = Messages(make, pair.stamp, frame_id)
    if is_optical(frame_id):
        yield "/tf_static", tf_message(messages, {body_frame(frame_id): BODY_FROM_OPTICAL.T})
    yield from ((name, messages.output(name, frame, settings)) for name in names if name != "odom")


def odometry_outputs(
    odometry: Odometry,
    pair: Pair,
    names: Collection[str],
    settings: Settings,
    make: Callable[..., Any],
    base_from_camera: np.ndarray | None = None,
) -> Iterator[tuple[str, Any]]:
    """`odom` if it is among `names`, and /tf if the settings ask. With a `base_frame`, they wait for its transform."""
    if settings.base_frame:
        if base_from_camera is None:
            return
        odometry = odometry.of_frame(base_from_camera)
    camera = frame_id_of(pair, settings)
    child = settings.base_frame or body_frame(camera)
    messages = Messages(make, pair.stamp, settings.odom_frame)
    if settings.publish_tf and not odometry.lost:  # TF has no covariance to say that a pose is stale
        if settings.base_frame or not is_optical(camera):
            yield "/tf", tf_message(messages, {child: odometry.pose})
        else:  # our body frame has the optical one for its parent already
            yield "/tf", tf_message(messages, {camera: odometry.pose @ BODY_FROM_OPTICAL})
    if "odom" in names:
        yield "odom", odometry_message(messages, odometry, child)
