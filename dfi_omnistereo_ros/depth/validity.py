"""Which pixels can be trusted. Whatever cannot is NaN: unknown, never free space."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import InputError
from ..geometry.rectification import Resampler
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE, Grid
from ..images import read_raw, to_8_bits
from ..settings import Filters

_MIN_DISPARITY_PX = 1.0  # below this, as towards the poles, range is mostly noise
_SEARCH_MARGIN_PX = 5.0  # a match at the end of the search may lie beyond it


def read_mask(rig: Rig) -> np.ndarray | None:
    """True where the bottom camera sees the world; black and transparent pixels are the robot."""
    if not rig.mask:
        return None
    image = to_8_bits(read_raw(rig.mask))
    planes = image.reshape(*image.shape[:2], -1)
    brightness = planes[..., :3].max(-1)
    keep = brightness > brightness.max() / 2
    if planes.shape[2] == 4:
        opaque = planes[..., 3] > 127
        keep = keep & opaque if brightness[opaque].any() else ~opaque  # black painted on an empty layer
    low, high = rig.elevation_deg or FULL_SPHERE
    if abs(keep.shape[0] / keep.shape[1] * 360 / (high - low) - 1) > 0.05:
        raise InputError(
            f"the mask {rig.mask} is {keep.shape[1]} × {keep.shape[0]}, not the aspect of the rig's panorama"
        )
    if not keep.any():
        raise InputError(f"the mask {rig.mask} hides everything: white is what is kept")
    return keep


def mask_on(mask: np.ndarray | None, rig: Rig, grid: Grid) -> np.ndarray:
    """The mask on the output's pixels; one that the robot touches at all is hidden."""
    if mask is None:
        return np.ones((grid.height, grid.width), bool)
    low, high = rig.elevation_deg or FULL_SPHERE
    size, first = (grid.width, round((high - low) / grid.row_deg)), round((high - grid.band_deg[1]) / grid.row_deg)
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)[first : first + grid.height] > 0.999


def rows_in_view(top: Resampler, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Per column of the rectified top image, the first and the last row that the camera really saw."""
    inside = np.ones((grid.height, grid.width), bool) if top.crop else top.lookup.inside
    return inside.argmax(0).astype(np.float32), (grid.height - 1 - inside[::-1].argmax(0)).astype(np.float32)


def _spread(disparity: Tensor) -> Tensor:
    """Largest less smallest value within 3 × 3, across the seam too."""
    padded = F.pad(torch.cat([disparity[:, -1:], disparity, disparity[:, :1]], dim=1)[None], (0, 0, 1, 1), "replicate")[
        0
    ]
    extremes = []
    for pick in (torch.maximum, torch.minimum):
        rows = pick(pick(padded[:-2], padded[1:-1]), padded[2:])
        extremes.append(pick(pick(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))
    return extremes[0].sub_(extremes[1])


def trusted(disparity: Tensor, confidence: Tensor, in_view: list[Tensor], filters: Filters, limit_px: float) -> Tensor:
    """H × W disparity in pixels, with NaN wherever any test fails."""
    match_row = disparity + torch.arange(len(disparity), device=disparity.device, dtype=disparity.dtype)[:, None]
    # Each test is a margin that is negative on failure; floats run several times faster than booleans on the CPU.
    margin = _spread(disparity).neg_().add_(filters.max_step_px)
    margin.clamp_(max=confidence - filters.min_confidence)
    margin.clamp_(max=match_row.clamp(*in_view).sub_(match_row).abs_().neg_())
    margin.clamp_(max=disparity.clamp(_MIN_DISPARITY_PX, limit_px - _SEARCH_MARGIN_PX).sub_(disparity).abs_().neg_())
    passed = margin.sign_().add_(1)  # the last two margins are at most 0, so this is 1 or 0
    return passed.div_(passed).mul_(disparity)
