"""Pictures and distances of a scene, along any rays."""

from functools import lru_cache
from typing import Any

import numpy as np

from .denoising import BOUNCED_STEP, compose, smooth
from .devices import Cpu, Device
from .shading import EXACT_PLANES, NOISY_PLANES, measure, shade
from .traversal import FAR
from .world import Scene, Stock


class Renderer:
    """Rays are H × W × 3 unit vectors in the frame of a camera, whose attitude is a rotation matrix."""

    def __init__(self, stock: Stock, device: Device | None = None):
        self._device = device or Cpu()
        self._stock = Stock(*map(self._device.upload, stock))
        self._buffer = lru_cache(16)(lambda purpose, *shape: self._device.empty(shape))

    def load(self, scene: Scene) -> None:
        self._scene = Scene(*map(self._device.upload, scene))

    def distances(self, position: Any, attitude: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """H × W metres, infinite for the sky."""
        height, width = rays.shape[:2]
        buffer = self._buffer("distances", height, width)
        self._device.run(measure, (*self._view(position, attitude, rays), buffer), height, width)
        distances = self._device.download(buffer)
        distances[distances >= FAR] = np.inf
        return distances

    def colours(
        self, position: Any, attitude: np.ndarray, rays: np.ndarray, grid: int = 2, bounces: int = 1, seed: int = 0
    ) -> np.ndarray:
        """H × W × 3 linear light, from `grid` × `grid` paths for each pixel."""
        height, width = rays.shape[:2]
        samples = (height * grid, width * grid)
        exact = self._buffer("exact", EXACT_PLANES, *samples)
        light = self._buffer("light", NOISY_PLANES, *samples)
        spare = self._buffer("spare", NOISY_PLANES, *samples)
        colours = self._buffer("colours", height, width, 3)
        self._device.run(shade, (*self._view(position, attitude, rays), exact, light, grid, bounces, seed), *samples)
        for level in range(BOUNCED_STEP.bit_length()):
            self._device.run(smooth, (exact, light, spare, 1 << level), *samples)
            light, spare = spare, light
        self._device.run(compose, (exact, light, colours, grid), height, width)
        return self._device.download(colours)

    def _view(self, position: Any, attitude: np.ndarray, rays: np.ndarray) -> tuple[Any, ...]:
        pose = np.concatenate([attitude.T.ravel(), position]).astype(np.float32)
        return self._stock, self._scene, self._device.upload(pose), self._device.upload(np.asarray(rays, np.float32))
