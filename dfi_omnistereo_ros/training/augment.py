"""Augmentation of whole batches on the training device. Views are 2 × B × 3 × H × W, 0..1, the top one first."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..model.layers import enlarged

_LUMA = (0.299, 0.587, 0.114)


def _uniform(like: Tensor, low: float, high: float, views: int = 1, channels: int = 1) -> Tensor:
    return torch.rand(views, like.shape[1], channels, 1, 1, device=like.device) * (high - low) + low


def _chance(like: Tensor, probability: float, views: int = 1) -> Tensor:
    return _uniform(like, 0, 1, views) < probability


def _grey(views: Tensor) -> Tensor:
    return views[:, :, 0:1] * _LUMA[0] + views[:, :, 1:2] * _LUMA[1] + views[:, :, 2:3] * _LUMA[2]


def jitter(views: Tensor, hue: float = 0.096) -> Tensor:
    """The paper's: brightness, contrast, saturation and hue, the same for both views."""
    views = views * _uniform(views, 0.7, 1.3)
    grey = _grey(views)
    # Turning colours about the grey axis shifts their hue.
    angle, level = _uniform(views, -hue, hue) * 2 * math.pi, views.mean(2, keepdim=True)
    turned = level + (views - level) * angle.cos() + (views.roll(1, 2) - views.roll(-1, 2)) * angle.sin() / 3**0.5
    views = grey + (turned - grey) * _uniform(views, 0, 1.4)
    mean = grey.mean((0, 3, 4), keepdim=True)
    return (mean + (views - mean) * _uniform(views, 0.7, 1.3)).clamp(0, 1)


def coloured_light(views: Tensor) -> Tensor:
    """A strong cast and a wrong exposure in both views. Rendered scenes are near grey; lamp-lit rooms are not."""
    tone = (_uniform(views, -0.7, 0.4) + _uniform(views, -0.6, 0.6, channels=3)) * _chance(views, 0.45)
    return (views.clamp(min=1e-4).log() * tone.exp() - 0.3 * tone).exp()


def _field(views: Tensor, cells: int) -> Tensor:
    """Smooth noise, different in each view."""
    coarse = torch.randn(2, views.shape[1], cells, cells, device=views.device)
    return F.interpolate(coarse, views.shape[3:], mode="bilinear")[:, :, None]


def camera_faults(views: Tensor) -> Tensor:
    """Exposure, white balance, shading, flare, sharpening and noise, on which two cameras disagree."""
    apart = _uniform(views, 0, 1) ** 2
    shading = _field(views, 3) * 0.08 + _field(views, 12) * 0.02 + _uniform(views, -0.25, 0.25, 2)
    gain = 1 + apart * (shading + _uniform(views, -0.08, 0.08, 2, 3))
    gamma = (_uniform(views, -0.3, 0.4) + apart * _uniform(views, -0.15, 0.15, 2)).exp()
    flare = (_field(views, 5) - 1).clamp(min=0) * 0.3 * _chance(views, 0.08)
    views = (views.clamp(min=1e-4).log() * gamma).exp() * gain + flare
    wide = F.pad(views, (1, 1, 1, 1, 0, 0), mode="replicate")
    soft = (wide[..., :-2, 1:-1] + wide[..., 2:, 1:-1] + wide[..., 1:-1, :-2] + wide[..., 1:-1, 2:] + views) / 5
    views = views + (views - soft) * _uniform(views, 0, 1.5) * _chance(views, 0.35)
    grain = torch.randn_like(views[:, :, :1]) + 1.7 * (torch.rand_like(views) - 0.5)
    return (views + grain * _uniform(views, 0, 1) ** 4 * (5 / 255)).clamp(0, 1)


def unmatched(views: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Blots that only one camera sees, like the rig's own parts or a hand: the confidence must learn to refuse them."""
    everywhere = _chance(views, 0.005, 2)
    blots = (_field(views, 5) > 0.9) & _chance(views, 0.07, 2) | everywhere
    views = torch.where(blots, torch.stack([views[0].flip(2), views[1].flip(2, 3)]).roll(1, 1), views)
    return views, torch.where((blots[1] | everywhere[0])[:, 0], torch.inf, label)


def lowered(views: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Move the top view down, which adds to every disparity: far things too are then seen at all levels."""
    height = views.shape[3]
    shift = torch.where(
        _chance(views, 0.35), _uniform(views, 0, height / 6), _uniform(views, 0, 4) * _chance(views, 0.5)
    )
    shift = shift[0].long()
    rows = (torch.arange(height, device=views.device)[:, None] - shift).abs()
    return torch.stack([views[0].gather(2, rows.expand_as(views[0])), views[1]]), label + shift[:, 0]


def zoomed(views: Tensor, label: Tensor, zoom: int) -> tuple[Tensor, Tensor]:
    """Enlarge a part of some samples, faults and all, as a network with `zoom` will enlarge its input."""
    height, width = label.shape[1:]
    part, chosen = (..., slice(-(-height // zoom)), slice(-(-width // zoom))), _chance(views, 0.5)
    large = enlarged(views[part].flatten(0, 1), zoom).unflatten(0, (2, -1))[..., :height, :width].clamp(0, 1)
    large_label = label[part].repeat_interleave(zoom, 1).repeat_interleave(zoom, 2)[:, :height, :width] * zoom
    return torch.where(chosen, large, views), torch.where(chosen[0, :, 0], large_label, label)


def augment(top: Tensor, bottom: Tensor, label: Tensor, kind: str, zoom: int = 1) -> tuple[Tensor, Tensor, Tensor]:
    """B × H × W × 3 uint8 images → B × 3 × H × W."""
    views = torch.stack([top, bottom]).permute(0, 1, 4, 2, 3).contiguous() / 255
    if kind == "paper":
        views = jitter(views)
    elif kind == "cameras":
        mirrored = _chance(views, 0.5)
        views, label = torch.where(mirrored, views.flip(4), views), torch.where(mirrored[0, :, 0], label.flip(2), label)
        views, label = unmatched(*lowered(views, label))
        views = camera_faults(coloured_light(jitter(views, hue=0.5)))
    if zoom > 1 and kind != "none":
        views, label = zoomed(views, label, zoom)
    views = (views * 255).round().to(torch.uint8)
    return views[0], views[1], label
