"""Joining a match of the images as they are with a match of their enlargement."""

import torch
import torch.nn.functional as F

from .prediction import Prediction

_ZOOMED_BONUS = 0.6  # logits: the enlarged pass judges itself by a finer tolerance
_REGION_PX = 17  # the choice is made per region, as single pixels' confidence is noisy
_AGREEMENT_PX = 0.5
_MAX_PENALTY = 2.0  # logits, for passes that disagree


def joined(plain: Prediction, zoomed: Prediction, zoom: int, reach_px: float) -> Prediction:
    """`zoomed` is `zoom` times as large, and could search only as far as `reach_px` in the plain images."""
    # The middle of each block is taken, not its mean, which would lie between the surfaces at an edge.
    fine = zoomed.map(lambda x: x[:, zoom // 2 :: zoom, zoom // 2 :: zoom].float())
    fine_disparity = fine.disparity / zoom
    confidence = plain.confidence.float()
    in_reach = plain.disparity < reach_px
    advantage = (fine.confidence - confidence + _ZOOMED_BONUS)[:, None]
    for window in ((_REGION_PX, 1), (1, _REGION_PX)):
        advantage = F.avg_pool2d(advantage, window, 1, (window[0] // 2, window[1] // 2))
    penalty = ((fine_disparity - plain.disparity).abs() - _AGREEMENT_PX).clamp(0.0, _MAX_PENALTY)
    return Prediction(
        torch.where(in_reach & (advantage[:, 0] > 0), fine_disparity, plain.disparity),
        torch.where(in_reach, torch.maximum(confidence, fine.confidence) - penalty, confidence),
        plain.too_near,
    )
