"""From cells to pixels. Convex upsampling blends nine cells; three surfaces do the job at a third of the cost."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import CELL
from ..layers import conv, neighbour_steps, planar
from ..upsampling import PIXELS

_FIRST_BIAS = -3.0  # pixels start out on their own cell's surface


def per_pixel(cells: Tensor) -> Tensor:
    """B × 1 × h × w, or B × PIXELS × h × w with a value for each pixel of a cell → B × H × W."""
    return F.pixel_shuffle(cells.expand(-1, PIXELS, -1, -1), CELL)[:, 0]


class Upsampling(nn.Module):
    """Each pixel keeps its cell's disparity, or moves to the nearest or the farthest of the cells around.

    A small offset of its own then follows the surface's slope.
    """

    def __init__(self, width: int):
        super().__init__()
        self.outputs = conv(width, 4 * PIXELS, 1)
        assert self.outputs.bias is not None
        with torch.no_grad():
            self.outputs.weight.mul_(0.2)
            self.outputs.bias[: 2 * PIXELS] = _FIRST_BIAS

    def forward(self, hidden: Tensor, disparity: Tensor) -> tuple[Tensor, Tensor]:
        """B × 1 × h × w cells → B × H × W pixels, and the logits of their confidence."""
        nearer, farther, offset, confidence = planar(self.outputs, hidden).chunk(4, dim=1)
        # Steps from the centre are small wherever precision matters, so 16 bits hold them.
        steps = (neighbour_steps(disparity, "replicate") * CELL).to(offset.dtype)
        change = torch.addcmul(offset / 4, nearer.sigmoid(), steps.amax(1, keepdim=True))
        change = torch.addcmul(change, farther.sigmoid(), steps.amin(1, keepdim=True))
        return per_pixel(disparity * CELL + change), per_pixel(confidence)
