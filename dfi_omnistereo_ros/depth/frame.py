"""One pair's result."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from ..geometry.rig import Rig
from ..geometry.sphere import Grid, disparity_from_range
from ..mapping.floor import Floor, find_floor
from ..mapping.level import BEAMS
from ..mapping.points import Evidence
from ..mapping.scan import Scan, laser_scan
from ..settings import Filters, ScanSettings
from .blas import one_blas_thread
from .cloud import POINT
from .completion import add_patches, missing_from
from .odometry import Odometry
from .repetition import repeating_pixels
from .sky import sky_pixels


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
def _rays(grid: Grid, stride: int) -> np.ndarray:
    """3 × rows × columns."""
    return np.moveaxis(grid.rays()[::stride, ::stride], 2, 0).copy()


class Frame:
    """Float32 arrays in the bottom camera's own pixels and frame. Each is worked out when first read.

    Without `filters`, as evaluation needs it, the depth is the matcher's own.
    """

    def __init__(self, maps: Maps, grid: Grid, rig: Rig, filters: Filters | None = None):
        self.maps = maps
        self.grid = grid
        self.rig = rig
        self.odometry: Odometry | None = None
        self.filters = filters
        self.scan_settings = ScanSettings()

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
        if self.filters is None:
            return to_numpy(self.maps.depth)
        depth = to_numpy(self.maps.depth.clone())
        if self._refused is not None:
            np.copyto(depth, np.nan, where=self._refused)
        if self._scan is not None:
            faces = self._scan.faces
            if self._refused is not None:
                faces = faces.subset(~self._refused.take(faces.centres))
            for patches in (missing_from(depth, self._scan.obstacles), faces, self._scan.slats):
                add_patches(depth, patches, self._unfiltered_depth, self.filters)
        return depth

    @cached_property
    def confidence(self) -> np.ndarray:
        """0..1; 0 under the mask, on the sky, and where the image repeats along the search."""
        return self._own_confidence if self._refused is None else self._own_confidence * ~self._refused

    @cached_property
    def colour(self) -> np.ndarray:
        """The bottom image on the same pixels, uint8 RGB."""
        return to_numpy(self.maps.colour)

    @cached_property
    def points(self) -> np.ndarray:
        """rows × columns × 3 metres: x forward, y left, z up."""
        return cv2.merge([*(_rays(self.grid, 1) * self.depth)])

    @cached_property
    @one_blas_thread()
    def floor(self) -> Floor | None:
        """The plane that the robot stands on, if it shows."""
        height = self.scan_settings.camera_height
        return find_floor(self._unfiltered_depth, self._own_confidence, self.grid, self.rig.bottom.up, height)

    @cached_property
    def scan(self) -> np.ndarray:
        """720 ranges in metres, anticlockwise from straight behind. +Inf is free, and NaN is unknown."""
        if self._scan is None:
            return np.full(BEAMS, np.nan, np.float32)
        ranges = self._scan.ranges
        return np.where(ranges > (self.filters or Filters()).max_range, np.float32(np.inf), ranges)

    def cloud(self, stride: int = 1, max_range: float = np.inf) -> np.ndarray:
        """rows × columns `POINT` records, with NaN for the unknown."""
        depth = np.array(self.depth[::stride, ::stride])
        np.copyto(depth, np.nan, where=depth > max_range)
        bgra = cv2.cvtColor(self.colour[::stride], cv2.COLOR_RGB2BGRA)
        rgb = bgra.view("<u4")[:, ::stride, 0] & 0xFFFFFF
        return cv2.merge([*(_rays(self.grid, stride) * depth), rgb.view(np.float32)]).view(POINT)[..., 0]

    @cached_property
    def _unfiltered_depth(self) -> np.ndarray:
        return to_numpy(self.maps.unfiltered_depth)

    @cached_property
    def _own_confidence(self) -> np.ndarray:
        return to_numpy(self.maps.confidence)

    @cached_property
    def _repeating(self) -> np.ndarray | None:
        return repeating_pixels(self.colour, self.grid) if self.filters else None

    @cached_property
    def _refused(self) -> np.ndarray | None:
        """Where the image cannot be matched, whatever the network says."""
        if not self.filters:
            return None
        sky = sky_pixels(self.colour, self._own_confidence, self.grid, self.rig.bottom.up)
        if sky is None or self._repeating is None:
            return self._repeating if sky is None else sky
        return sky | self._repeating

    @cached_property
    @one_blas_thread()
    def _scan(self) -> Scan | None:
        """None without a floor to start from."""
        settings = self.scan_settings
        if (floor := self.floor or Floor.level(settings.camera_height, self.rig.bottom.up)) is None:
            return None
        too_near = None if self.maps.too_near is None else to_numpy(self.maps.too_near)
        depth = self._unfiltered_depth
        if self.rig.mask:  # it may hide an upright's foot, and the robot's motion then gives the only good range
            known = to_numpy(self.maps.depth)
            depth = np.where(np.isnan(known), depth, known)
        evidence = Evidence(depth, self._own_confidence, self.colour, too_near, self._repeating)
        min_confidence = (self.filters or Filters()).min_confidence
        return laser_scan(evidence, self.grid, floor, self.rig.baseline, settings, min_confidence)
