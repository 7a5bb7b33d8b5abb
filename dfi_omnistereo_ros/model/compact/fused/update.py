"""One iteration of the compact network, fused."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ...fused import kernels as shared_kernels
from ...fused.features import with_border
from ...fused.lanes import LANES
from ...fused.maps import cells, listed, new_map
from ...fused.photometric import FusedResiduals
from ...onednn import FloatConvolution, Geometry
from ..propagation import candidate_keys, decided
from . import kernels
from .layers import fused_convolution


def concatenated(first: Tensor, second: Tensor) -> Tensor:
    """As `torch.cat`, which is slow on so few channels."""
    result = new_map(1, 2 * LANES, first.shape[2:], first.dtype)
    shared_kernels.concatenated(len(listed(result)), listed(first), listed(second), listed(result))
    return result


def _on_cues(costs: Tensor, candidates: Tensor, bias: Tensor | None, dtype: torch.dtype) -> FloatConvolution:
    """One 1 × 1 convolution from the matrices for the two kinds of cue, each of which fills a vector."""
    weight = torch.cat([F.pad(matrix, (0, LANES - matrix.shape[1])) for matrix in (costs, candidates)], dim=1)
    return FloatConvolution(weight[..., None, None].to(dtype), bias, Geometry())


class FusedUpdate:
    def __init__(self, update: Any, dtype: torch.dtype):
        motion = update.motion
        head = update.head
        mix = motion.mix.weight.flatten(1)
        self._mix = _on_cues(mix, motion.candidates.weight, motion.mix.bias, dtype)
        self._spread = fused_convolution(motion.spread, dtype)
        self._gates = fused_convolution(update.grus[0].gates, dtype)
        self._candidate = fused_convolution(update.grus[0].candidate, dtype)
        self._head_cues = _on_cues(torch.zeros_like(mix), head.candidates.weight, None, dtype)
        self._head_state = fused_convolution(head.state, dtype)
        self._output = fused_convolution(head.output, dtype)

    def __call__(
        self, state: Tensor, disparity: np.ndarray, confidence: Tensor, volumes: list[Tensor], residuals: FusedResiduals
    ) -> tuple[Tensor, np.ndarray, Tensor]:
        """Returns the new state, the change of the h × w disparity, and its confidence."""
        similarity, probabilities = (cells(volume)[0] for volume in volumes)
        cues = new_map(1, 2 * LANES, disparity.shape, state.dtype)
        photometric = torch.stack(residuals(disparity)).numpy()
        kernels.costs(len(disparity), similarity, probabilities, with_border(disparity), photometric, cells(cues)[0])
        keys = candidate_keys(torch.from_numpy(disparity)[None, None], confidence[None, None])
        steps = torch.empty(keys.shape)
        claims = np.empty(disparity.shape, np.int32)
        kernels.best_landing(disparity.shape[1], keys[0, 0].numpy(), claims)
        kernels.candidate_cues(
            len(disparity), keys[0].numpy(), claims, disparity, similarity, steps[0].numpy(), cells(cues)[0]
        )

        state = self._gru(state, self._spread(self._mix(cues, "relu"), "relu"))
        output = self._output(self._head_state.onto(self._head_cues(cues), state))
        change, confidence = decided(output.float(), steps)
        return state, change[0, 0].numpy(), confidence[0, 0]

    def _gru(self, state: Tensor, motion: Tensor) -> Tensor:
        inputs = concatenated(state, motion)
        gates = listed(self._gates(inputs, "sigmoid"))
        kernels.reset(len(gates), gates, listed(inputs))
        candidate = self._candidate(inputs)
        kernels.updated(len(gates), listed(state), gates, listed(candidate))
        return candidate
