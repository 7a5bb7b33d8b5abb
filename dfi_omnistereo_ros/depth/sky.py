"""The sky. It is blank, so a network spreads the skyline's depth into it, and is confident near that line."""

import cv2
import numpy as np

from ..geometry.sphere import Grid

_COLUMNS = 480  # about; a cell averages the sensor's noise away
_BLANK_SHARE = 0.035  # of the mean brightness, by which 3 × 3 blank cells may differ
_LEAST_CONTRAST = 2  # grey levels
_MOST_CONFIDENCE = 0.65  # a region's mean. A network follows a blank ceiling from its rim, and has more
_LEAST_SHARE = 0.01  # of the view above the horizon
_RIM_CELLS = 2  # next to an outline, which are not blank


def _means(labels: np.ndarray, values: np.ndarray, areas: np.ndarray) -> np.ndarray:
    return np.bincount(labels, values, len(areas)) / np.maximum(areas, 1)


def _sky_cells(colour: np.ndarray, confidence: np.ndarray) -> np.ndarray | None:
    """Row 0 is the highest."""
    contrast = np.maximum.reduce(cv2.split(cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))))
    tolerance = max(_LEAST_CONTRAST, round(_BLANK_SHARE * cv2.mean(colour)[1]))
    blank = (contrast < tolerance) & (confidence > 0)  # the mask has none
    count, regions = cv2.connectedComponents(blank.view(np.uint8), connectivity=4)
    labels = regions[blank]
    areas = np.bincount(labels, minlength=count)
    is_sky = np.zeros(count, bool)
    is_sky[regions[0]] = True
    is_sky &= (areas > _LEAST_SHARE * blank.size) & (_means(labels, confidence[blank], areas) < _MOST_CONFIDENCE)
    if not is_sky.any():
        return None
    # Beams, wires and branches cut pieces off, which keep its colour.
    colours = np.stack([_means(labels, plane[blank], areas) for plane in cv2.split(colour)], axis=1)
    is_sky |= (np.abs(colours - colours[(areas * is_sky).argmax()]).max(1) < tolerance) & (areas > 0)
    return cv2.dilate(is_sky[regions].view(np.uint8), np.ones((2 * _RIM_CELLS + 1,) * 2, np.uint8))


def sky_pixels(colour: np.ndarray, confidence: np.ndarray, grid: Grid, up: int) -> np.ndarray | None:
    """Rows × columns, true in the blank regions that are open upwards and mostly unmatched; None if there are none.

    `up` is −1 for a camera that hangs upside down.
    """
    step = max(1, round(grid.width / _COLUMNS))
    size = (grid.width // step, int(np.count_nonzero(up * grid.elevations > 0)) // step)
    if not size[1]:
        return None
    above_horizon = np.s_[: size[1] * step] if up > 0 else np.s_[-size[1] * step :]
    # Bilinear halving averages 2 × 2 pixels, several times faster than INTER_AREA.
    halved = cv2.resize(colour[above_horizon], (2 * size[0], 2 * size[1]))
    cells = _sky_cells(
        np.ascontiguousarray(cv2.resize(halved, size)[::up]),
        cv2.resize(confidence[above_horizon], size, interpolation=cv2.INTER_NEAREST)[::up],
    )
    if cells is None:
        return None
    sky = np.zeros(confidence.shape, bool)
    sky[above_horizon] = cv2.resize(cells[::up], (grid.width, size[1] * step), interpolation=cv2.INTER_NEAREST)
    return sky
