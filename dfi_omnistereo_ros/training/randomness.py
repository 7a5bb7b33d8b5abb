"""Random numbers that broadcast to `views`: 2 × B × 3 × H × W, 0..1, the top one first."""

import torch
import torch.nn.functional as F
from torch import Tensor


def uniform(views: Tensor, low: float, high: float, views_apart: bool = False, channels: int = 1) -> Tensor:
    """One number per sample, or with `views_apart` one per view."""
    shape = (2 if views_apart else 1, views.shape[1], channels, 1, 1)
    return torch.rand(shape, device=views.device) * (high - low) + low


def chance(views: Tensor, probability: float, views_apart: bool = False) -> Tensor:
    return uniform(views, 0, 1, views_apart) < probability


def smooth_noise(views: Tensor, knots: int) -> Tensor:
    """Standard normal at `knots` × `knots` points, and different in each view."""
    coarse = torch.randn(2, views.shape[1], knots, knots, device=views.device)
    return F.interpolate(coarse, views.shape[3:], mode="bilinear")[:, :, None]
