"""Hidden and blank cells cannot be matched, so they borrow from a confident cell in their row or column."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..config import LEVELS

DIRECTIONS = 4
CANDIDATE_CUES = 6 * (1 + DIRECTIONS)
_STRIDES = (1, 2, 4, 8, 16)  # together they reach 32 cells
RANKS_PER_LOGIT = 8  # a candidate loses one rank for each cell that it travels
_CONFIDENT = 2.5  # logits; among such cells the nearest wins
FRACTIONS = 1 << 14  # of a cell, in a key
RANK = LEVELS * FRACTIONS  # what one rank adds to a key
LOWEST_RANK = -128  # keys count from here, so that none is negative
NOBODY = (-8 * RANKS_PER_LOGIT - LOWEST_RANK) * RANK


def _packed(disparity: Tensor, confidence: Tensor) -> Tensor:
    """One number that sorts by confidence and carries the disparity along, so a plain maximum picks both.

    It is an integer, because a runtime may turn any float into float16.
    """
    rank = (confidence.clamp(-4.0, _CONFIDENT) * RANKS_PER_LOGIT).round().int() - LOWEST_RANK
    level = disparity.floor()
    return rank * RANK + level.int() * FRACTIONS + ((disparity - level) * FRACTIONS).round().int()


def _unpacked(keys: Tensor) -> tuple[Tensor, Tensor]:
    """The disparity, and the confidence that is left after its travel."""
    rank = keys // RANK
    rest = keys - rank * RANK
    level = rest // FRACTIONS
    fraction = (rest - level * FRACTIONS).float() / FRACTIONS
    return level.float() + fraction, (rank + LOWEST_RANK).float() / RANKS_PER_LOGIT


def _best_landing(keys: Tensor, level: Tensor) -> Tensor:
    """For each cell of the top image, the best key of the bottom cells that land on it. Both are B × 1 × h × w."""
    height = keys.shape[2]
    # TensorRT has no scatter with a maximum, so each level's cells are shifted down together.
    best = F.pad(torch.where(level == 0, keys, NOBODY), (0, 0, 0, LEVELS), value=NOBODY)
    for shift in range(1, LEVELS):
        landed = F.pad(torch.where(level == shift, keys, NOBODY), (0, 0, shift, LEVELS - shift), value=NOBODY)
        best = torch.maximum(best, landed)
    return torch.cat([best[:, :, : height - 1], best[:, :, height - 1 :].amax(2, keepdim=True)], dim=2)


def _best_within_reach(keys: Tensor, axis: int) -> list[Tensor]:
    """The best key before each cell along `axis`, and the best after it."""
    reach = sum(_STRIDES) + 1
    length = keys.shape[axis]
    before = after = F.pad(keys, (0, 0) * (3 - axis) + (reach, reach), value=NOBODY)
    for stride in _STRIDES:
        left = before.shape[axis] - stride
        before = torch.maximum(before.narrow(axis, 0, left) - stride * RANK, before.narrow(axis, stride, left))
        after = torch.maximum(after.narrow(axis, 0, left), after.narrow(axis, stride, left) - stride * RANK)
    return [before.narrow(axis, 0, length), after.narrow(axis, reach + 1, length)]


def candidate_keys(disparity: Tensor, confidence: Tensor) -> Tensor:
    """B × 1 × h × w → B × (1 + DIRECTIONS) × h × w: each cell's own key, and the best in each direction."""
    own = _packed(disparity, confidence)
    return torch.cat([own, *_best_within_reach(own, 2), *_best_within_reach(own, 3)], dim=1)


class Candidates:
    """Four other disparities for each cell, and the cues for each. It has no weights; the update block chooses."""

    def __init__(self, disparity: Tensor, confidence: Tensor, similarity: Tensor):
        """B × 1 × h × w cells and logits that they are right; the B × h × w × LEVELS volume."""
        height = disparity.shape[2]
        keys = candidate_keys(disparity, confidence)
        candidates, scores = _unpacked(keys)
        level = candidates.round().long().clamp_(0, LEVELS - 1)
        fit = similarity.gather(3, level.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        # A top cell shows one thing. Where a more confident and nearer cell lands on it too, this one is hidden.
        landing = (level + torch.arange(height, device=level.device)[:, None]).clamp_(max=height - 1)
        claims = _best_landing(keys[:, :1], level[:, :1])
        occluders, occluder_scores = _unpacked(claims.expand_as(landing).gather(2, landing))
        self.steps = candidates - disparity
        dtype = similarity.dtype
        steps = self.steps.to(dtype)
        cues = [
            (steps * 2).clamp_(-2, 2),
            (steps / 4).clamp_(-2, 2),
            scores.to(dtype) / 2,
            fit.contiguous(),
            occluder_scores.to(dtype) / 4,
            (occluders - candidates).to(dtype).clamp(-3, 3) / 2,
        ]
        self.cues = torch.cat(cues, dim=1)  # B × CANDIDATE_CUES × h × w


def decided(output: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
    """The update's B × (2 + DIRECTIONS) × h × w output → the change of disparity, and the new confidence."""
    correction, confidence, votes = output.contiguous().split([1, 1, DIRECTIONS], dim=1)
    shares = F.pad(votes, (0, 0, 0, 0, 1, 0)).softmax(1)
    return correction + (shares * steps).sum(1, keepdim=True), confidence
