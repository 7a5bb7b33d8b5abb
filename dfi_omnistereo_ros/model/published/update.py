"""The motion encoder and the head of the published update block."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import conv
from ..volume import TAPS


class MotionEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cost = nn.Sequential(conv(2 * 9 * TAPS, 64, 1), nn.ReLU(True), conv(64, 64), nn.ReLU(True))
        self.shape = nn.Sequential(conv(1, 64, 7), nn.ReLU(True), conv(64, 64), nn.ReLU(True))
        self.join = conv(128, 127)

    def forward(self, costs: list[Tensor], disparity: Tensor) -> Tensor:
        disparity = disparity.to(costs[0].dtype)
        shape = self.shape(disparity).contiguous(memory_format=torch.channels_last)
        x = torch.cat([self.cost(torch.cat(costs, dim=-1).permute(0, 3, 1, 2)), shape], dim=1)
        # 128 outputs run faster than 127, and the spare channel is where the disparity goes.
        assert self.join.bias is not None
        weight = F.pad(self.join.weight, (0, 0, 0, 0, 0, 0, 0, 1))
        motion = F.conv2d(x, weight, F.pad(self.join.bias, (0, 1)), padding=1)
        motion[:, -1:] = disparity
        return motion.relu_()  # which leaves the disparity, always positive, as it is


class ThinConv(nn.Conv2d):
    """A 3 × 3 convolution to one channel, as a matrix product and nine shifts: four times faster on a CPU."""

    def __init__(self, inputs: int):
        super().__init__(inputs, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        height, width = x.shape[2:]
        taps = F.pad((x.permute(0, 2, 3, 1) @ self.weight[0].flatten(1)).float(), (0, 0, 1, 1, 1, 1))
        return sum(
            (taps[:, None, i : i + height, j : j + width, 3 * i + j] for i in range(3) for j in range(3)), self.bias
        )
