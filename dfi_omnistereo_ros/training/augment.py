"""Augmentation of whole batches on the training device: what changes the pair's geometry, and the order of it all."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .camera_faults import camera_faults
from .colours import coloured_light, jitter
from .randomness import chance, smooth_noise, uniform
from .samples import REFUSED, SKY, Batch

_ZOOMED_SHARE = 0.15
_SHRUNK_SHARE = 0.15


def shrunk(views: Tensor, label: Tensor, elevation: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Halve the B `chosen` samples, as a smaller camera would see them. Their neighbours fill the lower half."""

    def tiled(small: Tensor) -> Tensor:  # … × B × C × H/2 × W/2
        wide = torch.cat([small, small.flip(-1)], dim=-1)
        return torch.cat([wide, wide.roll(1, -4)], dim=-2)

    small_views = F.avg_pool2d(views.flatten(0, 1), 2).unflatten(0, (2, -1))
    mean = F.avg_pool2d(label[:, None], 2)
    corner = label[:, None, ::2, ::2]
    small_label = torch.where((mean - corner).abs() < 1, mean, corner) / 2  # at an edge the mean is on neither side
    rows = elevation.unflatten(1, (-1, 2)).mean(2)
    return (
        torch.where(chosen[:, None, None, None], tiled(small_views), views),
        torch.where(chosen[:, None, None], tiled(small_label)[:, 0], label),
        torch.where(chosen[:, None], torch.cat([rows, rows.roll(1, 0)], dim=1), elevation),
    )


def mirrored(views: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    chosen = chance(views, 0.5)
    return torch.where(chosen, views.flip(4), views), torch.where(chosen[0, :, 0], label.flip(2), label)


def misaligned(views: Tensor) -> Tensor:
    """Move the top view sideways, as alignment leaves it: smoothly, and at times in a step at a stitch seam."""
    width = views.shape[4]
    columns = torch.arange(width, device=views.device)
    smooth = smooth_noise(views, 2) * uniform(views, 0, 1) ** 3
    seam = (columns > uniform(views, 0, width)) * uniform(views, -1.5, 1.5) * chance(views, 0.08)
    source = (columns + (smooth + seam)[0]).clamp(0, width - 1.001).expand_as(views[0])
    left = source.floor()
    top = torch.lerp(views[0].gather(3, left.long()), views[0].gather(3, left.long() + 1), source - left)
    return torch.stack([top, views[1]])


def blotted(views: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Blots that only one camera sees, like the rig's own parts or a hand: the confidence must learn to refuse them."""
    whole_view = chance(views, 0.004, views_apart=True)
    blots = (smooth_noise(views, 5) > 0.9) & chance(views, 0.04, views_apart=True) | whole_view
    other_scenes = torch.stack([views[0].flip(2), views[1].flip(2, 3)]).roll(1, 1)
    plain = uniform(views, 0, 1, views_apart=True)
    views = torch.where(blots, torch.where(chance(views, 0.3), plain, other_scenes), views)
    return views, torch.where((blots[1] | whole_view[0])[:, 0], REFUSED, label)


def lowered(views: Tensor, label: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Move the top view of the B `chosen` samples down, which adds to every disparity: far things reach all levels."""
    height = views.shape[3]
    shift = (uniform(views, 0, 1)[0] ** 2 * height / 10).long() * chosen[:, None, None, None]
    rows = (torch.arange(height, device=views.device)[:, None] - shift).abs()
    top = views[0].gather(2, rows.expand_as(views[0]))
    label = torch.where((label == SKY) & (shift[:, 0] > 0), REFUSED, label + shift[:, 0])
    return torch.stack([top, views[1]]), label


def zoomed(views: Tensor, label: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Enlarge a quarter of the B `chosen` samples, faults and all, as a network with `zoom` enlarges its input."""
    height, width = label.shape[1:]
    middle = (..., slice(height // 4, height // 4 + height // 2), slice(width // 2))
    large = F.interpolate(views[middle].flatten(0, 1), scale_factor=2.0, mode="bicubic").unflatten(0, (2, -1))
    large_label = label[middle].repeat_interleave(2, 1).repeat_interleave(2, 2) * 2
    chosen = chosen[:, None, None]
    return torch.where(chosen[:, None], large.clamp(0, 1), views), torch.where(chosen, large_label, label)


def _like_real_cameras(views: Tensor, label: Tensor, elevation: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    def samples(probability: float) -> Tensor:
        return chance(views, probability).flatten()

    resizable = not any(side % 2 for side in label.shape[1:])
    if resizable:
        views, label, elevation = shrunk(views, label, elevation, samples(_SHRUNK_SHARE))
    perspective = elevation.isnan().all(1)
    enlarge = samples(_ZOOMED_SHARE)
    hidden = samples(0.2) | enlarge  # `match` knows no elevations, so panoramas are also shown without them
    views, label = mirrored(views, label)
    views, label = lowered(views, label, perspective & samples(0.4))
    views, label = blotted(misaligned(views), label)
    views = torch.where(chance(views, 0.6), jitter(views), views)
    views = torch.where(chance(views, 0.15), jitter(views, hue=0.5), views)
    views = camera_faults(coloured_light(views))
    if resizable:
        views, label = zoomed(views, label, enlarge)
    return views, label, torch.where(hidden[:, None], torch.nan, elevation)


def augment(batch: Batch, kind: str) -> Batch:
    """The images come as B × H × W × 3 uint8, and leave as B × 3 × H × W uint8."""
    views = torch.stack([batch.top, batch.bottom]).permute(0, 1, 4, 2, 3).contiguous() / 255
    label = batch.label
    elevation = batch.elevation
    if kind == "paper":
        views = jitter(views)
    elif kind == "cameras":
        views, label, elevation = _like_real_cameras(views, label, elevation)
    top, bottom = (views * 255).round().to(torch.uint8)
    return Batch(top, bottom, label, elevation)
