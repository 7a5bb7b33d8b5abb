"""The column network: the aggregated volume's peak, refined by residual updates."""

from typing import Self

import torch
from torch import Tensor, nn

from ..config import CELL, LEVELS, Conventions
from ..layers import conv, planar
from ..network import StereoNetwork
from ..onednn import has_fused_convolutions
from ..photometric import Residuals
from ..prediction import Prediction
from ..volume import LookUp, peak_level
from .aggregation import Aggregation
from .config import ColumnConfig
from .context import ContextEncoder
from .features import FeatureEncoder
from .layers import layer
from .update import UpdateBlock, cues
from .upsampling import Upsampling, per_pixel

_SIMILARITY_TO_LOGIT = 4.0


class ColumnNetwork(StereoNetwork[ColumnConfig]):
    def __init__(self, config: ColumnConfig, conventions: Conventions):
        super().__init__(config, conventions)
        width = config.widths[0]
        self.features = FeatureEncoder(config.features)
        self.foundation = ContextEncoder(config.backbone, config) if config.backbone else None
        self.aggregation = Aggregation(config)
        self.classify = conv(width, LEVELS, 1)
        self.too_near = conv(width, 1, 1)
        self.guide = layer(2 * config.features, width, 1)
        self.updates = nn.ModuleList(UpdateBlock(width) for _ in range(config.updates))
        self.upsampling = nn.ModuleList(Upsampling(width) for _ in range(config.updates))

    def frozen_for_cpu(self, dtype: torch.dtype, int8: bool) -> Self:
        if not has_fused_convolutions() or self.config.features != LEVELS or not (int8 or dtype == torch.float32):
            return super().frozen_for_cpu(dtype, int8)
        from ..fused.products import in_whole_blocks
        from .fused.network import FusedPass  # numba takes a while to import

        super().frozen_for_cpu(torch.float32, int8)
        self.fused = FusedPass(self, int8 and in_whole_blocks(self.config.widths))
        if self.foundation:
            self.foundation.to(dtype)
        return self

    def predict(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        # The enlarged pass is for detail, which matching gives; attention over it would take most of the time.
        priors = self.foundation(images[: len(images) // 2]) if self.foundation and not zoomed else []
        features = self.features(images)
        aggregated = self.aggregation(features, elevation, priors)
        logits = self.classify(aggregated).permute(0, 2, 3, 1).add_(features.similarity)
        initial, peak_share = peak_level(logits.softmax(-1).to(logits.dtype))
        look_up = LookUp([features.similarity])
        residuals = Residuals(images)

        disparity = initial
        hidden = state = self.guide(features.edges, added=aggregated)
        estimates = []
        for step in range(iterations):
            index = min(step, len(self.updates) - 1)
            if step == index:
                state = hidden  # later steps repeat the last trained one: a state carried further drifts
            disparity = disparity.detach()
            (costs,) = look_up(disparity.permute(0, 2, 3, 1))
            evidence = cues(costs, residuals(disparity), disparity, peak_share.detach())
            hidden, change = self.updates[index](state, evidence)
            disparity = disparity + change
            if self.training or step == iterations - 1:
                estimates.append(self.upsampling[index](hidden, disparity))

        full_size, confidence = estimates[-1]
        prediction = Prediction(full_size, confidence, per_pixel(planar(self.too_near, aggregated)))
        if not self.training:
            return prediction
        fine, coarse = (volume * _SIMILARITY_TO_LOGIT for volume in (features.similarity, features.coarse_similarity))
        return prediction._replace(
            sequence=[per_pixel(initial * CELL), *(estimate for estimate, _ in estimates)],
            logits=[fine, logits, coarse],
            cells=estimates[:-1],
        )
