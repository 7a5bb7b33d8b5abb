"""`CompactNetwork.predict` for one pair, from fused parts."""

from typing import Any

import torch
from torch import Tensor

from ...config import CELL
from ...fused.convolution import FLOATS
from ...fused.features import FusedStem, FusedVolume, peak, with_border
from ...fused.photometric import FusedResiduals
from ...fused.upsampling import upsampled_in_strips
from ...layers import doubled
from ...onednn import FloatConvolution, Geometry
from ...prediction import Prediction
from ...upsampling import PIXELS
from . import kernels
from .layers import fused, fused_convolution
from .update import FusedUpdate, concatenated


class FusedPass:
    def __init__(self, network: Any, dtype: torch.dtype):
        """`network` is a frozen float32 `CompactNetwork`, and stays as it is."""
        front = network.front
        coding = FLOATS._replace(dtype=dtype)
        self.dtype = dtype
        self._priors = front.priors
        self._trained_iterations = network.conventions.iterations
        self._limits = [limit / CELL for limit in network.config.limits_px]
        self._stem = FusedStem(front.stem, coding, coding)
        self._entry = fused(front.entry, dtype)
        self._encoder = fused(front.encoder, dtype)
        self._volume = FusedVolume(front.describe, coding)
        self._aggregation = fused(front.aggregation, dtype)
        self._classify = fused_convolution(front.classify, dtype)
        self._start = fused_convolution(front.start[0], dtype)
        self._update = FusedUpdate(network.update, dtype)
        self._mask_state = fused_convolution(network.mask.state, dtype)
        self._mask_guide = fused_convolution(network.mask.guide, dtype)
        self._mask = _mask_convolution(network.mask, dtype)

    def __call__(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        features = self._entry(self._stem(images))
        priors = self._priors(images, zoomed)
        features = self._encoder(features.add_(priors[0]) if priors else features)
        similarity = self._volume(features)
        aggregated = self._aggregate(concatenated(similarity, features[:1]), priors[1:])
        guide = self._mask_guide(features[:1])
        scores = self._classify(aggregated)
        disparity, confidence = peak(scores, similarity, probabilities=scores)
        hidden = state = self._start(aggregated, "tanh")
        del features, aggregated, priors

        residuals = FusedResiduals(images)
        disparity = disparity.clip(*self._limits)
        for step in range(iterations):
            if step < self._trained_iterations:
                state = hidden
            hidden, change, confidence = self._update(state, disparity, confidence, [similarity, scores], residuals)
            disparity = (disparity + change).clip(*self._limits)
        state = self._mask_state.onto(guide, hidden)
        return Prediction(*upsampled_in_strips(kernels.upsampled, self._mask, state, with_border(disparity)))

    def _aggregate(self, inputs: Tensor, priors: list[Tensor]) -> Tensor:
        aggregation = self._aggregation
        eighth = aggregation.coarse_maps(inputs, priors)[0]
        return aggregation.up[0](aggregation.lateral.convolution.onto(doubled(aggregation.narrow[0](eighth)), inputs))


def _mask_convolution(mask: Any, dtype: torch.dtype) -> FloatConvolution:
    """Gives what `kernels.upsampled` reads."""

    def rearranged(blend: Tensor, confidence: Tensor) -> Tensor:
        by_cell = blend.unflatten(0, (9, PIXELS))
        return torch.cat([(by_cell[list(kernels.NEIGHBOURS)] - by_cell[4]).flatten(0, 1), confidence])

    weight = rearranged(mask.blend.weight, mask.confidence.weight)
    return FloatConvolution(weight.to(dtype), rearranged(mask.blend.bias, mask.confidence.bias), Geometry())
