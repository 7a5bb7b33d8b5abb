"""The update block: stacked convolutional GRUs turn matching costs into a correction of the disparity."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import resize


class JoinedConv(nn.Conv2d):
    """Takes its input in parts, so that an 8-bit convolution can stand in for it."""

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


def _pool(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, stride=2, padding=1)


class UpdateBlock(nn.Module):
    """`motion` encodes the costs for the finest GRU, and `head` reads its state."""

    def __init__(self, motion: nn.Module, head: nn.Module, width: int, levels: int, gate_kernel: int):
        super().__init__()
        self.motion = motion
        self.grus = nn.ModuleList(
            ConvGru(width, width * (1 if level == levels - 1 else 2), gate_kernel) for level in range(levels)
        )
        self.head = head

    def forward(
        self, hidden: list[Tensor], context: list[Tensor] | None, costs: list[Tensor], disparity: Tensor, *cues: Tensor
    ) -> tuple[list[Tensor], Tensor]:
        """Returns the new states, updated coarse to fine, and the head's output. `cues` go to motion and head."""
        hidden = list(hidden)
        for level in reversed(range(len(hidden))):
            finer = _pool(hidden[level - 1]) if level else self.motion(costs, disparity, *cues)
            coarser = [resize(x, finer.shape[2:]).to(finer.dtype) for x in hidden[level + 1 : level + 2]]
            hidden[level] = self.grus[level](hidden[level], [finer, *coarser], context[level] if context else None)
        return hidden, self.head(hidden[0], *cues).float()
