"""What every data set gives to training and evaluation."""

from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.rig import Rig
from ..geometry.sphere import Grid, disparity_from_range


class Labels(NamedTuple):
    """H × W in the bottom view; NaN where there is none."""

    depth: np.ndarray  # radial metres
    disparity_deg: np.ndarray

    @classmethod
    def from_depth(cls, depth: np.ndarray, grid: Grid, rig: Rig, legacy: bool = False) -> "Labels":
        """`depth` lies on `grid`, in the bottom camera's own pixels."""
        elevations = grid.elevations * rig.bottom.up
        return cls(depth, np.degrees(disparity_from_range(depth, elevations, rig.baseline, legacy)))


class LabelledPair(NamedTuple):
    top: np.ndarray
    bottom: np.ndarray
    labels: Labels  # what is scored
    dense: Labels  # what is trained on, and what the seam is scored against
    scene_type: str
    name: str


class LabelledSet(Protocol):
    rig: Rig
    legacy: bool  # the disparity labels obey Helvipad's first formula

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> LabelledPair: ...
