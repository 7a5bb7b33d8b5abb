"""Correlation along image columns, and reading values back out of it."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .config import LEVELS

RADIUS = 4
TAPS = 2 * RADIUS + 1


def correlate(bottom: Tensor, top: Tensor, groups: int, direction: int) -> Tensor:
    """B × C × h × w features → B × h × w × LEVELS × groups sums of bottom[y] · top[y + direction · d].

    Blocks of LEVELS rows meet the 2 · LEVELS rows that they can match in one matrix product, and the wanted
    diagonals are cut out of it by a reshape. Cost is linear in the height.
    """
    if direction < 0:
        return correlate(bottom.flip(2), top.flip(2), groups, 1).flip(1)
    batch, _, height, width = bottom.shape
    blocks = -(-height // LEVELS)

    def by_column(features: Tensor, count: int) -> Tensor:  # → (B · w · groups) × count × LEVELS × C / groups
        columns = features.unflatten(1, (groups, -1)).permute(0, 4, 1, 3, 2)
        return F.pad(columns, (0, 0, 0, count * LEVELS - height)).reshape(batch * width * groups, count, LEVELS, -1)

    candidates = by_column(top, blocks + 1)
    products = by_column(bottom, blocks) @ torch.cat([candidates[:, :-1], candidates[:, 1:]], dim=2).transpose(2, 3)
    skewed = F.pad(products.flatten(2), (0, LEVELS)).unflatten(2, (LEVELS, 2 * LEVELS + 1))[..., :LEVELS]
    return skewed.reshape(batch, width, groups, -1, LEVELS)[:, :, :, :height].permute(0, 3, 1, 4, 2).contiguous()


def correlate_all_rows(bottom: Tensor, top: Tensor) -> Tensor:
    """B × C × h × w features → B × h × w × h: every row of a column against every other."""
    products = bottom.permute(0, 3, 2, 1) @ top.permute(0, 3, 1, 2)
    return products.transpose(1, 2)


def halve(volume: Tensor) -> Tensor:
    """Average neighbouring pairs along the searched axis of a B × h × w × N volume."""
    return (volume[:, :, :, 0::2] + volume[:, :, :, 1::2]) / 2


def window(volume: Tensor, first: Tensor, count: int) -> Tensor:
    """B × h × w × N → B × h × w × count entries from index `first` (B × h × w × 1) on; indices are clamped."""
    return volume.gather(3, (first + torch.arange(count, device=first.device)).clamp_(0, volume.shape[3] - 1))


class LookUp:
    """Linear interpolation of B × h × w × N volumes at TAPS positions around a point, with zeros outside."""

    def __init__(self, groups: Sequence[Tensor]):
        # With one zero at each end, a clamped index reads zero anywhere outside.
        self.groups = [F.pad(group, (1, 1)) for group in groups]

    def __call__(self, position: Tensor) -> list[Tensor]:
        """B × h × w × 1 float32 → per group, B × h × w × TAPS."""
        floor = position.floor()
        index = floor.long() + torch.arange(1 - RADIUS, RADIUS + 3, device=position.device)
        index = index.clamp_(0, self.groups[0].shape[3] - 1)
        # Blending whole flat arrays is several times faster than blending short rows; each row's last entry is waste.
        fraction = (position - floor).to(self.groups[0].dtype).expand(index.shape).flatten()
        taps = (group.gather(3, index).flatten() for group in self.groups)
        return [torch.lerp(values, values.roll(-1), fraction).view(index.shape)[..., :-1] for values in taps]


def expected_level(logits: Tensor) -> Tensor:
    """B × h × w × LEVELS → B × 1 × h × w: the mean of the distribution."""
    levels = torch.arange(LEVELS, device=logits.device)
    return (logits.float().softmax(-1) * levels).sum(-1)[:, None]


def peak_level(probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """As `expected_level`, over the three levels around the peak: a mean of two surfaces lies on neither.

    Also returns the logit of those levels' share.
    """
    first = (probabilities.max(-1, keepdim=True).indices - 1).clamp_(0, LEVELS - 3)
    weights = window(probabilities, first, 3).float().permute(0, 3, 1, 2).contiguous()
    share = weights.sum(1, keepdim=True)
    return first.permute(0, 3, 1, 2) + (weights[:, 1:2] + 2 * weights[:, 2:]) / share, share_logit(share)


def share_logit(share: Tensor) -> Tensor:
    return share.logit(eps=0.01)
