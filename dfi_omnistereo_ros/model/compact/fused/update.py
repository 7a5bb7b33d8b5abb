"""One iteration of the compact network, fused."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ...fused.convolution import Coding, convolution
from ...fused.features import with_border
from ...fused.lanes import LANES
from ...fused.maps import cells, listed, new_map
from ...fused.photometric import FusedResiduals
from ...fused.products import BLOCK
from ...onednn import Geometry
from ...volume import TAPS
from ..propagation import candidate_keys
from . import kernels
from .calibration import Calibration
from .layers import Concatenation, FusedLayer

# What the cues cannot exceed, lane by lane.
_COSTS = [*[3.0] * 2 * TAPS, 4.5, 5.2, 8.0, *[2.0] * 9, 1.0, 1.0]
_CANDIDATES = [*np.repeat([2.0, 2.0, 4.0, 3.0, 2.0, 1.5], kernels.CANDIDATES).tolist(), 1.0, 1.0]
_STATE = [1.0] * LANES
# Beyond these, the sigmoid and the tanh are as good as constant.
_GATE_LOGITS = 6.0
_CANDIDATE_LOGITS = 3.0


def _with_candidates(layer: Any, candidates: Any) -> Any:
    """One 1 × 1 convolution for the sum of two, each of whose inputs fills a vector."""
    matrices = (layer.weight.flatten(1), candidates.weight)
    weight = torch.cat([F.pad(matrix, (0, LANES - matrix.shape[1])) for matrix in matrices], dim=1)
    return SimpleNamespace(weight=weight[..., None, None], bias=layer.bias, **Geometry()._asdict())


def _filled_up(layer: Any) -> tuple[Tensor, Tensor]:
    """Weight and bias, with outputs of 0 that fill a block."""
    spare = BLOCK - layer.out_channels
    return F.pad(layer.weight, (0, 0, 0, 0, 0, 0, 0, spare)), F.pad(layer.bias, (0, spare))


class FusedGru:
    def __init__(self, gru: Any, motion: Coding, calibration: Calibration):
        self.state = calibration.within(1.0)
        inputs = calibration.within(*_STATE, *(255 / motion.gain.expand(LANES)).tolist())
        gates = calibration.within(_GATE_LOGITS)
        self.logits = candidate = calibration.within(_CANDIDATE_LOGITS)
        self._join = Concatenation(self.state, motion, inputs)
        self._gates = FusedLayer(gru.gates, inputs, gates, linear=True)
        self._candidate = FusedLayer(gru.candidate, inputs, candidate, linear=True)
        self._gains = tuple(np.float32(coding.gain.item()) for coding in (self.state, gates, candidate))
        self._zero = np.float32(self.state.zero)

    def first_state(self, logits: Tensor) -> Tensor:
        """It overwrites them."""
        kernels.first_state(len(listed(logits)), self._gains, self._zero, listed(logits))
        return logits

    def __call__(self, state: Tensor, motion: Tensor, copy: Tensor) -> Tensor:
        """The new state. It also goes into the first half of `copy`."""
        inputs = self._join(state, motion)
        gates = listed(self._gates(inputs))
        kernels.reset(len(gates), gates, self._gains, self._zero, listed(inputs))
        candidate = self._candidate(inputs)
        kernels.updated(len(gates), listed(state), gates, self._gains, self._zero, listed(candidate), listed(copy))
        return candidate


class FusedUpdate:
    def __init__(self, update: Any, calibration: Calibration):
        motion = update.motion
        head = update.head
        self._cues = calibration.within(*_COSTS, *_CANDIDATES)
        mixed = calibration.measured([motion.spread])
        spread = calibration.measured(outputs=[motion])
        hidden = calibration.measured(outputs=[head.activation])
        self._mix = FusedLayer(_with_candidates(motion.mix, motion.candidates), self._cues, mixed)
        self._spread = FusedLayer(motion.spread, mixed, spread)
        self.gru = FusedGru(update.grus[0], spread, calibration)
        state_and_candidates = calibration.within(*_STATE, *_CANDIDATES)
        self._head = FusedLayer(_with_candidates(head.state, head.candidates), state_and_candidates, hidden)
        self._output = convolution(*_filled_up(head.output), Geometry(), hidden)

    def __call__(
        self, state: Tensor, disparity: np.ndarray, confidence: Tensor, volumes: list[Tensor], residuals: FusedResiduals
    ) -> tuple[Tensor, np.ndarray, Tensor]:
        """Returns the new state, the change of the h × w disparity, and its confidence."""
        similarity, probabilities = (cells(volume)[0] for volume in volumes)
        cues = new_map(1, 2 * LANES, disparity.shape, state.dtype)
        coded = (*self._cues.for_kernel(2 * LANES), cells(cues)[0])
        photometric = torch.stack(residuals(disparity)).numpy()
        kernels.costs(len(disparity), similarity, probabilities, with_border(disparity), photometric, *coded)
        keys = candidate_keys(torch.from_numpy(disparity)[None, None], confidence[None, None])
        steps = np.zeros((*disparity.shape, kernels.VOTE_LANES), np.float32)
        claims = np.empty(disparity.shape, np.int32)
        kernels.best_landing(disparity.shape[1], keys[0, 0].numpy(), claims)
        kernels.candidate_cues(len(disparity), keys[0].numpy(), claims, disparity, similarity, steps, *coded)

        state = self.gru(state, self._spread(self._mix(cues)), copy=cues)
        outputs = cells(self._output(self._head(cues)).float())[0]
        change, logits = np.empty((2, *disparity.shape), np.float32)
        kernels.decided(len(change), outputs, steps, change, logits)
        return state, change, torch.from_numpy(logits)
