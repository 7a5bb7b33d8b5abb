"""What real cameras do to a picture, and disagree on. `views` are 2 × B × 3 × H × W, 0..1."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .colours import grey, raised
from .randomness import chance, smooth_noise, uniform

_BLUR_RADIUS = 4
_BLOCK = 8  # of a JPEG


def blurred(views: Tensor, sigma: Tensor, radius: int = _BLUR_RADIUS) -> Tensor:
    """A Gaussian whose `sigma`, in pixels, differs between samples."""
    weights = [(-0.5 * (offset / sigma) ** 2).exp() for offset in range(-radius, radius + 1)]
    total = torch.stack(weights).sum(0)
    for axis, padding in ((3, (0, 0, radius, radius, 0, 0)), (4, (radius, radius, 0, 0, 0, 0))):
        wide = F.pad(views, padding, mode="replicate")
        terms = [wide.narrow(axis, start, views.shape[axis]) * weight for start, weight in enumerate(weights)]
        views = sum(terms[1:], terms[0]) / total
    return views


def _lens(views: Tensor) -> Tensor:
    """Softness, fog on one lens, and flare."""
    softness = (0.2 + uniform(views, 0, 1) ** 3) * uniform(views, 0.8, 1.25, views_apart=True)
    fog = uniform(views, 1, 4, views_apart=True) * chance(views, 0.015, views_apart=True)
    flare = (smooth_noise(views, 5) - 1).clamp(min=0) * 0.3 * chance(views, 0.08)
    return blurred(views, softness + fog) + flare


def _exposure(views: Tensor) -> Tensor:
    """Gain, white balance, shading and tone curve; at times one camera is far darker, or both are."""
    apart = uniform(views, 0, 1) ** 2
    shading = smooth_noise(views, 3) * 0.08 + smooth_noise(views, 12) * 0.02
    level = uniform(views, -0.25, 0.25, views_apart=True)
    balance = uniform(views, -0.08, 0.08, views_apart=True, channels=3)
    gamma = uniform(views, -0.25, 0.3) + apart * uniform(views, -0.15, 0.15, views_apart=True)
    one_dark = uniform(views, -1.3, 0, views_apart=True) * chance(views, 0.03, views_apart=True)
    both_dark = uniform(views, -2.2, -0.5) * chance(views, 0.08)
    gain = (1 + apart * (shading + level + balance)) * (one_dark + both_dark).exp()
    return raised(views, gamma.exp()) * gain


def _flicker(views: Tensor) -> Tensor:
    """Mains-powered lamps draw bands under a rolling shutter, in each camera at its own phase."""
    rows = torch.arange(views.shape[3], device=views.device)[:, None]
    period = uniform(views, math.log(40), math.log(400)).exp() * uniform(views, 0.7, 1.4, views_apart=True)
    phase = 2 * math.pi * (rows / period + uniform(views, 0, 1, views_apart=True))
    return views * (1 + phase.sin() * uniform(views, 0, 0.13) * chance(views, 0.12))


def _sensor(views: Tensor) -> Tensor:
    """Noise, part of it coloured, and the camera's own sharpening."""
    grain = 0.6 * torch.randn_like(views[:, :, :1]) + 0.8 * torch.randn_like(views)
    grey_levels = 0.2 + 5 * uniform(views, 0, 1) ** 2.5
    views = views + grain * grey_levels / 255
    detail = views - blurred(views, torch.full_like(grey_levels, 0.9), radius=1)
    return (views + detail * uniform(views, -0.8, 1.5) * chance(views, 0.35)).clamp(0, 1)


def _cosine_basis(device: torch.device) -> Tensor:
    """64 × 64: a block's pixels → its cosine coefficients."""
    index = torch.arange(_BLOCK, device=device)
    basis = ((index + 0.5) * index[:, None] * math.pi / _BLOCK).cos()
    basis = basis / basis.norm(dim=1, keepdim=True)
    return (basis[:, None, :, None] * basis[None, :, None, :]).reshape(_BLOCK**2, _BLOCK**2)


def compressed(views: Tensor, coarseness: Tensor) -> Tensor:
    """Rounds 8 × 8 blocks' cosine coefficients, as JPEG does. `coarseness` is 1 at about quality 50, and 0.2 at 90."""
    luma = grey(views)
    planes = torch.cat([luma, views[:, :, 2:] - luma, views[:, :, :1] - luma], dim=2) * 255
    blocks = planes.unflatten(4, (-1, _BLOCK)).unflatten(3, (-1, _BLOCK)).transpose(4, 5).flatten(5)
    index = torch.arange(_BLOCK, device=views.device)
    frequency = (index[:, None] + index).flatten()
    luma_steps = (12 + 1.3 * frequency**2).clamp(max=105)
    colour_steps = (15 + 40 * frequency).clamp(max=200)  # which also stands for their halved resolution
    steps = torch.stack([luma_steps, colour_steps, colour_steps])[:, None, None] * coarseness[..., None]
    basis = _cosine_basis(views.device)
    blocks = ((blocks @ basis.T / steps).round() * steps) @ basis
    planes = blocks.unflatten(5, (_BLOCK, _BLOCK)).transpose(4, 5).reshape(views.shape) / 255
    luma, blue, red = planes.chunk(3, dim=2)
    green = -(0.299 * red + 0.114 * blue) / 0.587
    return (luma + torch.cat([red, green, blue], dim=2)).clamp(0, 1)


def camera_faults(views: Tensor) -> Tensor:
    views = _sensor(_flicker(_exposure(_lens(views))))
    if views.shape[3] % _BLOCK or views.shape[4] % _BLOCK:
        return views
    coarseness = 0.08 + 1.9 * uniform(views, 0, 1) ** 3.5
    return torch.where(chance(views, 0.55), compressed(views, coarseness), views)
