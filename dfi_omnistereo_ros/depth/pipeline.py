"""From a pair of images to a frame: resample, match, filter, and use the last frames."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..backends.matcher import Match, Matcher
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from ..geometry.sphere import Grid
from ..settings import Filters
from .earlier_pictures import EarlierPictures
from .frame import Frame, Maps
from .fusion import Fusion, Measured
from .mask import mask_on
from .resampling import Resampler, to_tensor
from .uprights import add_uprights
from .validity import valid_pixels

_LEAST_DISPARITY_DEG = 0.048  # the paper's clamp


class _Geometry(NamedTuple):
    """A rectifier's arrays, on the matcher's device."""

    elevation: Tensor  # per row
    in_view: list[Tensor]
    gain: Tensor  # see `Rectifier.range_terms`
    offset: Tensor


class Pipeline:
    def __init__(self, resampler: Resampler, matcher: Matcher, rig: Rig, mask: np.ndarray | None):
        self._resampler = resampler
        self._matcher = matcher
        self._rig = rig
        self._mask = mask
        self._geometry = lru_cache(1)(self._make_geometry)
        self._usable = lru_cache(1)(self._make_usable)
        self._fusion = Fusion(resampler, rig.baseline)
        self._earlier = EarlierPictures()

    @torch.inference_mode()
    def __call__(
        self,
        rectifier: Rectifier,
        views: Views,
        iterations: int,
        filters: Filters | None,
        motion: np.ndarray | None = None,
    ) -> Frame:
        """Without `filters` every pixel gets a depth, as evaluation needs.

        `motion` is the camera's pose in the last call's frame. Without it, nothing of that frame is used.
        """
        grid = rectifier.output
        top, bottom, colour = self._resampler.rectify(rectifier, views)
        match = self._matcher(top, bottom, iterations, elevation=self._geometry(rectifier).elevation)
        measured = self._measured(match, rectifier, filters)
        if filters:
            self._fusion(measured, colour, grid, motion, filters.min_confidence)
        maps = self._maps(measured, colour, grid, filters)
        if filters and (earlier := self._earlier.update(colour, motion)):
            add_uprights(maps, grid, earlier, filters)
        return Frame(maps, grid, self._rig, filters)

    def _maps(self, measured: Measured, colour: Tensor, grid: Grid, filters: Filters | None) -> Maps:
        """0 / 0 gives NaN several times faster than `where` on the CPU."""
        depth, valid, confidence, too_near = measured
        if filters:
            valid.mul_(depth.clamp(filters.min_range, filters.max_range).eq_(depth))
        if self._mask is not None:
            usable = self._usable(grid)
            confidence.mul_(usable)
            depth.mul_(usable).div_(usable)
        return Maps(valid.div_(valid).mul_(depth), confidence, colour, depth, too_near)

    def _measured(self, match: Match, rectifier: Rectifier, filters: Filters | None) -> Measured:
        geometry = self._geometry(rectifier)
        if filters:
            valid = valid_pixels(*match, geometry.in_view, filters, self._matcher.config.limits_px[1])
        else:
            valid = torch.ones_like(match.disparity)

        def in_own_pixels(values: Tensor) -> Tensor:
            back = rectifier.back
            return values[back] if isinstance(back, slice) else self._resampler.pick(values, back)

        return Measured(
            in_own_pixels(_range(match.disparity, geometry, rectifier.grid)),
            in_own_pixels(valid),
            in_own_pixels(match.confidence),
            None if match.too_near is None else in_own_pixels(match.too_near),
        )

    def _make_usable(self, grid: Grid) -> Tensor:
        return to_tensor(mask_on(self._mask, self._rig, grid).astype(np.float32), self._matcher.device)

    def _make_geometry(self, rectifier: Rectifier) -> _Geometry:
        device = self._matcher.device
        elevation = to_tensor(rectifier.grid.elevations, device)
        gain, offset = (
            self._resampler.interpolate(term, rectifier.lattice) if rectifier.leans else to_tensor(term, device)
            for term in rectifier.range_terms(legacy=self._matcher.conventions.labels == "legacy")
        )
        return _Geometry(elevation[:, 0], [to_tensor(rows, device) for rows in rectifier.rows_in_view()], gain, offset)


def _range(disparity: Tensor, geometry: _Geometry, grid: Grid) -> Tensor:
    """Pixels → radial metres."""
    angle = disparity.clamp(min=_LEAST_DISPARITY_DEG / grid.row_deg).mul_(np.radians(grid.row_deg))
    return torch.addcdiv(geometry.offset, geometry.gain, angle.tan_(), out=angle)
