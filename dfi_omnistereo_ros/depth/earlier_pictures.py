"""The bottom camera's pictures from a short way back, which make a sideways baseline with the present one."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from .frame import to_numpy

_SPACING_METRES = 0.2
_LEAST_METRES = 0.05
_LIFE_FRAMES = 30


class Picture(NamedTuple):
    colour: np.ndarray
    motion: np.ndarray  # 4 × 4: the present camera in this picture's frame
    age: int  # frames

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.motion[:3, 3]))


class EarlierPictures:
    """It holds at most two."""

    def __init__(self) -> None:
        self._pictures: list[Picture] = []

    def update(self, colour: Tensor, motion: np.ndarray | None) -> Picture | None:
        """The one to compare this frame with. `motion` is the camera's pose in the last frame; None starts afresh."""
        self._pictures = [
            Picture(picture.colour, picture.motion @ motion, picture.age + 1)
            for picture in self._pictures
            if motion is not None and picture.age < _LIFE_FRAMES and picture.colour.shape == colour.shape
        ]
        if not self._pictures or self._pictures[-1].distance > _SPACING_METRES:
            self._pictures = [*self._pictures[-1:], Picture(to_numpy(colour).copy(), np.eye(4), 0)]
        oldest = self._pictures[0]
        return oldest if oldest.distance > _LEAST_METRES else None
