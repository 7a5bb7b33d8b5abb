"""Which pixels are valid. The others are NaN: unknown, never free space."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..settings import Filters

_MIN_DISPARITY_PX = 1.0  # below this, as towards the poles, range is mostly noise
_SEARCH_MARGIN_PX = 5.0  # a match at the end of the search may lie beyond it


def _spread(disparity: Tensor) -> Tensor:
    """Largest less smallest value within 3 × 3, across the seam too."""
    wrapped = F.pad(disparity[None], (1, 1), "circular")
    if disparity.is_cuda:
        return (F.max_pool2d(wrapped, 3, 1, (1, 0)) + F.max_pool2d(-wrapped, 3, 1, (1, 0)))[0]
    spread = cv2.morphologyEx(wrapped[0].numpy(), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return torch.from_numpy(spread[:, 1:-1])


def valid_pixels(
    disparity: Tensor,
    confidence: Tensor,
    too_near: Tensor | None,
    in_view: list[Tensor],
    filters: Filters,
    limit_px: float,
) -> Tensor:
    """H × W: 1 where every test passes, and 0 elsewhere. Floats run several times faster than booleans on the CPU."""
    rows = torch.arange(len(disparity), device=disparity.device, dtype=disparity.dtype)[:, None]
    least = (in_view[0] - rows).clamp_(min=_MIN_DISPARITY_PX)
    most = (in_view[1] - rows).clamp_(max=limit_px - _SEARCH_MARGIN_PX)
    valid = torch.ge(disparity, least, out=torch.empty_like(disparity))
    passed = torch.empty_like(disparity)
    valid *= torch.le(disparity, most, out=passed)
    valid *= torch.le(_spread(disparity), filters.max_step_px, out=passed)
    valid *= torch.ge(confidence, filters.min_confidence, out=passed)
    if too_near is not None:
        valid *= torch.le(too_near, 0.5, out=passed)
    return valid
