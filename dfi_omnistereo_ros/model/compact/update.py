"""The motion encoder and the head of the compact update block."""

import torch
from torch import Tensor, nn

from ..layers import conv, neighbour_steps, planar
from ..photometric import CUES
from ..volume import TAPS
from .propagation import CANDIDATE_CUES, DIRECTIONS


class FromPlanes(nn.Linear):
    """A 1 × 1 convolution from one plane per channel to channels-last, without a copy between the layouts."""

    def __init__(self, inputs: int, outputs: int):
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return torch.bmm(x.flatten(2).mT, self.weight.T.expand(len(x), -1, -1)).mT.unflatten(2, x.shape[2:])


class Head(nn.Module):
    """Gives what `propagation.decided` takes."""

    def __init__(self, width: int):
        super().__init__()
        self.state = conv(width, width, 1)
        self.candidates = FromPlanes(CANDIDATE_CUES, width)
        self.activation = nn.ReLU(inplace=True)
        self.output = conv(width, 2 + DIRECTIONS, 1)
        assert self.output.bias is not None
        nn.init.constant_(self.output.bias[2:], -4.0)  # most cells should keep their own disparity

    def forward(self, state: Tensor, cues: Tensor) -> Tensor:
        return planar(self.output, self.activation(self.state(state).add_(self.candidates(cues))))


class MotionEncoder(nn.Module):
    """Sees the disparity only as steps to its neighbours, so what it learns holds at every distance."""

    def __init__(self, width: int):
        super().__init__()
        self.mix = conv(2 * TAPS + CUES + 9, width, 1)
        self.spread = conv(width, width)
        self.candidates = FromPlanes(CANDIDATE_CUES, width)

    def forward(self, costs: list[Tensor], disparity: Tensor, cues: Tensor) -> Tensor:
        steps = neighbour_steps(disparity, "replicate").clamp(-2, 2).permute(0, 2, 3, 1)
        x = torch.cat([*costs, steps.to(costs[0].dtype)], dim=-1).permute(0, 3, 1, 2)
        return self.spread(self.mix(x).add_(self.candidates(cues)).relu_()).relu_()
