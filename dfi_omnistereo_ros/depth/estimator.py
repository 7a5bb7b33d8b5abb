"""`DepthEstimator`: images → alignment → network → range → filters."""

from typing import NamedTuple

import numpy as np

from ..backends.selection import open_matcher
from ..calibration.health import CameraWatch, check_images, check_same_size
from ..files import PathLike
from ..geometry.rectification import Pyramid, Views, views_of
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE
from ..settings import Filters, ScanSettings, check_limits
from .feed import Feed
from .frame import Frame
from .mask import read_mask
from .matching import match
from .odometry import Odometry
from .pipeline import Pipeline
from .resampling import resampler_for

_MEMORY_SECONDS = 3.0


class _Moment(NamedTuple):
    """When, where and how a frame was made."""

    time: float
    stretch: int
    pose: np.ndarray
    filters: Filters

    def motion_since(self, last: "_Moment | None") -> np.ndarray | None:
        """None if the last frame says nothing about this one."""
        if last is None or (last.stretch, last.filters) != (self.stretch, self.filters):
            return None
        return np.linalg.inv(last.pose) @ self.pose if self.time - last.time < _MEMORY_SECONDS else None


class DepthEstimator:
    """Depth from one rig. It follows the rig and its motion from pair to pair, so use one per rig and thread.

    `model` is `lite`, `small`, `helvipad`, a checkpoint's path, or `auto`, which is `lite`.
    `iterations`, `resolution`, `filters` and `scan_settings` can be assigned between frames.
    """

    def __init__(
        self,
        rig: Rig,
        model: PathLike = "lite",
        iterations: int | None = None,
        device: str = "auto",
        precision: str = "auto",
        *,
        resolution: float = 1.0,
        filters: Filters | None = None,
        compile: bool = False,
        backend: str = "auto",
    ):
        check_limits("iterations", iterations or 0)
        check_limits("resolution", resolution)
        self.rig = rig
        mask = read_mask(rig)
        self.matcher = open_matcher(model, str(device), precision, backend, compile)
        self.model = self.matcher.model
        self.device = self.matcher.device
        self.dtype = self.matcher.dtype
        self.conventions = self.matcher.conventions
        self.iterations = iterations or self.conventions.iterations
        self.resolution = resolution
        self.filters = filters or Filters()
        self.scan_settings = ScanSettings()
        self.warnings: list[str] = []  # about the cameras, from the last pair
        self._cameras = CameraWatch(rig, mask)
        self._feed = Feed(rig, self.conventions, mask=mask)
        self.aligner = self._feed.aligner
        self._pipeline = Pipeline(resampler_for(self.device), self.matcher, rig, mask)
        self._last_frame: _Moment | None = None

    def __call__(self, top: np.ndarray, bottom: np.ndarray, stamp: float | None = None, skew: float = 0.0) -> Frame:
        """H × W × 3 uint8 RGB. Raises InputError for unusable images, and RigError while the rig is at fault.

        `stamp` is the bottom image's time in seconds, and `skew` is the top one's less that. Without stamps, pairs
        count as 0.1 s apart, which affects only the velocity and the delay.
        """
        views = self._views(top, bottom)
        rectifier = self._feed(views, self.resolution, stamp, skew)
        last = self._last_frame
        self._last_frame = None  # if this frame fails half-way, the pipeline's memory is of no known frame
        present = _Moment(self._feed.time, self._feed.odometer.stretch, self.odometry.pose, self.filters)
        frame = self._pipeline(rectifier, views, self.iterations, self.filters, present.motion_since(last))
        self._last_frame = present
        frame.scan_settings = self.scan_settings
        frame.odometry = self.odometry
        return frame

    def inspect(self, top: np.ndarray, bottom: np.ndarray, stamp: float | None = None, skew: float = 0.0) -> Odometry:
        """Check the cameras, and follow the rig and its motion, without computing depth."""
        self._feed.follow(self._views(top, bottom), stamp, skew)
        return self.odometry

    @property
    def odometry(self) -> Odometry:
        """Of the last pair."""
        return self._feed.odometry

    @property
    def delay(self) -> float | None:
        """Seconds by which the top camera's stamps lag its exposures more than the bottom one's, once known."""
        return self.aligner.delay

    def rectify(self, top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Check and align a pair. Returns it as the network would see it, and each row's elevation, H × 1."""
        views = self._views(top, bottom)
        rectifier = self._feed(views, self.resolution)
        return *rectifier(views), rectifier.grid.elevations

    def match(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        """The network alone: dense H × W disparity in pixels, at any size, with no alignment, crop or filter."""
        return self.match_with_confidence(top, bottom)[0]

    def match_with_confidence(self, top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_images(top, bottom)
        check_same_size(top, bottom)
        return match(self.matcher, top, bottom, self.iterations)

    def warm_up(self, width: int = 1920) -> None:
        """Pay the first frame's allocations, tuning and compilation now, for images of this width."""
        if self.rig.top.lenses or self.rig.bottom.lenses:
            return  # their image size is unknown until a frame comes
        low, high = self.rig.elevation_deg or FULL_SPHERE
        shape = (round(width * (high - low) / 360), width)
        blank = Pyramid(np.zeros((*shape, 3), np.uint8))
        rectifier = self._feed.rectifier(shape, self.resolution)
        self._last_frame = None
        self._pipeline(rectifier, (blank, blank), self.iterations, self.filters).cloud(stride=2)

    def _views(self, top: np.ndarray, bottom: np.ndarray) -> Views:
        check_images(top, bottom)
        views = views_of(self.rig, top, bottom)
        self.warnings = self._cameras.check(views)
        return views
