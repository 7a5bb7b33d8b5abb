"""One pair's result."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..geometry.rig import Rig
from ..geometry.sphere import Grid, disparity_from_range
from ..mapping.floor import Floor, find_floor
from ..mapping.scan import laser_scan
from ..settings import ScanSettings
from .cloud import POINT
from .odometry import Odometry


class Maps(NamedTuple):
    """What a pipeline computes: rows × columns in the bottom camera's own pixels, on the matcher's device."""

    depth: Tensor  # radial metres; NaN where a filter failed
    confidence: Tensor
    colour: Tensor
    unfiltered_depth: Tensor  # NaN only where nothing was matched: under the mask, or out of view
    too_near: Tensor | None = None  # probability that the surface is nearer than the search reaches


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

    def __init__(self, maps: Maps, grid: Grid, rig: Rig, scan_settings: ScanSettings | None = None):
        self.maps = maps
        self.grid = grid
        self.rig = rig
        self.scan_settings = scan_settings
        self.odometry: Odometry | None = None

    @property
    def elevation_deg(self) -> tuple[float, float]:
        """(low, high): the band that the arrays cover."""
        return self.grid.band_deg

    def finished(self) -> "Frame":
        """Wait for the device: a GPU may still be computing this frame."""
        if self.maps.depth.is_cuda:
            torch.cuda.synchronize(self.maps.depth.device)
        return self

    @cached_property
    def disparity(self) -> np.ndarray:
        """Degrees; NaN where depth is."""
        elevations = self.grid.elevations * self.rig.bottom.up
        return disparity_from_range(self.depth, elevations, self.rig.baseline) * np.float32(180 / np.pi)

    @cached_property
    def depth(self) -> np.ndarray:
        """Radial metres; NaN where unknown."""
        return to_numpy(self.maps.depth)

    @cached_property
    def confidence(self) -> np.ndarray:
        """0..1; 0 under the mask."""
        return to_numpy(self.maps.confidence)

    @cached_property
    def colour(self) -> np.ndarray:
        """The bottom image on the same pixels, uint8 RGB."""
        return to_numpy(self.maps.colour)

    @cached_property
    def points(self) -> np.ndarray:
        """rows × columns × 3 metres: x forward, y left, z up."""
        depth = self.maps.depth
        return to_numpy(torch.stack((_rays(self.grid, 1, depth.device) * depth).unbind(), dim=-1))

    @cached_property
    def floor(self) -> Floor | None:
        """The plane that the robot stands on, if it shows."""
        height = self.scan_settings.camera_height if self.scan_settings else 0.0
        return find_floor(to_numpy(self.maps.unfiltered_depth), self.confidence, self.grid, self.rig.bottom.up, height)

    @cached_property
    def scan(self) -> np.ndarray:
        """720 ranges in metres, counter-clockwise from straight behind. +Inf is free, and NaN is unknown."""
        return laser_scan(self.depth, self.grid, self.rig, self.scan_settings or ScanSettings())

    def cloud(self, stride: int = 1, max_range: float = np.inf) -> np.ndarray:
        """rows × columns `POINT` records, with NaN for the unknown."""
        depth = self.maps.depth[::stride, ::stride]
        xyz = _rays(self.grid, stride, depth.device) * torch.where(depth > max_range, torch.nan, depth)
        red, green, blue = (plane.int() for plane in self.maps.colour[::stride, ::stride].unbind(2))
        rgb = blue.add_(green, alpha=1 << 8).add_(red, alpha=1 << 16)
        return to_numpy(torch.stack([*xyz.view(torch.int32), rgb], dim=-1)).view(POINT)[..., 0]
