"""One iteration: look up the evidence around the present disparity, and correct it."""

import torch
from torch import Tensor, nn

from ..layers import conv, neighbour_steps
from ..photometric import CUES as PHOTOMETRIC_CUES
from ..volume import TAPS
from .layers import layer

CHANGE_UNIT = 0.25  # cells
_BOTTLENECK = 32
_CUES = TAPS + PHOTOMETRIC_CUES + 9 + 1


def cues(costs: Tensor, photometric: Tensor, disparity: Tensor, peak_share: Tensor) -> Tensor:
    """B × h × w × N look-ups and B × 1 × h × w maps → B × _CUES × h × w."""
    steps = (neighbour_steps(disparity, "replicate") * 2).tanh()  # slopes stay linear, and edges saturate
    maps = torch.cat([steps, peak_share / 2], dim=1).permute(0, 2, 3, 1)
    return torch.cat([costs, photometric.to(costs.dtype), maps.to(costs.dtype)], dim=3).permute(0, 3, 1, 2)


class UpdateBlock(nn.Module):
    """A residual block in place of the usual GRU: over two iterations, gates cost more than they bring."""

    def __init__(self, width: int):
        super().__init__()
        self.entry = layer(_CUES, width, 1)
        self.first = layer(width, _BOTTLENECK)
        self.second = layer(_BOTTLENECK, width)
        self.change = conv(width, 1, 1)
        nn.init.zeros_(self.change.weight)

    def forward(self, hidden: Tensor, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the new hidden state, and the change of the disparity in cells."""
        x = self.refined(hidden, evidence)
        return x, self.change(x).float() * CHANGE_UNIT

    def refined(self, hidden: Tensor, evidence: Tensor) -> Tensor:
        x = self.entry(evidence, added=hidden)
        return self.second(self.first(x), added=x)
