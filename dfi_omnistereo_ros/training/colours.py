"""Changes of colour that both views share. `views` are 2 × B × 3 × H × W, 0..1."""

import math

from torch import Tensor

from .randomness import chance, uniform

_LUMA = (0.299, 0.587, 0.114)


def grey(views: Tensor) -> Tensor:
    return views[:, :, 0:1] * _LUMA[0] + views[:, :, 1:2] * _LUMA[1] + views[:, :, 2:3] * _LUMA[2]


def raised(views: Tensor, power: Tensor) -> Tensor:
    return (views.clamp(min=1e-4).log() * power).exp()


def jitter(views: Tensor, hue: float = 0.096) -> Tensor:
    """The paper's: brightness, contrast, saturation and hue."""
    views = views * uniform(views, 0.7, 1.3)
    luma = grey(views)
    # Turning colours about the grey axis shifts their hue.
    angle = uniform(views, -hue, hue) * 2 * math.pi
    axis = views.mean(2, keepdim=True)
    turned = axis + (views - axis) * angle.cos() + (views.roll(1, 2) - views.roll(-1, 2)) * angle.sin() / 3**0.5
    views = luma + (turned - luma) * uniform(views, 0, 1.4)
    mean = luma.mean((0, 3, 4), keepdim=True)
    return (mean + (views - mean) * uniform(views, 0.7, 1.3)).clamp(0, 1)


def coloured_light(views: Tensor) -> Tensor:
    """A strong cast and a wrong exposure, as in a lamp-lit room."""
    tone = (uniform(views, -0.6, 0.4) + uniform(views, -0.5, 0.5, channels=3)) * chance(views, 0.25)
    return raised(views, tone.exp()) * (-0.3 * tone).exp()
