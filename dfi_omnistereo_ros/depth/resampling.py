"""Carrying out a rectification: with OpenCV on the CPU, or with PyTorch on the matcher's device."""

from typing import Protocol

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry.rectification import Lookup, Rectifier, Resampler, Views


class PairResampler(Protocol):
    rectifier: Rectifier
    back: Lookup | None  # where each of the bottom camera's own pixels lies in the rectified image, if elsewhere

    def rectify(self, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        """The rectified top and bottom image, and the bottom one in its own pixels: H × W × 3 uint8."""
        ...

    def to_own_pixels(self, values: Tensor, nearest: bool = False) -> Tensor:
        """A rectified H × W map as the bottom camera sees it."""
        ...


def to_tensor(array: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """Without a copy where PyTorch allows it, and without waiting for a GPU."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device, non_blocking=True)


class OpenCvResampler:
    def __init__(self, rectifier: Rectifier):
        self.rectifier = rectifier
        self.back = rectifier.way_back() if rectifier.moves_bottom else None

    def rectify(self, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        top, bottom = self.rectifier(views)
        colour = self.rectifier.own_view(views[1]) if self.back else bottom.copy()  # the caller may reuse its buffer
        return to_tensor(top), to_tensor(bottom), to_tensor(colour)

    def to_own_pixels(self, values: Tensor, nearest: bool = False) -> Tensor:
        if not self.back:
            return values
        interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        return to_tensor(cv2.remap(values.numpy(), *self.back[:2], interpolation, borderMode=cv2.BORDER_WRAP))


class TorchResampler:
    def __init__(self, rectifier: Rectifier, device: torch.device):
        self.rectifier = rectifier
        self.back = rectifier.way_back() if rectifier.moves_bottom else None
        self._device = device
        resamplers = (rectifier.top, rectifier.bottom, rectifier.own_view)
        self._grids = {one: self._sampling_grid(one.lookup, one.size) for one in resamplers if not one.crop}
        self._back_grid = self._sampling_grid(self.back, self.back.rows.shape) if self.back else None

    def rectify(self, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        top, bottom = (to_tensor(view[0], self._device) for view in views)
        rectified = self._resample(bottom, self.rectifier.bottom)
        colour = self._resample(bottom, self.rectifier.own_view) if self.back else rectified
        return self._resample(top, self.rectifier.top), rectified, colour

    def to_own_pixels(self, values: Tensor, nearest: bool = False) -> Tensor:
        if self._back_grid is None:
            return values
        return _sample(values[None], self._back_grid, "nearest" if nearest else "bilinear")[0]

    def _sampling_grid(self, lookup: Lookup, size: tuple[int, ...]) -> Tensor:
        """For `_sample`, which adds a wrapped column on each side."""
        x = (to_tensor(lookup.columns, self._device) + 1.5) / (size[1] + 2)
        y = (to_tensor(lookup.rows, self._device) + 0.5) / size[0]
        return torch.stack([x, y], dim=-1)[None] * 2 - 1

    def _resample(self, image: Tensor, resampler: Resampler) -> Tensor:
        if resampler.crop and not resampler.level:
            return image[resampler.crop]
        planes = image.permute(2, 0, 1).float()
        if resampler.level:
            planes = F.adaptive_avg_pool2d(planes, resampler.size)
        planes = planes[:, resampler.crop] if resampler.crop else _sample(planes, self._grids[resampler], "bilinear")
        return planes.permute(1, 2, 0).round().to(torch.uint8, memory_format=torch.contiguous_format)


def _sample(planes: Tensor, grid: Tensor, mode: str) -> Tensor:
    wrapped = F.pad(planes, (1, 1), "circular")
    return F.grid_sample(wrapped[None], grid, mode, padding_mode="border", align_corners=False)[0]


def resampler_for(rectifier: Rectifier, device: torch.device) -> PairResampler:
    return OpenCvResampler(rectifier) if device.type == "cpu" else TorchResampler(rectifier, device)
