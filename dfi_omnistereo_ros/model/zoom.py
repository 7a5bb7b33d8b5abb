"""Joining a match of the images as they are with a match of their enlargement."""

import torch
import torch.nn.functional as F
from torch import Tensor

_HANDICAP = 0.6  # logits: the enlarged pass judges itself by a finer tolerance
_REGION_PX = 17  # the choice is made per region, as single pixels' confidence is noisy
_AGREEMENT_PX, _MAX_PENALTY = 0.5, 2.0

Estimate = tuple[Tensor, Tensor]  # B × H × W: disparity in pixels, and logits of the confidence


def joined(plain: Estimate, close: Estimate, zoom: int, reach_px: float) -> Estimate:
    """`close` is `zoom` times as large, and could search only as far as `reach_px` in the plain images."""
    disparity, trust = plain[0], plain[1].float()
    # The middle of each block is taken, not its mean, which would lie between the surfaces at an edge.
    fine, fine_trust = (x[:, zoom // 2 :: zoom, zoom // 2 :: zoom].float() for x in close)
    fine, in_reach = fine / zoom, disparity < reach_px
    lead = (fine_trust - trust + _HANDICAP)[:, None]
    for window in ((_REGION_PX, 1), (1, _REGION_PX)):
        lead = F.avg_pool2d(lead, window, 1, (window[0] // 2, window[1] // 2))
    penalty = ((fine - disparity).abs() - _AGREEMENT_PX).clamp(0.0, _MAX_PENALTY)
    return (
        torch.where(in_reach & (lead[:, 0] > 0), fine, disparity),
        torch.where(in_reach, torch.maximum(trust, fine_trust) - penalty, trust),
    )
