"""The steps from two images to a frame, prepared for one image size, alignment and set of filters."""

from functools import lru_cache, partial

import cv2
import numpy as np
import torch
from torch import Tensor

from ..calibration.alignment import Alignment
from ..errors import InputError
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from ..geometry.sphere import disparity_from_range, range_from_disparity
from ..model.config import Conventions
from ..model.network import StereoNetwork
from ..settings import Filters
from .frame import Frame, Maps, to_numpy
from .mask import mask_on
from .validity import filtered_disparity, rows_in_view

MAX_MATCH_PIXELS = 6144 * 3072
_LEAST_DISPARITY_DEG = 0.048  # the paper's clamp


def _tensor(array: np.ndarray) -> Tensor:
    """Without a copy where PyTorch allows it."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"]))


def _sides_meet(image: np.ndarray) -> bool:
    """Whether the first column continues the last, as in a whole panorama and not in a part of one."""
    steps = np.abs(np.diff(image.take(range(-4, 4), axis=1, mode="wrap").astype(np.int16), axis=1)).mean((0, 2))
    return bool(steps[3] <= 2 * np.delete(steps, 3).mean() + 1)


def predict(
    network: StereoNetwork, top: Tensor, bottom: Tensor, iterations: int, cyclic: bool = True
) -> tuple[Tensor, Tensor]:
    """H × W × 3 → H × W disparity in pixels, and confidence."""
    prediction = network(top[None].permute(0, 3, 1, 2), bottom[None].permute(0, 3, 1, 2), iterations, cyclic)
    return prediction.disparity[0], prediction.trust[0].float().sigmoid()


@torch.inference_mode()
def match(
    network: StereoNetwork, top: np.ndarray, bottom: np.ndarray, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    if top.shape[0] * top.shape[1] > (limit := MAX_MATCH_PIXELS / network.config.zoom**2):
        raise InputError(f"match does not scale its input, and its size limit is {limit / 1e6:.1f} megapixels")
    device = next(network.parameters()).device
    cyclic = network.config.family == "published" or _sides_meet(bottom)  # the authors' code always wraps
    disparity, confidence = predict(network, _tensor(top).to(device), _tensor(bottom).to(device), iterations, cyclic)
    return to_numpy(disparity), to_numpy(confidence)


class RectifierCache:
    """Gives the rectifier that feeds weights as they were trained to be fed: the same one while nothing changes."""

    def __init__(self, rig: Rig, conventions: Conventions):
        self._rig, self._conventions, self._build = rig, conventions, lru_cache(1)(partial(Rectifier, rig))

    def __call__(self, shape: tuple[int, int], alignment: Alignment | None, resolution: float = 1.0) -> Rectifier:
        rig, conventions = self._rig, self._conventions
        width = conventions.working_width(rig.grid(*shape).width, resolution)
        return self._build(shape, width, conventions.band_deg, (conventions.align and alignment) or Alignment())


class Pipeline:
    """OpenCV does the resampling. Without `filters` every pixel gets a depth, as evaluation needs."""

    def __init__(
        self,
        network: StereoNetwork,
        rig: Rig,
        rectifier: Rectifier,
        mask: np.ndarray | None,
        iterations: int,
        filters: Filters | None,
    ):
        self.network, self.rig, self.rectifier, self.iterations, self.filters = (
            network,
            rig,
            rectifier,
            iterations,
            filters,
        )
        self.device, grid = next(network.parameters()).device, rectifier.grid
        self.back = rectifier.way_back() if rectifier.moves_bottom else None
        self.in_view = [self._to_device(rows) for rows in rows_in_view(rectifier.top, grid)]
        # Each output pixel's elevation about the baseline, which is what its range depends on.
        self.elevation = self._to_device(
            grid.elevation(self.back.rows).astype(np.float32) if self.back else grid.elevations
        )
        usable = mask_on(mask, rig, rectifier.output) & (self.back.inside if self.back else True)
        self.usable = self._to_device(usable.astype(np.float32))

    def _to_device(self, array: np.ndarray) -> Tensor:
        return _tensor(array).to(self.device)

    def _resampled_back(self, values: Tensor) -> Tensor:
        assert self.back is not None
        return self._to_device(
            cv2.remap(to_numpy(values), *self.back[:2], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        )

    def predict(self, top: Tensor, bottom: Tensor) -> tuple[Tensor, Tensor]:
        return predict(self.network, top, bottom, self.iterations)

    def maps(self, pixels: Tensor, confidence: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The network's output → disparity in degrees, depth and confidence, in the bottom camera's pixels."""
        filters, baseline = self.filters, self.rig.baseline
        if filters:
            pixels = filtered_disparity(
                pixels, confidence, None, self.in_view, filters, self.network.config.limits_px[1]
            )
        else:
            pixels = pixels.clamp(min=_LEAST_DISPARITY_DEG / self.rectifier.grid.row_deg)
        if self.back:
            pixels, confidence = self._resampled_back(pixels), self._resampled_back(confidence)
        angle = pixels * float(np.radians(self.rectifier.grid.row_deg))
        legacy = self.network.conventions.labels == "legacy"
        depth = range_from_disparity(angle, self.elevation, baseline, legacy, torch)
        if legacy:
            angle = disparity_from_range(depth, self.elevation, baseline, xp=torch)
        limits = (filters.min_range, filters.max_range) if filters else (-np.inf, np.inf)
        inside = (depth.clamp(*limits) == depth) * self.usable
        unknown = inside.div_(inside)  # 1 or NaN: a product is several times faster than `where` on the CPU
        return angle.rad2deg().mul_(unknown), depth.mul_(unknown), confidence * self.usable

    def _frame(self, disparity: Tensor, depth: Tensor, confidence: Tensor, colour: Tensor) -> Frame:
        return Frame(Maps(disparity, depth, confidence, colour, depth), self.rectifier.output, self.rig)

    def __call__(self, views: Views) -> Frame:
        top, bottom = self.rectifier(views)
        colour = self.rectifier.own_view(views[1]) if self.back else bottom.copy()  # the caller may reuse its buffer
        return self._frame(
            *self.maps(*self.predict(self._to_device(top), self._to_device(bottom))), self._to_device(colour)
        )
