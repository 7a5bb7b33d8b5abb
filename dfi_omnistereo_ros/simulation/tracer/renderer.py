"""Pictures and distances of a scene, along any rays."""

from typing import Any, Self

import numpy as np

from .denoising import BOUNCED_STEP, compose, smooth
from .devices import Cpu, Device
from .drafting import draft
from .shading import EXACT_PLANES, NOISY_PLANES, measure, shade
from .traversal import FAR
from .world import Scene, Stock

_GRID = 2  # samples along each side of a pixel


class Renderer:
    """Rays are H × W × 3 unit vectors in the frame of a camera, whose attitude is a rotation matrix."""

    def __init__(self, stock: Stock, device: Device | None = None):
        self._device = device or Cpu()
        self._stock = Stock(*map(self._device.upload, stock))

    def load(self, scene: Scene) -> Self:
        self._scene = Scene(*map(self._device.upload, scene))
        return self

    def distances(self, position: Any, attitude: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """H × W metres, infinite for the sky."""
        height, width = rays.shape[:2]
        buffer = self._device.buffer("distances", height, width)
        self._device.run(measure, (*self._view(position, attitude, rays), buffer), height, width)
        return self._download_distances(buffer)

    def draft(self, position: Any, attitude: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Colours and distances, many times sooner: the light is direct, and casts no shadows."""
        height, width = rays.shape[:2]
        view = self._view(position, attitude, rays)
        colours = self._device.buffer("colours", height, width, 3)
        distances = self._device.buffer("distances", height, width)
        sides = self._device.buffer("sides", height, width)
        for grid in (1, _GRID):
            self._device.run(draft, (*view, colours, distances, sides, grid), height, width)
        return self._device.download(colours), self._download_distances(distances)

    def colours(
        self, position: Any, attitude: np.ndarray, rays: np.ndarray, bounces: int = 1, seed: int = 0
    ) -> np.ndarray:
        """H × W × 3 linear light, path-traced. With no `bounces`, it is a draft."""
        if not bounces:
            return self.draft(position, attitude, rays)[0]
        height, width = rays.shape[:2]
        samples = (height * _GRID, width * _GRID)
        exact = self._device.buffer("exact", EXACT_PLANES, *samples)
        light = self._device.buffer("light", NOISY_PLANES, *samples)
        spare = self._device.buffer("spare", NOISY_PLANES, *samples)
        colours = self._device.buffer("colours", height, width, 3)
        self._device.run(shade, (*self._view(position, attitude, rays), exact, light, _GRID, bounces, seed), *samples)
        for level in range(BOUNCED_STEP.bit_length()):
            self._device.run(smooth, (exact, light, spare, 1 << level), *samples)
            light, spare = spare, light
        self._device.run(compose, (exact, light, colours, _GRID), height, width)
        return self._device.download(colours)

    def _download_distances(self, buffer: Any) -> np.ndarray:
        distances = self._device.download(buffer)
        distances[distances >= FAR] = np.inf
        return distances

    def _view(self, position: Any, attitude: np.ndarray, rays: np.ndarray) -> tuple[Any, ...]:
        pose = np.concatenate([attitude.T.ravel(), position]).astype(np.float32)
        return self._stock, self._scene, self._device.upload(pose), self._device.upload(np.asarray(rays, np.float32))
