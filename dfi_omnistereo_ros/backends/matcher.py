"""What the pipeline asks of a back end: a rectified pair in, dense disparity out."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from ..model.config import Conventions, NetworkConfig


class Match(NamedTuple):
    """H × W float32 maps on the matcher's device. The caller owns them: no later call overwrites them."""

    disparity: Tensor  # pixels
    confidence: Tensor  # 0..1
    too_near: Tensor | None  # probability that the surface is nearer than the search reaches, if the network learns it


class Matcher(Protocol):
    """A network with its weights, ready to run on one device."""

    model: str  # the preset's name or the checkpoint's path, never `auto`
    backend: str
    device: torch.device
    dtype: torch.dtype
    config: NetworkConfig
    conventions: Conventions

    def __call__(
        self, top: Tensor, bottom: Tensor, iterations: int, *, cyclic: bool = True, elevation: Tensor | None = None
    ) -> Match:
        """Images are H × W × 3 uint8 on `device`. `cyclic` says that the first column follows the last.

        `elevation` holds each row's elevation in radians, where it is known.
        """
        ...
