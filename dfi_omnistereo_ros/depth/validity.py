"""Which pixels are valid. The others are NaN: unknown, never free space."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..settings import Filters

_MIN_DISPARITY_PX = 1.0  # below this, as towards the poles, range is mostly noise
_SEARCH_MARGIN_PX = 5.0  # a match at the end of the search may lie beyond it


def _spread(disparity: Tensor) -> Tensor:
    """Largest less smallest value within 3 × 3, across the seam too."""
    wrapped = F.pad(disparity[None], (1, 1), "circular")
    padded = F.pad(wrapped, (0, 0, 1, 1), "replicate")[0]
    extremes = []
    for pick in (torch.maximum, torch.minimum):
        rows = pick(pick(padded[:-2], padded[1:-1]), padded[2:])
        extremes.append(pick(pick(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))
    return extremes[0].sub_(extremes[1])


def filtered_disparity(
    disparity: Tensor,
    confidence: Tensor,
    too_near: Tensor | None,
    in_view: list[Tensor],
    filters: Filters,
    limit_px: float,
) -> Tensor:
    """H × W disparity in pixels, with NaN wherever any test fails."""
    match_row = disparity + torch.arange(len(disparity), device=disparity.device, dtype=disparity.dtype)[:, None]
    # Each test is a margin that is negative on failure; floats run several times faster than booleans on the CPU.
    margin = _spread(disparity).neg_().add_(filters.max_step_px)
    margin.clamp_(max=confidence - filters.min_confidence)
    if too_near is not None:
        margin.clamp_(max=0.5 - too_near)
    margin.clamp_(max=match_row.clamp(*in_view).sub_(match_row).abs_().neg_())
    margin.clamp_(max=disparity.clamp(_MIN_DISPARITY_PX, limit_px - _SEARCH_MARGIN_PX).sub_(disparity).abs_().neg_())
    passed = margin.sign_().add_(1)  # the last two margins are at most 0, so this is 1 or 0
    return passed.div_(passed).mul_(disparity)
