"""The range of each map, found by running the plain network once on a drawn pair. 8 bits are fitted to it."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ...fused.convolution import Coding, floats

_SIZE = (256, 256)
_SHAPES = 120
_LARGEST_DISPARITY = 100  # pixels
_HEADROOM = 1.25  # for what real images have and the drawn ones lack
_LEAST_SHARE = 0.6  # of the widest channel's range: a channel may be quiet on this pair only


def drawn_pair() -> list[Tensor]:
    """Top and bottom, 1 × 3 × H × W: overlapping ellipses of all sizes, colours, contrasts and distances."""
    random = np.random.default_rng(0)
    height, width = _SIZE
    top, bottom = np.full((2, height, width, 3), 255, np.uint8)
    texture = cv2.GaussianBlur(random.normal(0, 3, (height, width, 3)).astype(np.float32), (0, 0), 1)
    for nearness in np.linspace(0, 1, _SHAPES):
        outline = np.zeros(_SIZE, np.uint8)
        axes = np.exp(random.uniform(1, 5.5 - 2 * nearness, 2))
        cv2.ellipse(
            outline, (random.uniform(0, width, 2).tolist(), axes.tolist(), random.uniform(0, 180)), 1, cv2.FILLED
        )
        rows, columns = np.divmod(np.flatnonzero(outline), width)
        contrast = random.choice([0, 2, 8, 40])
        colours = (random.uniform(-40, 295, 3) + texture[rows, columns] * contrast).clip(0, 255)
        bottom[rows, columns] = colours
        top[(rows + round(_LARGEST_DISPARITY * nearness**2)) % height, columns] = colours * 0.9
    return [torch.from_numpy(image)[None].permute(0, 3, 1, 2) for image in (top, bottom)]


class Calibration:
    """Gives each map's coding. In a floating-point `dtype` that is the plain value, and nothing is run."""

    def __init__(self, network: Any, dtype: torch.dtype):
        self.dtype = dtype
        self._seen: dict[tuple[nn.Module, str], list[Tensor]] = {}  # each channel's least and largest values
        if dtype.is_floating_point:
            return
        hooks = [module.register_forward_hook(self._record) for module in network.modules()]
        with torch.inference_mode():
            network(*drawn_pair(), network.conventions.iterations)
        for hook in hooks:
            hook.remove()

    def _record(self, module: nn.Module, inputs: Any, output: Any) -> None:
        for side, x in (("input", inputs[0]), ("output", output)):
            if isinstance(x, Tensor) and x.ndim == 4 and x.is_floating_point():
                values = x.movedim(1, 3).flatten(0, 2)
                self._seen.setdefault((module, side), []).extend([values.amin(0), values.amax(0)])

    def measured(self, inputs: Iterable[nn.Module] = (), outputs: Iterable[nn.Module] = ()) -> Coding:
        """One coding for the inputs of some modules and the outputs of others."""
        if self.dtype.is_floating_point:
            return floats(self.dtype)
        keys = [*((module, "input") for module in inputs), *((module, "output") for module in outputs)]
        extremes = torch.stack([values for key in keys for values in self._seen[key]]) * _HEADROOM
        low = extremes.amin(0).clamp(max=0)
        high = extremes.amax(0).clamp(min=1e-3)
        widening = (_LEAST_SHARE * (high - low).max() / (high - low)).clamp(min=1)
        return Coding.spanning(low * widening, high * widening)

    def within(self, *bounds: float) -> Coding:
        """For maps that are known to lie within ± these: one for all channels, or one for each."""
        limits = torch.tensor(bounds)
        return floats(self.dtype) if self.dtype.is_floating_point else Coding.spanning(-limits, limits)
