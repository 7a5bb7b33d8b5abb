"""From a pair of images to a frame: resample, match, filter, and turn disparity into range."""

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
from .frame import Frame, Maps
from .mask import mask_on
from .resampling import Resampler, to_tensor
from .validity import filtered_disparity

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

    @torch.inference_mode()
    def __call__(self, rectifier: Rectifier, views: Views, iterations: int, filters: Filters | None) -> Frame:
        """Without `filters` every pixel gets a depth, as evaluation needs."""
        geometry = self._geometry(rectifier)
        top, bottom, colour = self._resampler.rectify(rectifier, views)
        match = self._matcher(top, bottom, iterations, elevation=geometry.elevation)
        dense = _range(match.disparity, geometry, rectifier.grid)
        depth = self._filtered(dense, match, geometry, filters) if filters else dense.clone()
        maps = Maps(depth, match.confidence, colour, dense, match.too_near)
        return Frame(self._masked(self._in_own_pixels(maps, rectifier), rectifier.output), rectifier.output, self._rig)

    def _filtered(self, dense: Tensor, match: Match, geometry: _Geometry, filters: Filters) -> Tensor:
        disparity = filtered_disparity(*match, geometry.in_view, filters, self._matcher.config.limits_px[1])
        # Arithmetic that gives NaN is several times faster than `where` on the CPU.
        in_range = dense.clamp(filters.min_range, filters.max_range)
        torch.eq(in_range, dense, out=in_range)
        return in_range.mul_(disparity).div_(in_range).mul_(dense)

    def _in_own_pixels(self, maps: Maps, rectifier: Rectifier) -> Maps:
        back = rectifier.back
        if back is None:
            return maps
        pick = self._resampler.pick
        return maps._replace(
            depth=pick(maps.depth, back),
            confidence=pick(maps.confidence, back),
            unfiltered_depth=pick(maps.unfiltered_depth, back),
            too_near=None if maps.too_near is None else pick(maps.too_near, back),
        )

    def _masked(self, maps: Maps, grid: Grid) -> Maps:
        if self._mask is not None:
            usable = self._usable(grid)
            maps.confidence.mul_(usable)
            for depth in (maps.depth, maps.unfiltered_depth):
                depth.mul_(usable).div_(usable)
        return maps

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
    if angle.is_cuda:
        angle.tan_()
    else:
        np.tan(angle.numpy(), out=angle.numpy())  # three times as fast as PyTorch's
    return torch.addcdiv(geometry.offset, geometry.gain, angle, out=angle)
