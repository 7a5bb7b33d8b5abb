"""Convex upsampling: each pixel is a learned blend of the nine cells around it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .config import CELL
from .layers import neighbour_steps

PIXELS = CELL * CELL


def upsample(disparity: Tensor, mask: Tensor, padding: str = "replicate") -> Tensor:
    """B × 1 × h × w cells and B × (9 · PIXELS) × h × w logits → B × H × W pixels."""
    weights = mask.contiguous().unflatten(1, (9, PIXELS)).softmax(1)
    # Steps from the centre are small wherever precision matters, so 16 bits hold them.
    steps = neighbour_steps(disparity, padding).to(weights.dtype, memory_format=torch.contiguous_format)
    blend = weights[:, 0] * steps[:, :1]
    for neighbour in (1, 2, 3, 5, 6, 7, 8):  # the centre's step is 0
        blend.addcmul_(weights[:, neighbour], steps[:, neighbour, None])
    return F.pixel_shuffle(torch.add(disparity * CELL, blend, alpha=CELL), CELL)[:, 0]
