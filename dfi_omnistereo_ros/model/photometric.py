"""Sub-pixel evidence straight from the pixels, which features at a quarter of the resolution have lost."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .config import CELL

CUES = 3
_UNIT = 8  # grey levels; in this unit, sums of squared differences stay within the range of float16
_NOISE = 1.0  # squared grey levels per pixel, below which a gradient says nothing


def _cell_mean(x: Tensor) -> Tensor:
    """B × 2 × h × CELL × w → B × h × w."""
    return (x[:, 0] + x[:, 1]).mean(2)


class Residuals:
    """One Lucas-Kanade step per cell. It has no weights; the network learns when to believe it."""

    def __init__(self, images: Tensor):
        """`images`: 2B × 3 × H × W, 0..255, the bottom ones first."""
        green = images[:, 1].float().unflatten(2, (-1, 2, 2))
        halves = (green[..., 0] + green[..., 1]).permute(0, 3, 1, 2).contiguous()  # 2B × 2 × H × w: left, right
        rows = F.pad(halves, (0, 0, 2, 2), mode="replicate")
        bottom, top = (rows[:, :, :-2] + rows[:, :, 2:]).add_(rows[:, :, 1:-1], alpha=2).mul_(1 / 8 / _UNIT).chunk(2)
        self._top = top[:, :, 1:-1]
        self._bottom = bottom[:, :, 1:-1].unflatten(2, (-1, CELL))
        self._slope = (bottom[:, :, 2:] - bottom[:, :, :-2]).mul_(0.5).unflatten(2, (-1, CELL))
        self._slope_square = _cell_mean(self._slope * self._slope)

    def __call__(self, disparity: Tensor) -> Tensor:
        """B × 1 × h × w cells → B × h × w × CUES: the step in pixels, the gradient's strength, and the mismatch."""
        pixels = disparity[:, :, :, None] * CELL
        floor = pixels.floor()
        height = self._top.shape[2]
        first_rows = torch.arange(0, height, CELL, device=pixels.device)
        own = first_rows[:, None] + torch.arange(CELL + 1, device=pixels.device)
        index = (floor.long() + own[..., None]).clamp_(0, height - 1).flatten(2, 3)
        rows = self._top.gather(2, index.expand(-1, 2, -1, -1)).unflatten(2, (-1, CELL + 1))
        error = self._bottom - torch.lerp(rows[:, :, :, :-1], rows[:, :, :, 1:], pixels - floor)
        # The cameras' exposures differ, so what the surrounding cells share is not a shift.
        shared = F.pad(_cell_mean(error), (1, 1, 1, 1), mode="replicate")
        shared = shared[:, :-2] + shared[:, 1:-1] + shared[:, 2:]
        error -= (shared[..., :-2] + shared[..., 1:-1] + shared[..., 2:])[:, None, :, None] / 18
        cues = scaled_cues(_cell_mean(error * self._slope), self._slope_square, _cell_mean(error * error), _UNIT)
        return torch.stack(cues, dim=-1)


def scaled_cues(product: Tensor, slope_square: Tensor, error_square: Tensor, unit: float) -> list[Tensor]:
    """From each cell's means of error · slope, slope² and error², in a `unit` of so many grey levels."""
    strength = slope_square + _NOISE / unit**2
    step = (product / strength).clamp(-1.5, 1.5)
    log_strength = strength.log()
    mismatch = (error_square + strength).log() - log_strength  # their ratio would overflow float16
    return [step * 3, log_strength / 2 + math.log(unit), mismatch]
