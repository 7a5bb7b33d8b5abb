"""The compact network: the volume's peak, refined by a GRU that may take over a neighbour's disparity."""

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import CELL, Conventions
from ..layers import conv, planar
from ..network import StereoNetwork
from ..onednn import has_fused_convolutions
from ..photometric import Residuals
from ..prediction import Prediction
from ..update import UpdateBlock
from ..upsampling import PIXELS, upsample
from ..volume import LookUp, peak_level
from .config import CompactConfig
from .front_end import FrontEnd
from .propagation import CANDIDATE_CUES, DIRECTIONS, Candidates, decided
from .update import Head, MotionEncoder

_SIMILARITY_TO_LOGIT = 4.0


class UpsamplingMask(nn.Module):
    """Gives the logits of the convex upsampling, and the logit that a pixel's disparity is right."""

    def __init__(self, config: CompactConfig):
        super().__init__()
        self.state = conv(config.hidden, config.hidden)
        self.guide = conv(config.features, config.hidden, 1)
        self.activation = nn.ReLU(inplace=True)
        self.blend = conv(config.hidden, 9 * PIXELS, 1)
        self.confidence = conv(config.hidden, PIXELS, 1)

    def forward(self, state: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        x = self.activation(self.state(state).add_(self.guide(guide)))
        return planar(self.blend, x), F.pixel_shuffle(planar(self.confidence, x), CELL)[:, 0]


class CompactNetwork(StereoNetwork[CompactConfig]):
    stored_names = {"mask.confidence.": "mask.trust.", ".candidates.": ".offers."}

    def __init__(self, config: CompactConfig, conventions: Conventions):
        super().__init__(config, conventions)
        width = config.hidden
        self.front = FrontEnd(config)
        self.mask = UpsamplingMask(config)
        self.update = UpdateBlock(MotionEncoder(width), Head(width), width, config.gru_levels, gate_kernel=1)

    def frozen_for_cpu(self, dtype: torch.dtype, int8: bool) -> Self:
        config = self.config
        usual = (config.features, config.hidden, config.gru_levels, self.conventions.search_direction) == (32, 32, 1, 1)
        if not (usual and has_fused_convolutions(dtype)):
            return super().frozen_for_cpu(dtype, int8)
        from ..fused.products import in_whole_blocks
        from .fused.network import FusedPass  # numba takes a while to import

        super().frozen_for_cpu(torch.float32, int8)
        int8 = int8 and config.int8 and not config.backbone and in_whole_blocks(config.aggregation)
        self.fused = FusedPass(self, torch.int8 if int8 else dtype)
        return self.to(dtype)

    def predict(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        similarity, logits, hidden, features = self.front(images, self.conventions.search_direction, zoomed)
        probabilities = logits.softmax(-1).to(logits.dtype)
        look_up = LookUp([similarity, probabilities * 3])
        residuals = Residuals(images)
        limits = [limit / CELL for limit in self.config.limits_px]

        disparity, confidence = peak_level(probabilities)
        estimates = [disparity.clamp(*limits)]
        cells = []
        state = hidden
        for step in range(iterations):
            disparity = estimates[-1].detach()
            costs = [*look_up(disparity.permute(0, 2, 3, 1)), residuals(disparity).to(logits.dtype)]
            candidates = Candidates(disparity, confidence.detach(), similarity.detach())
            if self.training or step < self.conventions.iterations:
                state = hidden  # later steps repeat the last trained one: a state carried further drifts
            hidden, output = self.update(state, None, costs, disparity, candidates.cues)
            change, confidence = decided(output, candidates.steps)
            estimates.append((disparity + change).clamp(*limits))
            if self.training:
                cells.append((estimates[-1][:, 0] * CELL, confidence[:, 0]))

        mask, confidence = self.mask(hidden[0], features)
        disparity = upsample(estimates[-1], mask)
        if not self.training:
            return Prediction(disparity, confidence)
        sequence = [*(upsample(estimate, mask.detach()) for estimate in estimates[:-1]), disparity]
        return Prediction(disparity, confidence, None, sequence, [similarity * _SIMILARITY_TO_LOGIT, logits], cells)

    def upgraded(self, tensors: dict[str, Tensor], version: int) -> dict[str, Tensor]:
        """Version 1 had no propagation. With every candidate refused, its networks compute what they did."""
        if version > 1:
            return tensors
        tensors = {
            name.replace("update.head.0", "update.head.state").replace("update.head.2", "update.head.output"): tensor
            for name, tensor in tensors.items()
        }
        for name, filler in (("update.head.output.weight", 0.0), ("update.head.output.bias", -30.0)):
            if name in tensors:
                added = torch.full((1 + DIRECTIONS, *tensors[name].shape[1:]), filler)
                tensors[name] = torch.cat([tensors[name].float(), added])
        unused = torch.zeros(self.config.hidden, CANDIDATE_CUES)
        return tensors | {"update.head.offers.weight": unused, "update.motion.offers.weight": unused}
