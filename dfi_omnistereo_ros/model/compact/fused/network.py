"""`CompactNetwork.predict` for one pair, from fused parts."""

from typing import Any

import torch
from torch import Tensor

from ...config import CELL
from ...fused.convolution import Coding, convolution, floats
from ...fused.features import PIXEL_VALUES, FusedStem, FusedVolume, peak, with_border
from ...fused.photometric import FusedResiduals
from ...fused.upsampling import upsampled_in_strips
from ...onednn import Geometry
from ...prediction import Prediction
from ...upsampling import PIXELS
from . import kernels
from .aggregation import FusedAggregation
from .calibration import Calibration
from .layers import Concatenation, FusedBlocks, FusedLayer, summed, to_values
from .update import FusedUpdate


class FusedPass:
    def __init__(self, network: Any, dtype: torch.dtype):
        """`network` is a frozen float32 `CompactNetwork`, and stays as it is. In int8 it must have no backbone."""
        front = network.front
        mask = network.mask
        self.dtype = dtype
        self._priors = front.priors
        self._trained_iterations = network.conventions.iterations
        self._limits = [limit / CELL for limit in network.config.limits_px]

        calibration = Calibration(network, dtype)
        edges = calibration.measured([front.entry])
        features = calibration.measured(outputs=[front.entry, *front.encoder])
        joined = calibration.measured([front.aggregation])
        self._stem = FusedStem(front.stem, PIXEL_VALUES if dtype == torch.int8 else floats(dtype), edges)
        self._entry = FusedLayer(front.entry.conv, edges, features)
        self._encoder = FusedBlocks(front.encoder, features, calibration)
        self._volume = FusedVolume(front.describe, features)
        self._join = Concatenation(floats(dtype), features, joined)
        self._aggregation = FusedAggregation(front.aggregation, joined, calibration)
        self._classify = to_values(front.classify, self._aggregation.coding)
        self._update = FusedUpdate(network.update, calibration)
        self._start = FusedLayer(front.start[0], self._aggregation.coding, self._update.gru.logits, linear=True)
        guide, hidden = summed(calibration, mask.guide, calibration.measured(outputs=[mask.activation]))
        self._mask_guide = FusedLayer(mask.guide, features, guide, linear=True)
        self._mask_state = FusedLayer(mask.state, self._update.gru.state, hidden, added_zero=guide.zero)
        self._mask = _mask_convolution(mask, hidden)

    def __call__(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        features = self._entry(self._stem(images))
        priors = self._priors(images, zoomed)
        features = self._encoder(features.add_(priors[0]) if priors else features)
        similarity = self._volume(features)
        aggregated = self._aggregation(self._join(similarity, features[:1]), priors[1:])
        guide = self._mask_guide(features[:1])
        hidden = state = self._update.gru.first_state(self._start(aggregated))
        scores = self._classify(aggregated)
        disparity, confidence = peak(scores, similarity, probabilities=scores)
        del features, aggregated, priors

        residuals = FusedResiduals(images)
        disparity = disparity.clip(*self._limits)
        for step in range(iterations):
            if step < self._trained_iterations:
                state = hidden
            hidden, change, confidence = self._update(state, disparity, confidence, [similarity, scores], residuals)
            disparity = (disparity + change).clip(*self._limits)
        state = self._mask_state(hidden, guide)
        return Prediction(*upsampled_in_strips(kernels.upsampled, self._mask, state, with_border(disparity)))


def _mask_convolution(mask: Any, source: Coding) -> Any:
    """Gives what `kernels.upsampled` reads."""

    def rearranged(blend: Tensor, confidence: Tensor) -> Tensor:
        by_cell = blend.unflatten(0, (9, PIXELS))
        return torch.cat([(by_cell[list(kernels.NEIGHBOURS)] - by_cell[4]).flatten(0, 1), confidence])

    weight = rearranged(mask.blend.weight, mask.confidence.weight)
    return convolution(weight, rearranged(mask.blend.bias, mask.confidence.bias), Geometry(), source)
