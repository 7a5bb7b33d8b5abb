"""A pair of images for trying a back end out."""

import torch
import torch.nn.functional as F
from torch import Tensor

PROBE_DISPARITY = 10  # pixels


def probe_pair(height: int, width: int) -> tuple[Tensor, Tensor]:
    """Top and bottom, H × W × 3 uint8: the same smooth noise, shifted."""
    noise = torch.rand(1, 3, height // 4 + 4, width // 4, generator=torch.Generator().manual_seed(0))
    scene = F.interpolate(noise * 255, (height + PROBE_DISPARITY, width), mode="bilinear")
    scene = scene[0].permute(1, 2, 0).round().to(torch.uint8).contiguous()
    return scene[:height], scene[PROBE_DISPARITY:]
