"""Slats, blinds and shutters. They repeat along the search, so several disparities fit and a network picks one."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..geometry.sphere import Grid

_COLUMNS = 96  # that are examined
_WINDOW = 96  # samples; one is a row at the horizon
_HOP = 32
_BLOCK = 8  # to within which a pattern's end is found
_LONGEST_PERIOD = 40
_LEAST_CONTRAST = 4.0  # grey levels across two samples, root mean square
_LEAST_CORRELATION = 0.8
_STEEPEST_DEG = 60.0


@lru_cache(4)
def _sampling(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Rows at even steps up a wall, so that its slats have one period throughout; and each row's place among them."""
    low, high = np.tan(np.radians(np.clip(grid.band_deg, -_STEEPEST_DEG, _STEEPEST_DEG)))
    elevations = np.degrees(np.arctan(np.arange(high, low, -np.radians(grid.row_deg))))
    rows = ((grid.band_deg[1] - elevations) / grid.row_deg - 0.5).clip(0, grid.height - 1.001)
    return rows, np.searchsorted(rows, np.arange(grid.height))


def _periods(windows: np.ndarray) -> np.ndarray:
    """N × window → the shift at which each matches itself, after it has ceased to at a smaller one; 0 if none."""
    spectrum = fft.rfft(windows, _WINDOW + _WINDOW // 2)
    products = fft.irfft(spectrum.real**2 + spectrum.imag**2)[:, 1 : _LONGEST_PERIOD + 1]
    energy = np.square(windows).cumsum(1)
    head = energy[:, -2 : -_LONGEST_PERIOD - 2 : -1]
    tail = energy[:, -1:] - energy[:, :_LONGEST_PERIOD]
    correlation = products / (np.maximum(head, tail) + 1)
    has_turned = np.logical_or.accumulate(correlation < 0, axis=1)
    correlation *= has_turned
    return (correlation.argmax(1) + 1) * (correlation.max(1) > _LEAST_CORRELATION)


def _extents(windows: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """N × blocks: where the pattern is. A window may overhang its end, and the floor there must stay known."""
    samples = np.arange(_WINDOW)
    inwards = np.where(samples < _WINDOW // 2, 1, -1)
    products = windows * np.take_along_axis(windows, samples + inwards * periods[:, None], axis=1)
    agreement = products.reshape(len(windows), _WINDOW // _BLOCK, _BLOCK).mean(2)
    agrees = agreement > 0.5 * agreement.mean(1, keepdims=True)
    return np.logical_or.accumulate(agrees, 1) & np.logical_or.accumulate(agrees[:, ::-1], 1)[:, ::-1]


def _steps(image: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Examined columns × samples: the change of brightness, which is free of the shading that would hide a period."""
    green = cv2.extractChannel(cv2.resize(image, (_COLUMNS, len(image)), interpolation=cv2.INTER_NEAREST_EXACT), 1)
    above = rows.astype(int)
    lines = green.take(above + 1, axis=0).astype(np.float32)
    first = green.take(above, axis=0)
    lines -= first
    lines *= (rows - above).astype(np.float32)[:, None]
    lines += first
    whole_blocks = (len(lines) - 2) // _BLOCK * _BLOCK
    return cv2.transpose(lines[2 : whole_blocks + 2] - lines[:whole_blocks])


def _repeating_blocks(steps: np.ndarray) -> np.ndarray:
    """Examined columns × blocks of samples."""
    energy = cv2.resize(np.square(steps), (steps.shape[1] // _BLOCK, _COLUMNS), interpolation=cv2.INTER_AREA)
    blocks = _WINDOW // _BLOCK
    # Most windows are plain in some third, which is far cheaper to tell than whether they repeat.
    third = cv2.blur(energy, (blocks // 3, 1), anchor=(0, 0))
    least = sliding_window_view(third, blocks, axis=1)[:, :: _HOP // _BLOCK, :: blocks // 3].min(2)
    found = least > _LEAST_CONTRAST**2
    windows = sliding_window_view(steps, _WINDOW, axis=1)[:, ::_HOP]
    periods = np.zeros(found.shape, int)
    periods[found] = _periods(windows[found])
    found = periods > 0
    found &= np.roll(found, 1, 0) | np.roll(found, -1, 0)  # one column alone is chance

    columns, starts = np.nonzero(found)
    covered = columns[:, None], starts[:, None] * (_HOP // _BLOCK) + np.arange(blocks)
    repeating = np.zeros(energy.shape, bool)
    np.logical_or.at(repeating, covered, _extents(windows[found], periods[found]))
    return repeating | np.roll(repeating, 1, 0) | np.roll(repeating, -1, 0)  # its side lies between two columns


def repeating_pixels(image: np.ndarray, grid: Grid) -> np.ndarray | None:
    """Rows × columns, true where the RGB image repeats down its columns; None if it does so nowhere."""
    rows, places = _sampling(grid)
    if len(rows) < _WINDOW + 2:
        return None
    blocks = _repeating_blocks(_steps(image, rows))
    if not blocks.any():
        return None
    coarse = blocks.T[np.minimum(places // _BLOCK, blocks.shape[1] - 1)].astype(np.uint8, order="C")
    return cv2.resize(coarse, (grid.width, grid.height), interpolation=cv2.INTER_NEAREST_EXACT).view(bool)
