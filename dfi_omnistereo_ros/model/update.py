"""One iteration: stacked convolutional GRUs turn matching costs into a correction of the disparity."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import NetworkConfig
from .layers import conv, neighbour_steps, planar, resize
from .photometric import CUES
from .propagation import DIRECTIONS, OFFER_CUES
from .volume import TAPS


class JoinedConv(nn.Conv2d):
    """Takes its input in parts, so that `quantized.StateConv` can stand in for it."""

    def __init__(self, inputs: int, outputs: int, kernel: int):
        super().__init__(inputs, outputs, kernel, padding=kernel // 2)

    def forward(self, *parts: Tensor) -> Tensor:
        return super().forward(torch.cat(parts, dim=1))


class ConvGru(nn.Module):
    def __init__(self, hidden: int, inputs: int, gate_kernel: int):
        super().__init__()
        self.gates: Any = JoinedConv(hidden + inputs, 2 * hidden, gate_kernel)  # z, then r
        self.candidate: Any = JoinedConv(hidden + inputs, hidden, 3)

    def forward(self, state: Tensor, inputs: list[Tensor], context: Tensor | None) -> Tensor:
        width = state.shape[1]
        gates = self.gates(state, *inputs)
        z, r = (gates if context is None else gates.add_(context[:, : 2 * width])).sigmoid_().chunk(2, dim=1)
        q = self.candidate(r * state, *inputs)
        return torch.lerp(state, (q if context is None else q.add_(context[:, 2 * width :])).tanh_(), z)


class FromPlanes(nn.Linear):
    """A 1 × 1 convolution from one plane per channel to channels-last, without a copy between the layouts."""

    def __init__(self, inputs: int, outputs: int):
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return torch.bmm(x.flatten(2).mT, self.weight.T.expand(len(x), -1, -1)).mT.unflatten(2, x.shape[2:])


class CompactHead(nn.Module):
    """Gives what `Offers.decide` takes."""

    def __init__(self, width: int):
        super().__init__()
        self.state, self.offers = conv(width, width, 1), FromPlanes(OFFER_CUES, width)
        self.output = conv(width, 2 + DIRECTIONS, 1)
        assert self.output.bias is not None
        nn.init.constant_(self.output.bias[2:], -4.0)  # most cells should keep their own disparity

    def forward(self, state: Tensor, cues: Tensor) -> Tensor:
        return planar(self.output, self.state(state).add_(self.offers(cues)).relu_())


class CompactMotion(nn.Module):
    """Sees the disparity only as steps to its neighbours, so what it learns holds at every distance."""

    def __init__(self, width: int):
        super().__init__()
        self.mix, self.spread = conv(2 * TAPS + CUES + 9, width, 1), conv(width, width)
        self.offers = FromPlanes(OFFER_CUES, width)

    def forward(self, costs: list[Tensor], disparity: Tensor, cues: Tensor) -> Tensor:
        steps = neighbour_steps(disparity, "replicate").clamp(-2, 2).permute(0, 2, 3, 1)
        x = torch.cat([*costs, steps.to(costs[0].dtype)], dim=-1).permute(0, 3, 1, 2)
        return self.spread(self.mix(x).add_(self.offers(cues)).relu_()).relu_()


class PublishedMotion(nn.Module):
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
        weight, bias = F.pad(self.join.weight, (0, 0, 0, 0, 0, 0, 0, 1)), F.pad(self.join.bias, (0, 1))
        motion = F.conv2d(x, weight, bias, padding=1)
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


def _pool(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, stride=2, padding=1)


class Update(nn.Module):
    def __init__(self, config: NetworkConfig):
        super().__init__()
        width, levels, published = config.hidden, config.gru_levels, config.family == "published"
        self.motion = PublishedMotion() if published else CompactMotion(width)
        self.grus = nn.ModuleList(
            ConvGru(width, width * (1 if level == levels - 1 else 2), 3 if published else 1) for level in range(levels)
        )
        self.head = nn.Sequential(conv(width, 256), nn.ReLU(True), ThinConv(256)) if published else CompactHead(width)

    def forward(
        self, hidden: list[Tensor], context: list[Tensor] | None, costs: list[Tensor], disparity: Tensor, *cues: Tensor
    ) -> tuple[list[Tensor], Tensor]:
        """Returns the new states, updated from coarse to fine, and the head's output. `cues` are those of `Offers`."""
        hidden = list(hidden)
        for level in reversed(range(len(hidden))):
            finer = _pool(hidden[level - 1]) if level else self.motion(costs, disparity, *cues)
            coarser = [resize(x, finer.shape[2:]).to(finer.dtype) for x in hidden[level + 1 : level + 2]]
            hidden[level] = self.grus[level](hidden[level], [finer, *coarser], context[level] if context else None)
        return hidden, self.head(hidden[0], *cues).float()
