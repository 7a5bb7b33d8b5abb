"""Scoring a network on held-out samples, under camera faults that are the same each time."""

from collections import defaultdict

import torch
import torch.nn.functional as F
from torch import Tensor

from ..evaluation.folders import Validated
from ..model.network import StereoNetwork
from .camera_faults import camera_faults
from .colours import grey
from .losses import MAX_LABEL_PX, stands_out
from .samples import SKY, Batch

_VIEWS_AT_ONCE = 8
_BLANK_WINDOW_PX = 25
_BLANK_GREY_LEVELS = 1.0  # the mean change over four rows, below which a window has nothing to match
_MIN_LABEL_PX = 4.0  # relative errors are taken above this, where 10% is not below a matcher's precision


def _blank(views: Tensor) -> Tensor:
    """Where the clean bottom image has nothing along the search to match."""
    smooth = F.avg_pool2d(grey(views)[1] * 255, 3, 1, 1, count_include_pad=False)
    change = (smooth.roll(2, 2) - smooth.roll(-2, 2)).abs()
    for window in ((_BLANK_WINDOW_PX, 1), (1, _BLANK_WINDOW_PX)):
        change = F.avg_pool2d(change, window, 1, (window[0] // 2, window[1] // 2))
    return change[:, 0] < _BLANK_GREY_LEVELS


def _figures(network: StereoNetwork, batch: Batch) -> dict[str, Tensor]:
    """For each figure, the values of the pixels that it is a mean of."""
    views = torch.stack([batch.top, batch.bottom]).permute(0, 1, 4, 2, 3) / 255
    with torch.autocast(views.device.type, enabled=False):
        top, bottom = (camera_faults(views) * 255).round().to(torch.uint8)
    prediction = network(top, bottom, network.conventions.iterations, cyclic=False, elevation=batch.elevation)
    label = batch.label
    rows = torch.arange(label.shape[1], device=label.device)[:, None]
    matchable = (label > SKY) & (label <= MAX_LABEL_PX) & (rows + label < label.shape[1])
    surface = matchable & (label > _MIN_LABEL_PX)
    upright = ~batch.elevation[:, :1, None].isnan() & stands_out(label, 2)
    error = (prediction.disparity - label).abs()
    relative = error / label
    confident = prediction.confidence > 0
    return {
        "error_px": error[matchable],
        "over_2_px": error[matchable] > 2,
        "right": (confident & (relative <= 0.1))[surface],
        "wrong": (confident & (relative > 0.2))[surface],
        "sky_given_depth": confident[label == SKY],
        "blank_error_px": error[surface & _blank(views)],
        "upright_error_px": error[surface & upright],
    }


@torch.no_grad()
def validate_samples(samples: Batch, network: StereoNetwork) -> Validated:
    device = next(network.parameters()).device
    values = defaultdict(list)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(0)
        for parts in zip(*(part.split(_VIEWS_AT_ONCE) for part in samples), strict=True):
            for name, value in _figures(network, Batch(*parts).map(lambda part: part.to(device))).items():
                values[name].append(value.float())
    means = {name: torch.cat(parts).mean() for name, parts in values.items()}
    return Validated("error_px", {name: mean.item() for name, mean in means.items() if mean.isfinite()}, [])
