"""What all families share: padding across the seam, cropping, the enlarged pass, and the form for inference."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import CELL, SIZE_MULTIPLE, Conventions, NetworkConfig
from .layers import Block, enlarged, enlarged_by_opencv
from .prediction import Prediction
from .zoom import joined

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


class StereoNetwork[Config: NetworkConfig](nn.Module, ABC):
    """A family implements `predict`, and may override the other public methods below it."""

    stored_names: ClassVar[Mapping[str, str]] = {}  # part of a tensor's name → what checkpoints have in its place

    def __init__(self, config: Config, conventions: Conventions):
        super().__init__()
        self.config = config
        self.conventions = conventions
        self.fused: Any = None  # a faster stand-in for `predict` with its own `dtype`, if `frozen_for_cpu` has one

    def forward(
        self, top: Tensor, bottom: Tensor, iterations: int, cyclic: bool = True, elevation: Tensor | None = None
    ) -> Prediction:
        """B × 3 × H × W images of any size, 0..255. `cyclic` says that the first column follows the last.

        `elevation` is B × H: each row's elevation in radians, NaN or None where it is unknown.
        """
        if elevation is None:
            elevation = torch.full((len(bottom), bottom.shape[2]), torch.nan, device=bottom.device)
        plain = self._match(top, bottom, iterations, cyclic, elevation, zoomed=False)
        zoom = self.config.zoom
        if self.training or zoom == 1:
            return plain
        elevation = F.interpolate(elevation[:, None], scale_factor=float(zoom), mode="linear")[:, 0]
        zoomed = self._match(self._enlarged(top), self._enlarged(bottom), iterations, cyclic, elevation, zoomed=True)
        return self.join(plain, zoomed)

    def _enlarged(self, images: Tensor) -> Tensor:
        if not self.fused:
            return enlarged(images, self.config.zoom)
        return enlarged_by_opencv(images.float() if self.dtype == torch.float32 else images, self.config.zoom)

    def _match(
        self, top: Tensor, bottom: Tensor, iterations: int, cyclic: bool, elevation: Tensor, zoomed: bool
    ) -> Prediction:
        height, width = bottom.shape[2:]
        margin = self.config.wrap if cyclic or not self.training else 0
        images = _padded(torch.cat([bottom, top]), margin, cyclic)

        def cropped(x: Tensor) -> Tensor:
            scale = images.shape[2] // x.shape[1]
            return x[:, : height // scale, margin // scale : (margin + width) // scale]

        predict = self.fused or self.predict
        prediction = predict(images, iterations, margin, _rows_filled(elevation), zoomed).map(cropped)
        limits = self.config.limits_px
        return prediction._replace(
            disparity=prediction.disparity.clamp(*limits),
            sequence=[estimate.clamp(*limits) for estimate in prediction.sequence],
        )

    @abstractmethod
    def predict(self, images: Tensor, iterations: int, margin: int, elevation: Tensor, zoomed: bool) -> Prediction:
        """`images`: 2B × 3 × H × W, 0..255, channels last, the bottom ones first. `elevation`: B × H, NaN if unknown.

        H and W are multiples of SIZE_MULTIPLE, and `margin` columns on each side are padding. The result covers it too.
        `zoomed` is true in the enlarged pass.
        """

    def join(self, plain: Prediction, zoomed: Prediction) -> Prediction:
        """The results of the two passes as one, at the size of the plain one."""
        zoom = self.config.zoom
        return joined(plain, zoomed, zoom, reach_px=self.config.limits_px[1] / zoom - 2 * CELL)

    def frozen(self, device: torch.device, dtype: torch.dtype) -> Self:
        """Turn this network into its inference form, for good: norms folded, weights in `dtype`."""
        for module in list(self.eval().modules()):
            if isinstance(module, Block):
                module.fold()
        return self.requires_grad_(False).to(device, dtype).channels_last()

    def frozen_for_cpu(self, dtype: torch.dtype, int8: bool) -> Self:
        """As `frozen`, in the fastest form for one pair at a time. With `int8`, parts may compute in 8 bits."""
        return self.frozen(torch.device("cpu"), dtype)

    @property
    def dtype(self) -> torch.dtype:
        """What most of the network computes in."""
        return self.fused.dtype if self.fused else next(self.parameters()).dtype

    def upgraded(self, tensors: dict[str, Tensor], version: int) -> dict[str, Tensor]:
        """The tensors of a checkpoint of that format version, as today's format would hold them."""
        return tensors

    def channels_last(self) -> Self:
        for parameter in self.parameters():
            if layout := _CHANNELS_LAST.get(parameter.ndim):
                parameter.data = parameter.data.contiguous(memory_format=layout)
        return self


def _rows_filled(x: Tensor) -> Tensor:
    """B × H × … with the last row repeated up to a multiple of SIZE_MULTIPLE."""
    missing = -x.shape[1] % SIZE_MULTIPLE
    return torch.cat([x, x[:, -1:].expand(-1, missing, *x.shape[2:])], dim=1) if missing else x


def _padded(images: Tensor, margin: int, cyclic: bool) -> Tensor:
    """Add `margin` columns on each side, wrapped or repeated, and fill height and width up to SIZE_MULTIPLE."""
    width = images.shape[3]
    x = images.permute(0, 2, 3, 1)
    after = margin + -(width + 2 * margin) % SIZE_MULTIPLE
    if after and not cyclic:
        x = torch.cat([x[:, :, :1].expand(-1, -1, margin, -1), x, x[:, :, -1:].expand(-1, -1, after, -1)], dim=2)
    elif after:
        laps = x if after <= width else x.repeat(1, 1, -(-after // width), 1)
        x = torch.cat([laps[:, :, laps.shape[2] - margin :], x, laps[:, :, :after]], dim=2)
    return _rows_filled(x).contiguous().permute(0, 3, 1, 2)
