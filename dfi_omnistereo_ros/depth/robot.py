"""Finding the robot in its own view: it is what stays put, close by, while the world moves past."""

import logging
import warnings
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy import ndimage

from ..geometry.sphere import Grid
from .mask import mask_on, read_mask

if TYPE_CHECKING:
    from .frame import Frame  # which imports PyTorch

MIN_VIEWS = 4
_WIDTH = 480
_CHANGE = 8  # grey levels by which a part of the picture differs once the robot has moved
_MIN_CHANGED = 0.15  # share of the picture
_NOISE = 2.0  # grey levels of detail that prove nothing
_MIN_STILLNESS = 0.75  # share of the detail's power that is the same in every view
_MAX_REACH = 1.5  # metres from the mast, horizontally
_ABOVE_FLOOR = 0.1  # metres
_HORIZON_DEG = -10.0  # above this, what stays put without a known range may be the sky
_MIN_AREA = 40  # pixels
_MARGIN = 4  # pixels: the moving world blurs into the outline by two, and the robot vibrates
_WATCHED_VIEWS = 10
_NOTICEABLE = 0.02  # share of the picture

log = logging.getLogger(__name__)


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def _median(images: list[np.ndarray]) -> np.ndarray:
    """NaN where most of the images are."""
    with warnings.catch_warnings(action="ignore"):
        return np.where(np.isnan(images).mean(0) > 0.5, np.nan, np.nanmedian(images, axis=0))


class RobotFinder:
    """Give it frames of a moving robot. Inside, everything has its top row up, and `_WIDTH` columns."""

    def __init__(self) -> None:
        self.grid: Grid | None = None  # of `robot`, in the bottom camera's own frame
        self._up = 1
        self._unmasked = np.ones(0, bool)
        self._last: np.ndarray | None = None
        self._details: list[np.ndarray] = []
        self._ranges: list[np.ndarray] = []  # NaN unless confident
        self._guesses: list[np.ndarray] = []  # whatever their confidence

    @property
    def views(self) -> int:
        return len(self._details)

    def add(self, frame: "Frame") -> None:
        """A frame is passed over unless it was taken from another place than the last."""
        if self.grid is None:
            self.grid = Grid(round(frame.grid.height * _WIDTH / frame.grid.width), _WIDTH, frame.grid.band_deg)
            self._up = frame.rig.bottom.up
            self._unmasked = self._small(mask_on(read_mask(frame.rig), frame.rig, frame.grid).view(np.uint8)) > 0
        stride = max(1, frame.grid.width // 120)
        glimpse = frame.colour[::stride, ::stride, 1].astype(np.int16)
        if self._last is not None and self._last.shape == glimpse.shape:
            change = glimpse - self._last
            if np.mean(np.abs(change - np.median(change)) > _CHANGE) < _MIN_CHANGED:
                return
        self._last = glimpse
        grey = self._small(cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY), cv2.INTER_AREA).astype(np.float32)
        self._details.append(grey - cv2.GaussianBlur(grey, (0, 0), 2))
        self._ranges.append(self._small(frame.maps.depth.cpu().numpy()))
        guess = self._small(frame.maps.unfiltered_depth.cpu().numpy())
        if frame.maps.too_near is not None:
            guess = np.where(self._small(frame.maps.too_near.cpu().numpy()) > 0.5, guess * 0, guess)
        self._guesses.append(guess)

    def _small(self, image: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
        assert self.grid
        return cv2.resize(image, (self.grid.width, self.grid.height), interpolation=interpolation)[:: self._up]

    def robot(self) -> np.ndarray | None:
        """True where the robot shows and the rig's mask does not hide it, on `grid`. None unless it moved."""
        if self.views < MIN_VIEWS:
            return None
        still, moving = self._still_and_moving()
        if moving.sum() < still.sum():  # something moved past a parked robot
            return None
        robot = self._outline(still, moving)
        # A plain deck has no detail of its own. It is what lies under its outline, with nothing moving below.
        has_world_below = np.logical_or.accumulate(cv2.erode(moving.view(np.uint8), _disc(1))[::-1])[::-1]
        robot |= np.logical_or.accumulate(robot & ~has_world_below)
        wrapped = np.pad(robot, ((0, 0), (16, 16)), "wrap").view(np.uint8)
        closed = ndimage.binary_fill_holes(cv2.morphologyEx(wrapped, cv2.MORPH_CLOSE, _disc(4)))
        grown = cv2.dilate(closed.view(np.uint8), _disc(_MARGIN)).view(bool)[:, 16:-16]
        return (grown & self._unmasked)[:: self._up]

    def _still_and_moving(self) -> tuple[np.ndarray, np.ndarray]:
        """A blank pixel is neither."""
        details = np.array(self._details)
        power = cv2.blur(np.square(details).mean(0), (5, 5))
        varying = cv2.blur(details.var(0, ddof=1), (5, 5))
        has_detail = power > _NOISE**2
        return has_detail & (varying < (1 - _MIN_STILLNESS) * power), has_detail & (varying > _MIN_STILLNESS * power)

    def _outline(self, still: np.ndarray, moving: np.ndarray) -> np.ndarray:
        """The still detail that belongs to the robot. Far things stand still too, and so do lines along the way."""
        assert self.grid
        elevation = self.grid.elevations[:: self._up] * self._up
        ranges = _median(self._ranges)
        guesses = _median(self._guesses)
        heights = ranges * np.sin(elevation)
        ground = heights[moving & (elevation < np.radians(2 * _HORIZON_DEG)) & ~np.isnan(ranges)]
        floor = np.percentile(ground, 30) if len(ground) else -np.inf
        is_world = (ranges * np.cos(elevation) > _MAX_REACH) | (heights < floor + _ABOVE_FLOOR)
        is_near = guesses * np.cos(elevation) < _MAX_REACH
        candidates = still & ~is_world & self._unmasked & (is_near | (elevation < np.radians(_HORIZON_DEG)))
        labels, count = ndimage.label(candidates, np.ones((3, 3)))
        areas = np.bincount(labels[candidates], minlength=count + 1)
        near_areas = np.bincount(labels[candidates & is_near], minlength=count + 1)
        is_robot = near_areas >= np.maximum(areas / 2, 1)
        is_robot[labels[-1]] = True  # what reaches in from below may be too near to match
        return candidates & (is_robot & (areas >= _MIN_AREA))[labels]


class RobotWatch:
    """Warns if the robot is in view and not masked. It works only on the first few frames of a drive."""

    def __init__(self) -> None:
        self._finder: RobotFinder | None = RobotFinder()
        self._warnings: list[str] = []

    def look(self, frame: "Frame") -> list[str]:
        """The warning, with every frame from the one in which the robot was found."""
        if self._finder:
            self._finder.add(frame)
            if self._finder.views >= _WATCHED_VIEWS:
                self._judge(self._finder.robot())
        return self._warnings

    def _judge(self, robot: np.ndarray | None) -> None:
        self._finder = RobotFinder() if robot is None else None
        if robot is not None and robot.mean() > _NOTICEABLE:
            self._warnings.append(
                f"the robot itself fills {robot.mean():.0%} of the view, and will show as an obstacle:"
                " run calibrate on a short drive to mask it"
            )
            log.warning(self._warnings[0])
