"""What every data set gives to training and evaluation."""

from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.rig import Rig


class Labels(NamedTuple):
    """H × W in the bottom view; NaN where there is none."""

    depth: np.ndarray  # radial metres
    disparity_deg: np.ndarray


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
