"""The losses of both stages. Labels are B × H × W pixels, as `samples` describes them."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..model.config import CELL, LEVELS
from ..model.prediction import Prediction
from .recipe import Recipe
from .samples import REFUSED, SKY

SILOG_LAMBDA = 0.85
MAX_LABEL_PX = CELL * (LEVELS - 1)  # beyond this nothing can be matched: it is too near
_THIN_PX = 12
_CUT_OFF_WEIGHT = 0.15
_SKY_WEIGHT = 0.3  # pulled harder towards 0, networks take blank walls for sky
_GROSS_ERROR_WEIGHT = 3.0  # a confident wrong obstacle costs a robot more than a gap
_SILOG_TO_L1 = 0.05  # SILog is that much smaller than L1


def masked_mean(values: Tensor, valid: Tensor) -> Tensor:
    """`valid` is a mask, or weights."""
    return (values * valid).sum() / valid.sum().clamp(min=1)


def stands_out(label: Tensor, axis: int) -> Tensor:
    """Pixels in front of what lies on both sides of them along `axis`: rails along 1, poles and legs along 2."""
    padding = (0, 0, _THIN_PX, _THIN_PX) if axis == 1 else (_THIN_PX, _THIN_PX)
    padded = F.pad(label, padding, value=torch.inf)
    before, after = (padded.narrow(axis, start, label.shape[axis]) for start in (0, 2 * _THIN_PX))
    return label > before.maximum(after) + 2


def silog(estimate: Tensor, label: Tensor, valid: Tensor, offset: float = 0.0) -> Tensor:
    delta = (estimate + offset).clamp(min=1e-2).log() - (label + offset).clamp(min=1e-2).log()
    variance = masked_mean(delta**2, valid) - SILOG_LAMBDA * masked_mean(delta, valid) ** 2
    return variance.clamp(min=1e-12).sqrt()  # the root's slope is infinite at 0


def sequence_loss(sequence: Sequence[Tensor], label: Tensor, valid: Tensor, recipe: Recipe) -> Tensor:
    """The paper's loss over the initial disparity and every iteration, with later ones counting more."""
    if recipe.stage == "A":
        errors = [F.smooth_l1_loss(sequence[0], label, reduction="none")]
        errors += [(estimate - label).abs() for estimate in sequence[1:]]
        if recipe.outlier_px:
            errors = [(error / recipe.outlier_px).log1p() * recipe.outlier_px for error in errors]
        terms = [masked_mean(error, valid) for error in errors]
    else:
        terms = [silog(estimate, label, valid, recipe.silog_offset_px) for estimate in sequence]
    count = len(sequence) - 1
    gamma = recipe.gamma ** (15 / max(count - 1, 1))
    return terms[0] + sum(gamma ** (count - i) * terms[i] for i in range(1, count + 1))


def volume_loss(logits: Tensor, label: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy of B × h × w × LEVELS logits against four labels in each cell, each shared between two levels."""
    cell = round(label.shape[1] / logits.shape[1])
    height, width = label.shape[1] // cell, label.shape[2] // cell

    def per_cell(x: Tensor) -> Tensor:  # → B × h × w × 4
        chosen = x[:, cell // 4 : height * cell : cell // 2, cell // 4 : width * cell : cell // 2]
        return chosen.unfold(1, 2, 2).unfold(2, 2, 2).flatten(3)

    level = per_cell(label / cell)
    weights = per_cell(weights) * (level <= LEVELS - 1)
    shares = (1 - (level[..., None] - torch.arange(LEVELS, device=label.device)).abs()).clamp(min=0)
    target = (shares * weights[..., None]).sum(3)
    return -(target * logits[:, :height, :width].float().log_softmax(-1)).sum() / weights.sum().clamp(min=1)


def confidence_loss(logits: Tensor, estimate: Tensor, label: Tensor) -> Tensor:
    """Confidence learns 1 / (1 + e⁴), with the error e in units of 0.4 pixels plus 5% of the disparity.

    It learns 0 where no depth may be given: on the sky, and on what is too near or refused.
    """
    measurable = (label > SKY) & (label <= MAX_LABEL_PX)
    truth = torch.where(measurable, label, 0.0)
    error = torch.where(measurable, (estimate.detach() - truth).abs() / (0.4 + 0.05 * truth), 100.0)
    losses = F.binary_cross_entropy_with_logits(logits.float(), 1 / (1 + error**4), reduction="none")
    return masked_mean(torch.where(error > 2.5, _GROSS_ERROR_WEIGHT * losses, losses), ~label.isnan())


def too_near_loss(logits: Tensor, label: Tensor) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(logits.float(), (label > MAX_LABEL_PX).float(), reduction="none")
    return masked_mean(losses, label < REFUSED)


def _census(grey: Tensor) -> Tensor:
    """B × H × W → B × 4 × H × W: soft signs of the differences to nearby pixels, which no exposure changes."""
    steps = torch.stack([grey - grey.roll(shift, (1, 2)) for shift in ((1, 0), (3, 0), (2, 2), (2, -2))], dim=1)
    return steps * (steps**2 + 25).rsqrt()


def photometric_loss(top: Tensor, bottom: Tensor, disparity: Tensor) -> Tensor:
    """How unlike the bottom image the top one is, once shifted by `disparity`. Images are B × 3 × H × W, 0..255."""
    top, bottom = (image.float().mean(1) for image in (top, bottom))
    height = disparity.shape[1]
    rows = disparity + torch.arange(height, device=disparity.device)[:, None]
    above = rows.detach().floor().long().clamp(0, height - 2)
    shifted = torch.lerp(top.gather(1, above), top.gather(1, above + 1), rows - above)
    # A pixel is hidden from the top camera if one above it lands lower.
    visible = (rows < height - 1) & (rows.detach().cummax(1).values - rows < 1)
    difference = (_census(shifted) - _census(bottom)) ** 2
    return masked_mean((difference / (difference + 0.3)).mean(1), visible)


def _pixel_weights(label: Tensor, recipe: Recipe) -> Tensor:
    """How much each label counts. `label` is finite."""
    weights = 1 + (recipe.thin_weight - 1) * (stands_out(label, 1) | stands_out(label, 2))
    weights = torch.where(label == SKY, _SKY_WEIGHT, weights)
    if recipe.data.crop:  # whose edge hides matches that a whole frame would show
        rows = torch.arange(label.shape[1], device=label.device)[:, None]
        weights = torch.where(rows + label < label.shape[1], weights, weights * _CUT_OFF_WEIGHT)
    return weights


def total_loss(prediction: Prediction, label: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Returns the loss, and the mean error in pixels."""
    known = label.isfinite()
    truth = torch.where(known, label, 0.0)
    weights = known * _pixel_weights(truth, recipe)
    searched = known & (truth <= MAX_LABEL_PX)
    extras = [
        weight * volume_loss(logits, truth, weights)
        for weight, logits in zip((0.3, 1.0, 0.3), prediction.logits, strict=False)
    ]
    if prediction.confidence.requires_grad:
        extras.append(confidence_loss(prediction.confidence, prediction.disparity, label))
    if prediction.too_near is not None:
        extras.append(too_near_loss(prediction.too_near, label))
    for estimate, logits in prediction.cells:
        cell = round(label.shape[1] / estimate.shape[1])
        centres = label[:, cell // 2 :: cell, cell // 2 :: cell][:, : estimate.shape[1], : estimate.shape[2]]
        extras.append(0.5 * confidence_loss(logits, estimate, centres))
    loss = sequence_loss(prediction.sequence, truth, weights * searched, recipe)
    loss = loss + (1.0 if recipe.stage == "A" else _SILOG_TO_L1) * sum(extras)
    return loss, masked_mean((prediction.disparity.detach() - truth).abs(), searched)
