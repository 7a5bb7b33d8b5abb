"""The peer: OpenCV's semi-global matcher, which stereo_image_proc offers, in its fastest mode."""

import cv2
import numpy as np

SEARCH_PX = 128
_BLOCK = 3
_PENALTY_UNIT = 3 * _BLOCK**2  # OpenCV suggests 8 and 32 times the samples in a block
_SUBPIXELS = 16


def sgbm(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """H × W disparity in pixels; NaN where it finds no match."""
    matcher = cv2.StereoSGBM.create(
        numDisparities=SEARCH_PX,
        blockSize=_BLOCK,
        P1=8 * _PENALTY_UNIT,
        P2=32 * _PENALTY_UNIT,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=2,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    left, right = _as_side_by_side(bottom), _as_side_by_side(top)
    disparity = np.rot90(matcher.compute(left, right)[:, SEARCH_PX:]) / np.float32(_SUBPIXELS)
    disparity[disparity < 0] = np.nan
    return disparity


def _as_side_by_side(image: np.ndarray) -> np.ndarray:
    """SGBM searches leftwards, and answers only where the whole search fits: so turn the image, and extend it."""
    extended = cv2.copyMakeBorder(image, 0, SEARCH_PX, 0, 0, cv2.BORDER_REPLICATE)
    return cv2.rotate(extended, cv2.ROTATE_90_CLOCKWISE)


def fill_holes(disparity: np.ndarray) -> np.ndarray:
    """Each hole takes the farther of its two ends in the column, as holes are mostly occluded background."""
    from_above, from_below = disparity.copy(), disparity.copy()
    for filled in (from_above, from_below[::-1]):
        for previous, row in zip(filled, filled[1:], strict=False):
            np.copyto(row, previous, where=np.isnan(row))
    return np.nan_to_num(np.fmin(from_above, from_below))
