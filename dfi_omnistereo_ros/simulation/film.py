"""From linear light to 8 bits."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from .scenes.textures import log_uniform


@dataclass(frozen=True)
class Film:
    gain: float = 1.0
    shoulder: float = 0.0  # how gently highlights approach white; at 0 they clip
    gamma: float = 2.0
    blur: float = 0.45  # of the lens, pixels
    noise: float = 0.0  # of the sensor, grey levels

    @classmethod
    def random(cls, rng: Generator, light: np.ndarray) -> "Film":
        """Exposed for `light`."""
        gain = exposure(light, rng.uniform(0.8, 1.3)) * log_uniform(rng, 0.6, 1.5)
        return cls(gain, max(rng.uniform(-0.15, 1), 0), rng.uniform(1.8, 2.4), rng.uniform(0.3, 0.55))

    def develop(self, light: np.ndarray, rng: Generator) -> np.ndarray:
        """Dithered, as contours in a smooth gradient would be a texture to match."""
        light = cv2.GaussianBlur(light, (0, 0), self.blur) * np.float32(self.gain)
        levels = cv2.pow(light / (1 + np.float32(self.shoulder) * light), 1 / self.gamma) * np.float32(255)
        levels += rng.random(light.shape, np.float32)
        if self.noise:
            levels += rng.standard_normal(light.shape, np.float32) * np.float32(self.noise)
        return levels.clip(0, 255).astype(np.uint8)


def exposure(light: np.ndarray, brightest: float = 1.0) -> float:
    """The gain that makes a picture mid-grey, unless a tenth of it would then exceed `brightest`."""
    levels = np.sqrt(light[::4, ::4].clip(1e-4, 4))
    return min(0.48 / float(levels.mean()), brightest / float(np.quantile(levels, 0.9))) ** 2
