"""Using the last frames to steady the present one, and to fill it in.

The past only confirms. A pixel is averaged with its past, or becomes known through it, only where the present pair's
own range agrees and the picture has not changed. So what steps in shows in that same frame, and leaves no trail.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry.sphere import Grid
from .resampling import Resampler, to_tensor

_WIDTH = 480  # of the history. It corrects the present frame smoothly, and so takes none of its detail
_TOLERANCE_PX = 0.75  # of disparity, within which past and present agree ...
_TOLERANCE_SHARE = 0.015  # ... plus this share of it
_BRIGHTNESS_TOLERANCE = 0.15  # as a share of the mean brightness
_FADE = 0.7  # of the past's weight, per frame; a valid pixel of the present weighs 1
_INVALID_WEIGHT = 0.3  # of the present's range where it failed a filter
_FILLING_WEIGHT = 0.6  # of the past, above which it fills in
_FILLING_SHARE = 0.04  # of the range, within which a pixel must lie to be filled in


class Measured(NamedTuple):
    """One pair's maps, in the bottom camera's own pixels."""

    depth: Tensor  # at every pixel
    valid: Tensor  # 1 or 0
    confidence: Tensor
    too_near: Tensor | None


class _Cells(NamedTuple):
    """The history's grid."""

    grid: Grid
    rays: Tensor  # 3 × cells
    tolerance: Tensor  # _TOLERANCE_PX as an inverse range, per row


class Fusion:
    def __init__(self, resampler: Resampler, baseline: float):
        self._resampler = resampler
        self._baseline = baseline
        self._cells = lru_cache(1)(self._make_cells)
        self._history: tuple[Grid, Tensor] | None = None  # inverse range × weight, weight and brightness

    def __call__(
        self, measured: Measured, colour: Tensor, grid: Grid, motion: np.ndarray | None, min_confidence: float
    ) -> None:
        """Changes `measured` in place. `motion` is the camera's pose in the last frame; None starts afresh."""
        cells = self._cells(grid, measured.depth.device)
        size = (cells.grid.height, cells.grid.width)
        resize = self._resampler.resize
        inverse = resize(measured.depth, size).reciprocal_()
        valid = resize(measured.valid, size).add_(0.01).floor_()
        brightness = resize(colour, size)[..., 1].float()
        brightness /= brightness.mean() + 1
        weight = valid
        if motion is not None and self._history is not None and self._history[0] == grid:
            past, past_weight = _agreeing_past(self._history[1], inverse, brightness, motion, cells)
            if measured.too_near is not None:
                past_weight *= resize(measured.too_near, size) < 0.5
            share = past_weight / (past_weight + valid.clamp(min=_INVALID_WEIGHT))
            fused = inverse.lerp(past, share)
            measured.depth.mul_(resize(inverse / fused, measured.depth.shape))
            self._fill_in(measured, fused, past_weight, min_confidence)
            inverse = fused
            weight = valid + past_weight
        self._history = grid, torch.stack([inverse * weight, weight, brightness])

    def _fill_in(self, measured: Measured, inverse: Tensor, past_weight: Tensor, confidence: float) -> None:
        # Next to a cell whose past has too little weight, interpolation soon takes this product away from 1.
        known_before = self._resampler.resize(inverse * (past_weight > _FILLING_WEIGHT), measured.depth.shape)
        agrees = known_before.mul_(measured.depth).sub_(1).abs_().lt_(_FILLING_SHARE)
        measured.valid.clamp_(min=agrees)
        measured.confidence.clamp_(min=agrees.mul_(confidence))

    def _make_cells(self, grid: Grid, device: torch.device) -> _Cells:
        step = max(1, round(grid.width / _WIDTH))
        cells = Grid(grid.height // step, grid.width // step, grid.band_deg)
        tolerance = float(_TOLERANCE_PX * np.radians(grid.row_deg)) / (self._baseline * np.cos(cells.elevations))
        return _Cells(cells, to_tensor(cells.rays().reshape(-1, 3).T, device), to_tensor(tolerance, device))


def _agreeing_past(
    history: Tensor, inverse: Tensor, brightness: Tensor, motion: np.ndarray, cells: _Cells
) -> tuple[Tensor, Tensor]:
    """What the history has where the present's points were: its inverse range from here, and its weight."""
    transform = to_tensor(motion[:3].astype(np.float32), inverse.device)
    points = (transform[:, :3] @ cells.rays).addcmul_(transform[:, 3:], inverse.reshape(1, -1))  # over their range
    x, y, z = points.reshape(3, *inverse.shape)
    flat = (x * x).addcmul_(y, y)
    stretch = flat.addcmul(z, z).sqrt_()  # the range then, over the range now
    weighted, weight, past_brightness = _looked_up(history, torch.atan2(y, x), torch.atan2(z, flat.sqrt_()), cells.grid)
    past = weighted.div_(weight + 1e-6).mul_(stretch)
    range_change = (past - inverse).abs_().div_(cells.tolerance.add(inverse, alpha=_TOLERANCE_SHARE))
    picture_change = past_brightness.sub_(brightness).abs_().div_(_BRIGHTNESS_TOLERANCE)
    agreement = (2 - 2 * torch.maximum(range_change, picture_change) ** 2).clamp_(0, 1)
    return past, agreement.mul_(weight).mul_(_FADE)


def _looked_up(planes: Tensor, azimuth: Tensor, elevation: Tensor, grid: Grid) -> Tensor:
    """Zero outside the band."""
    low, high = np.radians(grid.band_deg).tolist()
    x = azimuth.mul_(-grid.width / (grid.width + 2) / np.pi)
    y = elevation.sub_((low + high) / 2).mul_(-2 / (high - low))
    wrapped = F.pad(planes, (1, 1), "circular")
    return F.grid_sample(wrapped[None], torch.stack([x, y], dim=-1)[None], align_corners=False)[0]
