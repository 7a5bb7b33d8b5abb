"""What the matcher gave, as points above the floor."""

from typing import NamedTuple

import numpy as np

from .columns import at_rows, first_row
from .floor import Floor
from .level import RANGE_MIN, LevelView

_LEAST_NOISE_PX = 0.3  # of disparity
_NOISE_PER_SCATTER = 2.5  # times the floor's median residual: nine in ten normal errors are smaller
_FLOOR_SHARE = 0.15  # of the camera's height, within which a point counts towards the floor's scatter
_FLOOR_CONFIDENCE = 0.3


class Evidence(NamedTuple):
    """Rows × columns in the bottom camera's own pixels."""

    depth: np.ndarray  # unfiltered; NaN under the mask
    confidence: np.ndarray
    colour: np.ndarray
    too_near: np.ndarray | None  # None if the model does not say
    repeating: np.ndarray | None  # None if nothing repeats


class Points(NamedTuple):
    """Rows × beams of a level view. Lengths are metres, and NaN where nothing was matched."""

    reach: np.ndarray  # distance from the camera, along the floor
    height: np.ndarray  # above the floor's plane
    height_noise: np.ndarray
    floor_reach: np.ndarray  # where the pixel's ray meets the floor's plane; very far if it never does
    confidence: np.ndarray
    masked: np.ndarray
    in_view: np.ndarray  # of both cameras, and not masked
    repeating: np.ndarray
    blind_radius: np.ndarray  # 1 × beams: the reach within which no floor is in view
    one_pixel_reach: float  # at which the disparity on the horizon is one pixel
    noisiness: float  # this frame's noise against that of a good one; at least 1

    @classmethod
    def of(cls, evidence: Evidence, view: LevelView, floor: Floor, baseline: float) -> "Points":
        cosine = np.cos(view.elevations)
        gradient = np.tan(view.elevations) + view.outwards @ floor.normal  # of each ray, against the floor
        reach = view.sample(evidence.depth, np.nan)
        reach *= cosine
        masked = np.isnan(reach) & view.in_band
        # The top camera stands higher, so the floor enters its band farther out. Before that there is no match.
        steepest = at_rows(gradient, view.lowest_rows) * np.float32(floor.height / (floor.height + baseline))
        np.copyto(reach, np.nan, where=gradient < steepest)
        in_view = np.isfinite(reach)
        above_camera = reach * gradient
        # Disparity is baseline · cos² / reach. Its error moves a point along the ray, and so up or down.
        noise = np.abs(above_camera)
        noise *= reach
        noise *= np.float32(view.pixel_angle / baseline) / cosine**2
        height = np.add(above_camera, floor.height, out=above_camera)
        floor_reach = np.divide(-floor.height, np.minimum(gradient, -1e-3, out=gradient), out=gradient)
        confidence = view.sample(evidence.confidence, 0)
        repeating = np.zeros_like(in_view) if evidence.repeating is None else view.sample(evidence.repeating, False)
        confidence *= in_view & ~repeating
        noise_px = _disparity_noise(height, noise, confidence, floor)
        noise *= np.float32(noise_px)
        blind_radius = at_rows(floor_reach, first_row(in_view))[None]
        noisiness = noise_px / _LEAST_NOISE_PX
        return cls(
            reach,
            height,
            noise,
            floor_reach,
            confidence,
            masked,
            in_view,
            repeating,
            blind_radius,
            baseline / view.pixel_angle,
            noisiness,
        )

    def lowest_rows(self, count: int) -> "Points":
        return Points._make(values[:count] if isinstance(values, np.ndarray) else values for values in self)

    def disparity_px(self, reach: np.ndarray) -> np.ndarray:
        """On the horizon."""
        return self.one_pixel_reach / np.maximum(reach, RANGE_MIN)

    def needed(self, confidence: float) -> float:
        """What stands for this confidence in this frame. A network is too sure of itself on poor images."""
        return float(confidence ** (1 / self.noisiness**2))


def _disparity_noise(height: np.ndarray, height_per_px: np.ndarray, confidence: np.ndarray, floor: Floor) -> float:
    """Pixels. The floor is flat, so its scatter shows what poor light, compression and stitching do to this frame."""
    few = np.s_[::4, ::8]
    residual = np.abs(height[few])
    on_floor = (residual < _FLOOR_SHARE * floor.height) & (confidence[few] > _FLOOR_CONFIDENCE)
    if not on_floor.any():
        return _LEAST_NOISE_PX
    scatter = float(np.median(residual[on_floor] / height_per_px[few][on_floor]))
    return max(_LEAST_NOISE_PX, _NOISE_PER_SCATTER * scatter)
