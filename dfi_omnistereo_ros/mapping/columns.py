"""Operations down the columns of a level view: rows × beams arrays, in which the last beam adjoins the first."""

import cv2
import numpy as np


def running(operation: np.ufunc, values: np.ndarray, start: float) -> np.ndarray:
    """`operation.accumulate` in place. Row by row is several times faster than NumPy's own."""
    previous = np.full_like(values[0], start)
    for row in values:
        previous = operation(previous, row, out=row)
    return values


def runs(mask: np.ndarray, rows: int, beams: int = 1) -> np.ndarray:
    """True where a block of this many rows starts, all true, and as wide as `beams` about it."""
    block = np.ones((rows, beams), np.uint8)
    return cv2.erode(mask.view(np.uint8), block, anchor=(beams // 2, 0)).view(bool)


def first_row(mask: np.ndarray) -> np.ndarray:
    """Per column; the count of rows where there is none."""
    countdown = np.arange(len(mask), 0, -1, dtype=np.int16)[:, None]
    return len(mask) - (mask * countdown).max(0)


def last_row(mask: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Per column, among the rows before that column's `before`; −1 where there is none."""
    count = np.arange(1, len(mask) + 1, dtype=np.int16)[:, None]
    return ((mask & (count <= before)) * count).max(0) - 1


def at_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One value of each column. Rows past either end give that end's."""
    return values[rows.clip(0, len(values) - 1), np.arange(len(rows))]


def only(mask: np.ndarray, values: np.ndarray, otherwise: float) -> np.ndarray:
    """`np.where`, at a third of its cost."""
    return cv2.copyTo(values, mask.view(np.uint8), np.full_like(values, otherwise))


def nearest(mask: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Per column, the least reach under the mask; Inf where there is none."""
    return only(mask, reach, np.inf).min(0)
