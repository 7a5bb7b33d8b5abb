"""The losses of both stages. Labels are B × H × W pixels, NaN where there is none."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..model.config import CELL, LEVELS
from ..model.network import Prediction
from .recipe import Recipe

SILOG_LAMBDA = 0.85
_THIN_PX = 12
_CUT_OFF_WEIGHT = 0.15
MAX_LABEL_PX = CELL * (LEVELS - 1)  # beyond this nothing can be matched, and only the confidence learns


def _mean(values: Tensor, valid: Tensor) -> Tensor:
    """`valid` is a mask, or weights."""
    return (values * valid).sum() / valid.sum().clamp(min=1)


def _thin(label: Tensor) -> Tensor:
    """Pixels that stand out in front of what lies on both sides of them: poles, rails and table legs."""
    padded = F.pad(label, (_THIN_PX,) * 4, value=torch.inf)
    inner, before, after = slice(_THIN_PX, -_THIN_PX), slice(-2 * _THIN_PX), slice(2 * _THIN_PX, None)
    beside, around = (
        padded[:, inner, before].maximum(padded[:, inner, after]),
        padded[:, before, inner].maximum(padded[:, after, inner]),
    )
    return label > beside.minimum(around) + 2


def silog(estimate: Tensor, label: Tensor, valid: Tensor, offset: float = 0.0) -> Tensor:
    delta = (estimate + offset).clamp(min=1e-2).log() - (label + offset).clamp(min=1e-2).log()
    variance = _mean(delta**2, valid) - SILOG_LAMBDA * _mean(delta, valid) ** 2
    return variance.clamp(min=1e-12).sqrt()  # the root's slope is infinite at 0


def sequence_loss(sequence: list[Tensor], label: Tensor, valid: Tensor, stage: str, offset: float = 0.0) -> Tensor:
    """The paper's loss over the initial disparity and every iteration, with later ones counting more."""
    if stage == "A":
        terms = [_mean(F.smooth_l1_loss(sequence[0], label, reduction="none"), valid)]
        terms += [_mean((estimate - label).abs(), valid) for estimate in sequence[1:]]
    else:
        terms = [silog(estimate, label, valid, offset) for estimate in sequence]
    count = len(sequence) - 1
    gamma = 0.9 ** (15 / max(count - 1, 1))
    return terms[0] + sum(gamma ** (count - i) * terms[i] for i in range(1, count + 1))


def volume_loss(logits: Tensor, label: Tensor, valid: Tensor) -> Tensor:
    """Cross-entropy of each cell's levels against its pixels' labels, each shared between two levels."""
    level, valid = (x[:, 1::2, 1::2].unfold(1, 2, 2).unfold(2, 2, 2).flatten(3) for x in (label / CELL, valid))
    shares = (1 - (level[..., None] - torch.arange(LEVELS, device=label.device)).abs()).clamp(min=0)
    target = (shares * valid[..., None]).sum(3)
    return -(target * logits.float().log_softmax(-1)).sum() / valid.sum().clamp(min=1)


def trust_loss(trust: Tensor, estimate: Tensor, label: Tensor, labelled: Tensor) -> Tensor:
    """Confidence learns 1 / (1 + e²), with the error e in units of one pixel plus 1% of the disparity."""
    error = (estimate.detach() - label).abs() / (1 + 0.01 * label)
    return _mean(F.binary_cross_entropy_with_logits(trust.float(), 1 / (1 + error**2), reduction="none"), labelled)


def _census(grey: Tensor) -> Tensor:
    """B × H × W → B × 4 × H × W: soft signs of the differences to nearby pixels, which no exposure changes."""
    steps = torch.stack([grey - grey.roll(shift, (1, 2)) for shift in ((1, 0), (3, 0), (2, 2), (2, -2))], dim=1)
    return steps * (steps**2 + 25).rsqrt()


def photometric_loss(top: Tensor, bottom: Tensor, disparity: Tensor) -> Tensor:
    """How unlike the bottom image the top one is, once shifted by `disparity`. Images are B × 3 × H × W, 0..255."""
    top, bottom, height = top.float().mean(1), bottom.float().mean(1), disparity.shape[1]
    rows = disparity + torch.arange(height, device=disparity.device)[:, None]
    above = rows.detach().floor().long().clamp(0, height - 2)
    shifted = torch.lerp(top.gather(1, above), top.gather(1, above + 1), rows - above)
    # A pixel is hidden from the top camera if one above it lands lower.
    visible = (rows < height - 1) & (rows.detach().cummax(1).values - rows < 1)
    difference = (_census(shifted) - _census(bottom)) ** 2
    return _mean((difference / (difference + 0.3)).mean(1), visible)


def total_loss(prediction: Prediction, label: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Returns the loss, and the mean error in pixels."""
    labelled, valid = ~label.isnan(), label <= MAX_LABEL_PX
    label = label.nan_to_num(0.0).clamp(0, 2 * MAX_LABEL_PX)
    weights = valid * (1 + (recipe.thin_weight - 1) * _thin(label))
    if recipe.data.crop:  # whose edge hides matches that a whole frame would show
        rows = torch.arange(label.shape[1], device=label.device)[:, None]
        weights = torch.where(rows + label < label.shape[1], weights, weights * _CUT_OFF_WEIGHT)
    loss = sequence_loss(prediction.sequence, label, weights, recipe.stage, recipe.silog_offset_px)
    scale = 1.0 if recipe.stage == "A" else 0.05  # SILog is that much smaller than L1
    for weight, logits in zip((0.3, 1.0), prediction.logits, strict=False):
        loss = loss + scale * weight * volume_loss(logits, label, weights)
    if prediction.trust.requires_grad:
        loss = loss + scale * trust_loss(prediction.trust, prediction.disparity, label, labelled)
    centres = (slice(None), slice(CELL // 2, None, CELL), slice(CELL // 2, None, CELL))
    for estimate, sureness in prediction.cells:
        height, width = estimate.shape[1:]
        known = (x[centres][:, :height, :width] for x in (label, labelled))
        loss = loss + scale * 0.3 * trust_loss(sureness, estimate, *known)
    return loss, _mean((prediction.disparity.detach() - label).abs(), valid)
