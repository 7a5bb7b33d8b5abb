"""One pair's result."""

from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

from ..geometry.rig import Rig
from ..geometry.sphere import Grid
from .cloud import POINT


def to_numpy(tensor: Tensor) -> np.ndarray:
    if not tensor.is_cuda:
        return tensor.contiguous().numpy()
    pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    return pinned.copy_(tensor).numpy()


@lru_cache(4)
def _rays(grid: Grid, stride: int, device: torch.device) -> Tensor:
    """3 × rows × columns."""
    return torch.from_numpy(grid.rays()[::stride, ::stride]).permute(2, 0, 1).contiguous().to(device)


class Frame:
    """Float32 arrays in the bottom camera's own pixels and frame. Each leaves the device when first read."""

    def __init__(self, disparity: Tensor, depth: Tensor, confidence: Tensor, colour: Tensor, grid: Grid, rig: Rig):
        self._disparity, self._depth, self._confidence, self._colour = disparity, depth, confidence, colour
        self.grid, self.rig = grid, rig

    @property
    def elevation_deg(self) -> tuple[float, float]:
        """(low, high): the band that the arrays cover."""
        return self.grid.band_deg

    def finished(self) -> "Frame":
        """Wait for the device: a GPU may still be computing this frame."""
        if self._depth.is_cuda:
            torch.cuda.synchronize(self._depth.device)
        return self

    @cached_property
    def disparity(self) -> np.ndarray:
        """Degrees; NaN where depth is."""
        return to_numpy(self._disparity)

    @cached_property
    def depth(self) -> np.ndarray:
        """Radial metres; NaN where not to be trusted."""
        return to_numpy(self._depth)

    @cached_property
    def confidence(self) -> np.ndarray:
        """0..1; 0 under the mask."""
        return to_numpy(self._confidence)

    @cached_property
    def colour(self) -> np.ndarray:
        """The bottom image on the same pixels, uint8 RGB."""
        return to_numpy(self._colour)

    @cached_property
    def points(self) -> np.ndarray:
        """rows × columns × 3 metres: x forward, y left, z up."""
        return to_numpy(torch.stack((_rays(self.grid, 1, self._depth.device) * self._depth).unbind(), dim=-1))

    def cloud(self, stride: int = 1, max_range: float = np.inf) -> np.ndarray:
        """rows × columns `POINT` records, with NaN for the unknown."""
        depth = self._depth[::stride, ::stride]
        xyz = _rays(self.grid, stride, depth.device) * torch.where(depth > max_range, torch.nan, depth)
        red, green, blue = (plane.int() for plane in self._colour[::stride, ::stride].unbind(2))
        rgb = blue.add_(green, alpha=1 << 8).add_(red, alpha=1 << 16)
        return to_numpy(torch.stack([*xyz.view(torch.int32), rgb], dim=-1)).view(POINT)[..., 0]
