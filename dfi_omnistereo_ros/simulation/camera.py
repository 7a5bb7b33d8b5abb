"""Pictures of a scene, and the faults that real cameras add to them."""

import cv2
import numpy as np
from numpy.random import Generator

from .scene import Scene, Vector

_SUBPIXELS = np.array([[-0.375, -0.125], [0.125, -0.375], [0.375, 0.125], [-0.125, 0.375]], np.float32)


def photograph(scene: Scene, origin: Vector, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H × W × 3 unit rays → colours (1 is white) and distances. Only pixels on outlines are supersampled."""
    down, across = np.gradient(rays, axis=(0, 1))
    pixel_angle = float(np.linalg.norm(down[len(rays) // 2, 0]))
    colour, distance, surface = scene.trace(origin, rays.reshape(-1, 3), pixel_angle)
    surface, kernel = surface.reshape(rays.shape[:2]), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    outline = np.flatnonzero(cv2.morphologyEx(surface, cv2.MORPH_GRADIENT, kernel))
    if outline.size:
        centre, down, across = (x.reshape(-1, 3)[outline] for x in (rays, down, across))
        extra = np.concatenate([centre + y * down + x * across for y, x in _SUBPIXELS])
        colour[outline] = (colour[outline] + scene.trace(origin, extra, pixel_angle)[0].reshape(4, -1, 3).sum(0)) / 5
    return np.ascontiguousarray(colour).reshape(rays.shape), distance.reshape(rays.shape[:2])


def develop(colour: np.ndarray, rng: Generator, blur: float = 0.0, noise: float = 0.0, jpeg: int = 0) -> np.ndarray:
    """To 8 bits, through a lens (`blur`, pixels), a sensor (`noise`, grey levels) and a codec (`jpeg`, quality)."""
    if blur > 0.2:
        colour = cv2.GaussianBlur(colour, (0, 0), blur)
    levels = colour * np.float32(255)
    if noise:
        levels += rng.standard_normal(colour.shape, np.float32) * np.float32(noise)
    image = np.clip(levels + 0.5, 0, 255).astype(np.uint8)
    if jpeg:
        return np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, jpeg])[1], cv2.IMREAD_COLOR)
        )
    return image
