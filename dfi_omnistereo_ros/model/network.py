"""The stereo network: a front end proposes a disparity, the GRUs refine it, and it is brought to full size."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..errors import InputError
from .compact import CompactFrontEnd
from .config import CELL, SIZE_MULTIPLE, Conventions, NetworkConfig
from .layers import Block, conv, enlarged
from .propagation import Offers
from .published import PublishedFrontEnd
from .update import Update
from .upsampling import CompactMask, PublishedMask, upsample
from .zoom import joined


class Prediction(NamedTuple):
    """The lists are filled in training only."""

    disparity: Tensor  # B × H × W pixels
    trust: Tensor  # B × H × W logits of the confidence
    sequence: list[Tensor]  # every estimate, from the initial one to `disparity`
    logits: list[Tensor]  # B × H/4 × W/4 × LEVELS
    cells: list[tuple[Tensor, Tensor]]  # compact, per iteration: B × H/4 × W/4 pixels, and logits that they are right


class StereoNetwork(nn.Module):
    def __init__(self, config: NetworkConfig, conventions: Conventions):
        super().__init__()
        self.config, self.conventions = config, conventions
        foundation = None
        if config.backbone:
            from .foundation import Foundation  # importing transformers takes seconds, which `lite` must not pay

            foundation = Foundation(config)
        self.front: CompactFrontEnd | PublishedFrontEnd
        self.mask: CompactMask | PublishedMask
        if config.family == "published":
            if foundation is None:
                raise InputError("the published design needs a backbone")
            self.front = PublishedFrontEnd(foundation)
            self.mask = PublishedMask(nn.Sequential(conv(config.hidden, 32), nn.ReLU(True)), 32, initial=False)
        else:
            self.front, self.mask = CompactFrontEnd(config, foundation), CompactMask(config)
        self.update = Update(config)

    def forward(self, top: Tensor, bottom: Tensor, iterations: int, cyclic: bool = True) -> Prediction:
        """B × 3 × H × W images of any size, 0..255. `cyclic` says that the first column follows the last."""
        whole, zoom = self._match(top, bottom, iterations, cyclic), self.config.zoom
        if self.training or zoom == 1:
            return whole
        close = self._match(enlarged(top, zoom), enlarged(bottom, zoom), iterations, cyclic)
        reach = self.config.limits_px[1] / zoom - 2 * CELL
        return Prediction(*joined(whole[:2], close[:2], zoom, reach), [], [], [])

    def _match(self, top: Tensor, bottom: Tensor, iterations: int, cyclic: bool) -> Prediction:
        height, width = bottom.shape[2:]
        margin = self.config.wrap if cyclic or not self.training else 0
        images = _padded(torch.cat([bottom, top]), margin, cyclic)
        evidence = self.front(images, margin, self.conventions.search_direction)
        low, high = self.config.limits_px

        def cropped(x: Tensor) -> Tensor:
            return x[:, :height, margin : margin + width]

        def full_size(cells: Tensor, mask: Tensor) -> Tensor:
            return cropped(upsample(cells, mask, self.mask.padding)).clamp(low, high)

        disparity, hidden = evidence.disparity.clamp(low / CELL, high / CELL), evidence.hidden
        estimates, masks = [disparity], [evidence.initial_mask]
        sureness, judged, state = evidence.sureness, [], hidden
        for step in range(iterations):
            disparity = disparity.detach()
            costs = evidence.look_up(disparity)
            if sureness is None or evidence.similarity is None:
                hidden, change = self.update(hidden, evidence.context, costs, disparity)
            else:
                offers = Offers(disparity, sureness.detach(), evidence.similarity.detach())
                if self.training or step < self.conventions.iterations:
                    state = hidden  # later steps repeat the last trained one: a state carried further drifts
                hidden, output = self.update(state, evidence.context, costs, disparity, offers.cues)
                change, sureness = offers.decide(output)
            disparity = (disparity + change).clamp(low / CELL, high / CELL)
            if self.training and sureness is not None:
                judged.append((disparity[:, 0] * CELL, sureness[:, 0]))
            if self.training and step < iterations - 1:
                estimates.append(disparity)
                masks.append(self.mask(hidden[0], evidence.guide)[0] if self.config.family == "published" else None)
        mask, trust = self.mask(hidden[0], evidence.guide)
        result = full_size(disparity, mask)
        if trust is None:
            trust = _settledness(change.detach())
        if not self.training:
            return Prediction(result, cropped(trust), [], [], [])
        earlier = [full_size(x, mask.detach() if own is None else own) for x, own in zip(estimates, masks, strict=True)]
        cells = (slice(None), slice(height // CELL), slice(margin // CELL, (margin + width) // CELL))
        logits = [x[cells] for x in evidence.logits]
        judged = [(estimate[cells], sure[cells]) for estimate, sure in judged]
        return Prediction(result, cropped(trust), [*earlier, result], logits, judged)

    def channels_last(self) -> "StereoNetwork":
        for parameter in self.parameters():
            if layout := {4: torch.channels_last, 5: torch.channels_last_3d}.get(parameter.ndim):
                parameter.data = parameter.data.contiguous(memory_format=layout)
        return self

    def frozen(self, device: torch.device, dtype: torch.dtype) -> "StereoNetwork":
        """Turn this network into its inference form, for good: norms folded, weights in `dtype`."""
        for module in list(self.eval().modules()):
            if isinstance(module, Block):
                module.fold()
        return self.requires_grad_(False).to(device, dtype).channels_last()


def _settledness(change: Tensor) -> Tensor:
    """The published network learns no confidence. In its place: 0.5 where the last iteration still moved by 1 px."""
    return -2 * (change.abs() * CELL + 1e-3).log()[:, 0].repeat_interleave(CELL, 1).repeat_interleave(CELL, 2)


def _padded(images: Tensor, margin: int, cyclic: bool) -> Tensor:
    """Add `margin` columns on each side, wrapped or repeated, and fill height and width up to SIZE_MULTIPLE."""
    height, width = images.shape[2:]
    x = images.permute(0, 2, 3, 1)
    after = margin + -(width + 2 * margin) % SIZE_MULTIPLE
    if after and not cyclic:
        x = torch.cat([x[:, :, :1].expand(-1, -1, margin, -1), x, x[:, :, -1:].expand(-1, -1, after, -1)], dim=2)
    elif after:
        laps = x if after <= width else x.repeat(1, 1, -(-after // width), 1)
        x = torch.cat([laps[:, :, laps.shape[2] - margin :], x, laps[:, :, :after]], dim=2)
    if below := -height % SIZE_MULTIPLE:
        x = torch.cat([x, x[:, -1:].expand(-1, below, -1, -1)], dim=1)
    return x.contiguous().permute(0, 3, 1, 2)
