"""From a pair of images to a frame: resample, match, filter, and turn disparity into range."""

import numpy as np
import torch
from torch import Tensor

from ..backends.matcher import Match, Matcher
from ..geometry.rectification import Views
from ..geometry.rig import Rig
from ..geometry.sphere import range_from_disparity
from ..settings import Filters
from .frame import Frame, Maps
from .mask import mask_on
from .resampling import PairResampler, to_tensor
from .validity import filtered_disparity, rows_in_view

_LEAST_DISPARITY_DEG = 0.048  # the paper's clamp


class Pipeline:
    """Prepared for one image size and alignment."""

    def __init__(self, resampler: PairResampler, matcher: Matcher, rig: Rig, mask: np.ndarray | None):
        self.resampler = resampler
        self.matcher = matcher
        self.rig = rig
        rectifier = resampler.rectifier
        grid = rectifier.grid
        back = resampler.back
        self._row_angle = float(np.radians(grid.row_deg))
        self._row_elevation = to_tensor(grid.elevations[:, 0], matcher.device)
        self._in_view = [to_tensor(rows, matcher.device) for rows in rows_in_view(rectifier.top, grid)]
        # Each output pixel's elevation about the baseline, which is what its range depends on.
        elevation = grid.elevation(back.rows).astype(np.float32) if back else grid.elevations
        self._elevation = to_tensor(elevation, matcher.device)
        usable = mask_on(mask, rig, rectifier.output) & (back.inside if back else True)
        self._usable = to_tensor(usable.astype(np.float32), matcher.device)
        self._one_or_nan = self._usable / self._usable  # a product is several times faster than `where` on the CPU

    @torch.inference_mode()
    def __call__(self, views: Views, iterations: int, filters: Filters | None) -> Frame:
        """Without `filters` every pixel gets a depth, as evaluation needs."""
        top, bottom, colour = self.resampler.rectify(views)
        match = self.matcher(top, bottom, iterations, elevation=self._row_elevation)
        return Frame(self._maps(match, colour, filters), self.resampler.rectifier.output, self.rig)

    def _maps(self, match: Match, colour: Tensor, filters: Filters | None) -> Maps:
        own = self.resampler.to_own_pixels
        dense = match.disparity.clamp(min=_LEAST_DISPARITY_DEG / self.resampler.rectifier.grid.row_deg)
        unfiltered_depth = self._range(own(dense, nearest=True) * self._row_angle).mul_(self._one_or_nan)
        if filters:
            limit = self.matcher.config.limits_px[1]
            dense = filtered_disparity(*match, self._in_view, filters, limit)
        angle = own(dense) * self._row_angle
        depth = self._range(angle)
        known = self._one_or_nan
        if filters:
            inside = (depth.clamp(filters.min_range, filters.max_range) == depth) * self._usable
            known = inside.div_(inside)
        return Maps(
            depth=depth.mul_(known),
            confidence=own(match.confidence) * self._usable,
            colour=colour,
            unfiltered_depth=unfiltered_depth,
            too_near=None if match.too_near is None else own(match.too_near),
        )

    def _range(self, angle: Tensor) -> Tensor:
        legacy = self.matcher.conventions.labels == "legacy"
        return range_from_disparity(angle, self._elevation, self.rig.baseline, legacy, torch)
