"""`ColumnNetwork.predict` for one pair, from fused parts."""

from copy import deepcopy
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ...config import CELL, LEVELS
from ...fused.convolution import FLOATS, Coding, convolution, rescaled
from ...fused.features import PIXEL_VALUES, FusedStem, FusedVolume, peak, with_border
from ...fused.lanes import LANES
from ...fused.maps import cells, new_map
from ...fused.photometric import FusedResiduals
from ...fused.upsampling import upsampled_in_strips
from ...onednn import Geometry
from ...prediction import Prediction
from ...volume import TAPS
from ..features import COARSE, Features
from ..layers import CAP, Layer
from ..update import CHANGE_UNIT
from . import kernels
from .layers import ACTIVATIONS, FusedLayer

_SIMILARITY = (-3.0, 3.0)
_TEXTURE = (-(LANES**0.5), LANES**0.5)  # a cell's channels have unit variance
_ACTIVATION = (0.0, CAP)
_USED_BOUNDS = [
    *[(-3.0, 3.0)] * TAPS,  # costs
    (-4.5, 4.5),  # the photometric step
    (0.0, 5.2),  # the gradient's strength
    (0.0, 10.0),  # the mismatch
    *[(-1.0, 1.0)] * 9,  # steps to the neighbours
    (-2.3, 2.3),  # the peak's share
]
_CUE_BOUNDS = _USED_BOUNDS + [(-1.0, 1.0)] * (LANES - len(_USED_BOUNDS))


class RowUpsampling(nn.Module):
    """Linear, down the columns only. OpenCV does it ten times as fast, by taking a whole row for one channel."""

    def __init__(self, factor: int):
        super().__init__()
        self._factor = factor

    def forward(self, x: Tensor) -> Tensor:
        _, channels, height, width = x.shape
        rows = cv2.resize(cells(x).reshape(height, -1), None, fx=1, fy=self._factor)
        return torch.from_numpy(rows).view(1, -1, width, channels).permute(0, 3, 1, 2)


def _extremes(disparity: np.ndarray) -> np.ndarray:
    """h × w × 3: each cell's disparity, and the nearest and the farthest one around it."""
    around = np.ones((3, 3), np.uint8)
    return cv2.merge([disparity, cv2.dilate(disparity, around), cv2.erode(disparity, around)])


class FusedPass:
    def __init__(self, network: Any, int8: bool):
        """`network` is a frozen float32 `ColumnNetwork`, and stays as it is."""

        def spanning(*bounds: tuple[float, float], each: int = LANES) -> Coding:
            low, high = torch.tensor(bounds).repeat_interleave(each, 0).T
            return Coding.spanning(low, high) if int8 else FLOATS._replace(gain=torch.ones(len(low)))

        def head(layer: nn.Conv2d) -> Any:
            return convolution(layer.weight, layer.bias, Geometry.of(layer), self._activations)

        self.dtype = torch.int8 if int8 else torch.float32
        self._foundation = network.foundation
        self._activations = ACTIVATIONS if int8 else FLOATS
        self._volume_and_features = spanning(_SIMILARITY, _ACTIVATION)
        self._cues = spanning(*_CUE_BOUNDS, each=1)
        self._coarse = FLOATS if network.foundation else spanning(_SIMILARITY)  # the priors are added to its layer
        edges = spanning(_TEXTURE, _ACTIVATION)

        self._stem = FusedStem(network.features.stem, PIXEL_VALUES if int8 else FLOATS, edges, CAP)
        self._encoder = self._fused(network.features.encoder, {"0": edges})
        self._volume = FusedVolume(network.features.volume.describe, self._activations)
        self._coarse_volume = FusedVolume(network.features.coarse_volume.describe, FLOATS)
        joined = self._volume_and_features
        signed = {"shrink.0": joined, "lateral.0": joined, "coarse_volume": self._coarse}
        self._aggregation = self._fused(network.aggregation, signed)
        self._aggregation.columns.enlarge = RowUpsampling(network.aggregation.columns.enlarge.scale_factor[0])
        self._classify = head(network.classify)
        self._too_near = head(network.too_near)
        self._guide = FusedLayer(network.guide.conv, edges)
        self._updates = [self._fused(update, {"entry": self._cues}) for update in network.updates]
        self._changes = [head(update.change) for update in network.updates]
        self._upsampling = [head(upsampling.outputs) for upsampling in network.upsampling]

    def _fused(self, module: nn.Module, codings: dict[str, Coding]) -> Any:
        """A copy with its layers fused. `codings` names those whose input is not another layer's output."""
        module = deepcopy(module)
        for name, layer in list(module.named_modules()):
            if isinstance(layer, Layer):
                module.set_submodule(name, FusedLayer(layer.conv, codings.get(name, self._activations)))
        return module

    def __call__(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        priors = self._foundation(images[:1]) if self._foundation and not zoomed else []
        edges = self._stem(images)
        similarity, aggregated = self._aggregate(self._encoder(edges), elevation, [prior.float() for prior in priors])
        too_near = cells(self._too_near(aggregated))[0, ..., 0]
        disparity, share = peak(self._classify(aggregated), similarity)
        residuals = FusedResiduals(images)

        hidden = self._guide(edges[:1], added=aggregated)
        for step in range(iterations):
            index = min(step, len(self._updates) - 1)
            repeats = index == len(self._updates) - 1 and step < iterations - 1
            evidence = self._evidence(similarity, disparity, [*residuals(disparity), share / 2])
            result = self._updates[index].refined(hidden.clone() if repeats else hidden, evidence)
            disparity += cells(self._changes[index](result))[0, ..., 0] * CHANGE_UNIT
            hidden = hidden if repeats else result

        pixels, confidence = upsampled_in_strips(
            kernels.upsampled, self._upsampling[index], hidden, _extremes(disparity)
        )
        too_near = cv2.resize(too_near, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
        return Prediction(pixels, confidence, torch.from_numpy(too_near)[None])

    def _aggregate(self, features: Tensor, elevation: Tensor, priors: list[Tensor]) -> tuple[Tensor, Tensor]:
        similarity = self._volume(features)
        coarse = self._coarse_volume(self._pooled(features))
        bottom = features[:1]
        joined = self._volume_and_features
        if self.dtype == torch.int8:
            bottom = rescaled(bottom, (joined.gain[LEVELS] / ACTIVATIONS.gain).item(), joined.zero, torch.uint8)
        volumes = (x.permute(0, 2, 3, 1) for x in (joined.encoded(similarity), self._coarse.encoded(coarse)))
        return similarity, self._aggregation(Features(bottom, bottom, *volumes), elevation, priors)

    def _pooled(self, features: Tensor) -> Tensor:
        result = new_map(2, LANES, [side // COARSE for side in features.shape[2:]])
        for source, out in zip(cells(features), cells(result), strict=True):
            kernels.pooled(len(out), source, COARSE, 1 / self._activations.gain.item(), out)
        return result

    def _evidence(self, similarity: Tensor, disparity: np.ndarray, planes: list[Tensor]) -> Tensor:
        cues = new_map(1, LANES, disparity.shape, self._cues.dtype)
        sources = (cells(similarity)[0], with_border(disparity), torch.stack(planes).numpy())
        kernels.evidence(len(disparity), *sources, *self._cues.for_kernel(LANES), cells(cues)[0])
        return cues
