"""Faults of a camera that show in the images, before any matching."""

from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError, RigError
from ..geometry.rectification import Views
from ..geometry.rig import MAX_PIXELS, Rig, check_size
from .circles import is_dual_fisheye

NAMES = ("top", "bottom")
_DARK = 24  # grey level
_FROZEN_AFTER = 2  # repeated frames, while the other camera saw change. One repeat is a hiccup
_BOTH_FROZEN_AFTER = 10
_THUMBNAIL_WIDTH = 128
_DETAIL_WIDTH = 400  # columns, or up to twice as many: coarse enough that a cheaper camera is as sharp as a good one
_POLE_DEG = 60
_LEAST_ROWS = 8
_TILES = (24, 8)  # across and down
_LEAST_SHARPNESS = 0.52  # of the other camera's. Sound pairs are within a few percent of each other
_SHARPEST_SCENE = 0.85  # more fine detail than this is noise, and no standard
_BLANK_RATIO = 0.25
_MOST_HIDDEN = 0.125
_TINY = 1e-3


def check_images(top: np.ndarray, bottom: np.ndarray) -> None:
    for name, image in zip(NAMES, (top, bottom), strict=True):
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            found = f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
            raise InputError(f"the {name} image must be an H × W × 3 uint8 RGB array, not {found}")
    if top.shape[0] * top.shape[1] > MAX_PIXELS:
        check_size(*top.shape[:2])


def check_same_size(top: np.ndarray, bottom: np.ndarray) -> None:
    if top.shape != bottom.shape:
        sizes = (
            f"{name} is {image.shape[1]} × {image.shape[0]}" for name, image in zip(NAMES, (top, bottom), strict=True)
        )
        raise InputError(f"the images have different sizes: {', '.join(sizes)}")


def _check_lit(name: str, grey: np.ndarray) -> None:
    # In the dark a camera turns its gain up, so only an average tells noise from a dim scene.
    if grey.mean() < _DARK and cv2.resize(grey, _TILES, interpolation=cv2.INTER_AREA).std() < 1.5:
        raise RigError(f"the {name} camera is black: it is capped, or has no light")
    if grey.std() < 1:
        raise RigError(f"the {name} camera's image is blank: it has no texture to match")


class _Detail(NamedTuple):
    """How much an image holds to match. Neither exposure nor the way that the camera faces changes it."""

    sharpness: float  # fine detail against coarse
    tiles: np.ndarray  # each tile's coarse detail against that of the richer tiles, sorted

    @classmethod
    def of(cls, grey: np.ndarray) -> "_Detail":
        small = cv2.resize(grey.astype(np.float32), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        fine = cv2.Laplacian(grey, cv2.CV_32F)
        coarse = cv2.Laplacian(small, cv2.CV_32F)
        sharpness = (cv2.norm(fine) / fine.size**0.5 + _TINY) / (cv2.norm(coarse) / coarse.size**0.5 + _TINY)
        tiles = np.sort(cv2.resize(np.abs(coarse), _TILES, interpolation=cv2.INTER_AREA), axis=None)
        return cls(sharpness, tiles / (tiles[int(0.9 * len(tiles))] + _TINY))

    def share_lost(self, other: "_Detail") -> float:
        """The share of the view that is blank here and is not in the other camera."""
        blank_here = np.searchsorted(self.tiles, other.tiles * _BLANK_RATIO)
        return float((blank_here - np.arange(len(other.tiles))).max() / len(other.tiles))


def _matched_rows(image: np.ndarray, band_deg: tuple[float, float]) -> np.ndarray:
    """Without the poles, which show the mount or a logo."""
    low, high = band_deg
    first, end = (round(len(image) * (high - limit) / (high - low)) for limit in (_POLE_DEG, -_POLE_DEG))
    rows = image[max(first, 0) : max(end, 0)]
    return rows if len(rows) >= _LEAST_ROWS else image


class CameraWatch:
    """Call `check` with every frame. `mask` is true where the bottom camera sees the world."""

    def __init__(self, rig: Rig, mask: np.ndarray | None = None):
        self._rig = rig
        self._masked_share = 0.0 if mask is None else 1 - float(_matched_rows(mask, rig.band_deg).mean())
        self._previous: list[np.ndarray] = []
        self._repeats = [0, 0]  # of each camera alone
        self._joint_repeats = 0

    def check(self, views: Views) -> list[str]:
        """Raises RigError for a fault that spoils all depth, and returns a warning for each that may not."""
        height, width = views[1][0].shape[:2]
        check_size(height, width)
        size = (_THUMBNAIL_WIDTH, max(1, min(_THUMBNAIL_WIDTH * height // width, _THUMBNAIL_WIDTH)))
        # Picked pixels keep the sensor's noise, which tells a still scene from a frozen camera.
        samples = [cv2.resize(view[0], size, interpolation=cv2.INTER_NEAREST) for view in views]
        for name, sample, camera in zip(NAMES, samples, (self._rig.top, self._rig.bottom), strict=True):
            if not camera.lenses and is_dual_fisheye(sample):
                raise RigError(f"the {name} image is dual fisheye, not a panorama: stitch it, or run calibrate")
        self._rig.grid(height, width)
        level = max(0, (width // _DETAIL_WIDTH).bit_length() - 1)
        greys = [cv2.cvtColor(_matched_rows(view[level], self._rig.band_deg), cv2.COLOR_RGB2GRAY) for view in views]
        for name, sample in zip(NAMES, samples, strict=True):
            _check_lit(name, cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY))
        if np.array_equal(samples[0], samples[1]):
            raise RigError("both inputs carry the same image")
        return self._check_frozen(samples) + self._check_detail(greys)

    def _check_detail(self, greys: list[np.ndarray]) -> list[str]:
        """Both cameras see nearly the same, so each is the other's standard."""
        if min(greys[0].shape) < _LEAST_ROWS:
            return []
        details = [_Detail.of(grey) for grey in greys]
        warnings = []
        for name, own, other in zip(NAMES, details, details[::-1], strict=True):
            if own.sharpness < _LEAST_SHARPNESS * min(other.sharpness, _SHARPEST_SCENE):
                raise RigError(f"the {name} camera is fogged, dirty or out of focus: its image is far less sharp")
            lost = own.share_lost(other) - (self._masked_share if name == "bottom" else 0)
            if lost > _MOST_HIDDEN:
                warnings.append(
                    f"the {name} camera is partly hidden: it shows nothing where the other one shows detail"
                )
        return warnings

    def _check_frozen(self, samples: list[np.ndarray]) -> list[str]:
        previous = self._previous
        self._previous = samples
        if not previous or previous[0].shape != samples[0].shape:
            self._repeats = [0, 0]
            self._joint_repeats = 0
            return []
        changes = [cv2.absdiff(now, before) for now, before in zip(samples, previous, strict=True)]
        for index, (own, other) in enumerate((changes, changes[::-1])):
            self._repeats[index] = 0 if own.any() else self._repeats[index] + int((other > 8).mean() > 0.01)
        for name, repeats in zip(NAMES, self._repeats, strict=True):
            if repeats >= _FROZEN_AFTER:
                raise RigError(f"the {name} camera is frozen: its image repeats while the other one's changes")
        self._joint_repeats = 0 if any(change.any() for change in changes) else self._joint_repeats + 1
        # Only a warning: a simulator at rest, or a video codec, repeats its images too.
        if self._joint_repeats >= _BOTH_FROZEN_AFTER:
            return ["both cameras seem frozen: their images repeat exactly, without a sensor's noise"]
        return []
