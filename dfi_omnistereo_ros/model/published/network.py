"""The published network (Endres et al., IROS 2025)."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from ...errors import InputError
from ..config import CELL, Conventions, NetworkConfig
from ..foundation.decoder import DepthFoundation
from ..layers import conv
from ..network import StereoNetwork
from ..onednn import has_vnni
from ..prediction import Prediction
from ..update import UpdateBlock
from ..upsampling import upsample
from .front_end import FrontEnd
from .quantized import quantize
from .update import MotionEncoder, ThinConv
from .upsampling import UpsamplingMask

_HIDDEN = 128  # GRU width
_DEG_PER_PX = 0.1875


@dataclass(frozen=True, kw_only=True)
class PublishedConfig(NetworkConfig):
    family = "published"
    always_wraps = True  # as the authors' code does

    backbone_config: dict[str, Any] | None = None  # set where the foundation encoder travels inside the checkpoint
    taps: tuple[int, int, int, int] = (-4, -3, -2, -1)  # transformer blocks that the decoder reads, from the end
    wrap: int = 64
    limits_px: tuple[float, float] = (0.048 / _DEG_PER_PX, 23 / _DEG_PER_PX)


class PublishedNetwork(StereoNetwork[PublishedConfig]):
    def __init__(self, config: PublishedConfig, conventions: Conventions):
        super().__init__(config, conventions)
        if not config.backbone:
            raise InputError("the published design needs a backbone")
        self.front = FrontEnd(DepthFoundation(config.backbone, config.taps, config.backbone_config))
        self.mask = UpsamplingMask(nn.Sequential(conv(_HIDDEN, 32), nn.ReLU(True)), 32, "batch")
        head = nn.Sequential(conv(_HIDDEN, 256), nn.ReLU(True), ThinConv(256))
        self.update = UpdateBlock(MotionEncoder(), head, _HIDDEN, levels=3, gate_kernel=3)

    def predict(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        disparity, look_up, hidden, context, guide, masks = self.front(
            images, margin, self.conventions.search_direction
        )
        limits = [limit / CELL for limit in self.config.limits_px]
        disparity = disparity.clamp(*limits)
        sequence = [upsample(disparity, mask, "constant") for mask in masks]
        for step in range(iterations):
            disparity = disparity.detach()
            hidden, change = self.update(hidden, context, look_up(disparity), disparity)
            disparity = (disparity + change).clamp(*limits)
            if self.training or step == iterations - 1:
                sequence.append(upsample(disparity, self.mask(hidden[0], guide), "constant"))
        confidence = _convergence(change.detach())
        return Prediction(sequence[-1], confidence, sequence=sequence if self.training else ())

    def frozen_for_cpu(self, dtype: torch.dtype, int8: bool) -> Self:
        super().frozen_for_cpu(dtype, int8)
        if int8 and dtype == torch.bfloat16 and has_vnni():
            quantize(self.update)
        return self


def _convergence(change: Tensor) -> Tensor:
    """This network learns no confidence. In its place: 0.5 where the last iteration still moved by 1 px."""
    return -2 * (change.abs() * CELL + 1e-3).log()[:, 0].repeat_interleave(CELL, 1).repeat_interleave(CELL, 2)
