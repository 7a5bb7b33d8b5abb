"""The cues of an update, fused."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ...photometric import scaled_cues
from ...volume import TAPS, share_logit
from . import kernels
from .convolution import Coding, cells, new_map
from .lanes import LANES

_USED_BOUNDS = [
    *[(-3.0, 3.0)] * TAPS,  # costs
    (-4.5, 4.5),  # the photometric step
    (0.0, 5.2),  # the gradient's strength
    (0.0, 10.0),  # the mismatch
    *[(-1.0, 1.0)] * 9,  # steps to the neighbours
    (-2.3, 2.3),  # the peak's share
]
CUE_BOUNDS = _USED_BOUNDS + [(-1.0, 1.0)] * (LANES - len(_USED_BOUNDS))


def with_border(cells: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(cells, 1, 1, 1, 1, cv2.BORDER_REPLICATE)


class Evidence:
    def __init__(self, images: Tensor, similarity: Tensor, share: np.ndarray, coding: Coding):
        height, width = images.shape[2:]
        self._smoothed = np.empty((2, height + 2, width // 2), np.float32)
        for image, out in zip(cells(images), self._smoothed, strict=True):
            kernels.smoothed(image, out)
        self._similarity = cells(similarity)[0]
        self._share = share_logit(torch.from_numpy(share)) / 2
        self._coding = coding

    def __call__(self, disparity: np.ndarray) -> Tensor:
        """h × w cells → 1 × LANES × h × w."""
        means = np.empty((5, *disparity.shape), np.float32)
        kernels.photometric_sums(*self._smoothed, disparity, means)
        shared = torch.from_numpy(cv2.blur(means[0], (3, 3), borderType=cv2.BORDER_REPLICATE))
        error, slope, error_square, product, slope_square = torch.from_numpy(means)
        # What the surrounding cells share is taken off the means, not off each pixel's error.
        error_square = (error_square - shared * (2 * error - shared)).clamp_(min=0)
        product = product - shared * slope
        photometric = scaled_cues(2 * product, 2 * slope_square, 2 * error_square, unit=1)  # a row has two pairs
        planes = torch.stack([*photometric, self._share])
        cues = new_map(1, LANES, disparity.shape, self._coding.dtype)
        bordered = with_border(disparity)
        kernels.evidence(self._similarity, bordered, planes.numpy(), *self._coding.for_kernel(LANES), cells(cues)[0])
        return cues
