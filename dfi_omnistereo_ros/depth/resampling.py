"""Carrying out a rectification: with OpenCV on the CPU, or with PyTorch on the matcher's device."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry.rectification import Rectifier, Views
from ..geometry.warp import Lattice, Warp


class Resampler(Protocol):
    def rectify(self, rectifier: Rectifier, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        """The rectified top and bottom image, and the bottom one in its own pixels: H × W × 3 uint8."""
        ...

    def pick(self, values: Tensor, warp: Warp) -> Tensor:
        """The nearest pixels of an H × W map. Interpolating would put points between two surfaces."""
        ...

    def interpolate(self, nodes: np.ndarray, lattice: Lattice) -> Tensor:
        """One value per node → one per pixel."""
        ...

    def resize(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        """An H × W map or an H × W × 3 image, bilinearly. The result is always a new tensor."""
        ...


def to_tensor(array: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """Without a copy where PyTorch allows it, and without waiting for a GPU."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device, non_blocking=True)


class OpenCvResampler:
    def rectify(self, rectifier: Rectifier, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        top, bottom = rectifier(views)
        own = rectifier.resample(views[1][rectifier.level], rectifier.own_view)
        return to_tensor(top), to_tensor(bottom), to_tensor(own.copy())  # the caller may reuse its buffer

    def pick(self, values: Tensor, warp: Warp) -> Tensor:
        return torch.from_numpy(warp(values.numpy(), nearest=True))

    def interpolate(self, nodes: np.ndarray, lattice: Lattice) -> Tensor:
        return torch.from_numpy(lattice.interpolate(nodes))

    def resize(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        return torch.from_numpy(cv2.resize(values.numpy(), (shape[1], shape[0])))


class TorchResampler:
    """Only the images and the warps' nodes are uploaded, so a new pose costs the device next to nothing."""

    def __init__(self, device: torch.device):
        self._device = device
        self._sampling_grid = lru_cache(4)(self._make_sampling_grid)

    def rectify(self, rectifier: Rectifier, views: Views) -> tuple[Tensor, Tensor, Tensor]:
        top, bottom = (self._planes(view[0], rectifier) for view in views)
        return (
            self._resample(top, rectifier.top),
            self._resample(bottom, rectifier.bottom),
            self._resample(bottom, rectifier.own_view),
        )

    def pick(self, values: Tensor, warp: Warp) -> Tensor:
        return self._sample(values[None], warp, "nearest")[0]

    def interpolate(self, nodes: np.ndarray, lattice: Lattice) -> Tensor:
        values = to_tensor(nodes, self._device)[None, None]
        steps = (lattice.row_step, lattice.column_step)
        return F.interpolate(values, scale_factor=steps, mode="bilinear")[0, 0][lattice.pixels]

    def resize(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        planes = torch.atleast_3d(values).permute(2, 0, 1)[None].float()
        return F.interpolate(planes, tuple(shape), mode="bilinear")[0].permute(1, 2, 0).squeeze(2)

    def _planes(self, image: np.ndarray, rectifier: Rectifier) -> Tensor:
        planes = to_tensor(image, self._device).permute(2, 0, 1).float()
        size = (rectifier.source.height, rectifier.source.width)
        return F.adaptive_avg_pool2d(planes, size) if rectifier.level else planes

    def _resample(self, planes: Tensor, how: Warp | slice) -> Tensor:
        planes = planes[:, how] if isinstance(how, slice) else self._sample(planes, how, "bilinear")
        return planes.permute(1, 2, 0).round().to(torch.uint8, memory_format=torch.contiguous_format)

    def _sample(self, planes: Tensor, warp: Warp, mode: str) -> Tensor:
        wrapped = F.pad(planes, (1, 1), "circular")
        return F.grid_sample(wrapped[None], self._sampling_grid(warp), mode, "border", align_corners=False)[0]

    def _make_sampling_grid(self, warp: Warp) -> Tensor:
        """For `_sample`, which adds a wrapped column on each side."""
        source = warp.source
        x = (self.interpolate(warp.node_columns, warp.lattice) % source.width + 1.5) / (source.width + 2)
        y = (self.interpolate(warp.node_rows, warp.lattice) + 0.5) / source.height
        return torch.stack([x, y], dim=-1)[None] * 2 - 1


def resampler_for(device: torch.device) -> Resampler:
    return OpenCvResampler() if device.type == "cpu" else TorchResampler(device)
