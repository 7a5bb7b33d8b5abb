"""`photometric.Residuals`, fused."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ..photometric import scaled_cues
from . import kernels
from .maps import cells


class FusedResiduals:
    def __init__(self, images: Tensor):
        height, width = images.shape[2:]
        self._smoothed = np.empty((2, height + 2, width // 2), np.float32)
        for image, out in zip(cells(images), self._smoothed, strict=True):
            kernels.smoothed(len(out), image, out)

    def __call__(self, disparity: np.ndarray) -> list[Tensor]:
        """h × w cells → the cues, each h × w."""
        means = np.empty((5, *disparity.shape), np.float32)
        kernels.photometric_sums(len(disparity), *self._smoothed, disparity, means)
        shared = torch.from_numpy(cv2.blur(means[0], (3, 3), borderType=cv2.BORDER_REPLICATE))
        error, slope, error_square, product, slope_square = torch.from_numpy(means)
        # What the surrounding cells share is taken off the means, not off each pixel's error.
        error_square = (error_square - shared * (2 * error - shared)).clamp_(min=0)
        product = product - shared * slope
        return scaled_cues(2 * product, 2 * slope_square, 2 * error_square, unit=1)  # a row has two pairs
