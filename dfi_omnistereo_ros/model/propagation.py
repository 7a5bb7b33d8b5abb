"""Cells that cannot be matched, being hidden or blank, borrow the disparity of a sure cell in their row or column."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .config import LEVELS

DIRECTIONS = 4
OFFER_CUES = 6 * (1 + DIRECTIONS)
_STRIDES = (1, 2, 4, 8, 16)  # together they reach 32 cells
_RANKS_PER_LOGIT = 8  # an offer loses one rank for each cell that it travels
_SURE_ENOUGH = 2.5  # logits; among such cells the nearest wins
_NOBODY = -8.0 * _RANKS_PER_LOGIT * LEVELS


def _packed(disparity: Tensor, sureness: Tensor) -> Tensor:
    """One number that sorts by sureness and carries the disparity along, so a plain maximum picks both."""
    return (sureness.clamp(-4.0, _SURE_ENOUGH) * _RANKS_PER_LOGIT).round() * LEVELS + disparity


def _unpacked(keys: Tensor) -> tuple[Tensor, Tensor]:
    rank = (keys / LEVELS).floor()
    return keys - rank * LEVELS, rank / _RANKS_PER_LOGIT


def _best_within_reach(keys: Tensor, axis: int) -> list[Tensor]:
    """The best key before each cell along `axis`, and the best after it."""
    reach, length = sum(_STRIDES) + 1, keys.shape[axis]
    before = after = F.pad(keys, (0, 0) * (3 - axis) + (reach, reach), value=_NOBODY)
    for stride in _STRIDES:
        left = before.shape[axis] - stride
        before = torch.maximum(before.narrow(axis, 0, left) - stride * LEVELS, before.narrow(axis, stride, left))
        after = torch.maximum(after.narrow(axis, 0, left), after.narrow(axis, stride, left) - stride * LEVELS)
    return [before.narrow(axis, 0, length), after.narrow(axis, reach + 1, length)]


class Offers:
    """Four disparities for each cell, and what speaks for each. It has no weights; the update chooses."""

    def __init__(self, disparity: Tensor, sureness: Tensor, similarity: Tensor):
        """B × 1 × h × w cells and logits that they are right; the B × h × w × LEVELS volume."""
        own, height = _packed(disparity, sureness), disparity.shape[2]
        offered, merit = _unpacked(torch.cat([own, *_best_within_reach(own, 2), *_best_within_reach(own, 3)], dim=1))
        level = offered.round().long().clamp_(0, LEVELS - 1)
        fit = similarity.gather(3, level.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        # A top cell shows one thing. Where a surer and nearer cell lands on it too, this one is hidden.
        landing = (level + torch.arange(height, device=level.device)[:, None]).clamp_(max=height - 1)
        claims = torch.full_like(own, _NOBODY).scatter_reduce(2, landing[:, :1], own, "amax")
        rival, rival_merit = _unpacked(claims.expand_as(landing).gather(2, landing))
        self._steps = offered - disparity
        steps, merit, rival_merit, rival_step = (
            x.to(similarity.dtype) for x in (self._steps, merit, rival_merit, rival - offered)
        )
        cues = [(steps * 2).clamp_(-2, 2), (steps / 4).clamp_(-2, 2), merit / 2, fit.contiguous(), rival_merit / 4]
        self.cues = torch.cat([*cues, rival_step.clamp(-3, 3) / 2], dim=1)  # B × OFFER_CUES × h × w

    def decide(self, output: Tensor) -> tuple[Tensor, Tensor]:
        """The update's B × (2 + DIRECTIONS) × h × w output → the change of disparity, and the new sureness."""
        correction, sureness, votes = output.contiguous().split([1, 1, DIRECTIONS], dim=1)
        shares = F.pad(votes, (0, 0, 0, 0, 1, 0)).softmax(1)
        return correction + (shares * self._steps).sum(1, keepdim=True), sureness
