"""Bounding volume hierarchies, split by the surface area heuristic."""

from functools import partial

import numpy as np

from .compiler import compiled
from .world import FIRST_LEAF, GRID_STEPS, MAX_LEAF_SIZE

_BINS = 12
_HEURISTIC_DEPTH = 24  # deeper nodes are halved, which bounds the depth
STACK_SIZE = 2 * (_HEURISTIC_DEPTH + 24)


def build_hierarchy(low: np.ndarray, high: np.ndarray, leaf_size: int) -> tuple[np.ndarray, np.ndarray]:
    """N × 3 corners of boxes within −0.5..0.5 → the nodes, and the order in which their leaves name the items."""
    bounds = np.hstack([np.floor((low + 0.5) * GRID_STEPS) - 1, np.ceil((high + 0.5) * GRID_STEPS) + 1])
    bounds = bounds.clip(0, GRID_STEPS).astype(np.float32)
    order = np.arange(len(bounds))
    boxes = np.zeros((len(bounds), 2, 6), np.float32)
    children = np.zeros((len(bounds), 2), np.int32)
    work = np.zeros((STACK_SIZE, 4), np.int64)
    bins = np.zeros((_BINS + 2, 8), np.float32)
    count = _build(bounds, order, boxes, children, work, bins, leaf_size)
    words = boxes[:count].astype(np.uint16).reshape(count, 12).view(np.int64)
    return np.hstack([words, children[:count].view(np.int64)]), order


def shifted(nodes: np.ndarray, first_node: int, first_item: int) -> np.ndarray:
    """The nodes as they are stored behind those of other hierarchies."""
    nodes = nodes.copy()
    children = nodes.view(np.int32)[:, 6:]
    children += np.where(children >= 0, first_node, -first_item * MAX_LEAF_SIZE)
    return nodes


@compiled
def _clear(box: np.ndarray) -> None:
    for axis in range(3):
        box[axis] = GRID_STEPS
        box[axis + 3] = 0


@compiled
def _grow(box: np.ndarray, other: np.ndarray) -> None:
    for axis in range(3):
        box[axis] = min(box[axis], other[axis])
        box[axis + 3] = max(box[axis + 3], other[axis + 3])


@compiled
def _area(box: np.ndarray) -> float:
    x = box[3] - box[0]
    y = box[4] - box[1]
    z = box[5] - box[2]
    return x * y + y * z + z * x


@compiled
def _best_plane(bounds: np.ndarray, items: np.ndarray, bins: np.ndarray, axis: int) -> tuple[float, float]:
    """The cost and the doubled position of the best split. A bin holds a box, a count and the cost to its right."""
    least = 2.0 * GRID_STEPS
    most = 0.0
    for item in items:
        least = min(least, bounds[item, axis] + bounds[item, axis + 3])
        most = max(most, bounds[item, axis] + bounds[item, axis + 3])
    width = (most - least + 0.5) / _BINS
    for row in range(len(bins)):
        _clear(bins[row])
        bins[row, 6] = 0
    for item in items:
        row = int((bounds[item, axis] + bounds[item, axis + 3] - least) / width)
        _grow(bins[row], bounds[item])
        bins[row, 6] += 1
    left = bins[_BINS]
    right = bins[_BINS + 1]
    for row in range(_BINS - 1, 0, -1):
        _grow(right, bins[row])
        right[6] += bins[row, 6]
        bins[row, 7] = _area(right) * right[6]
    best = (np.inf, 0.0)
    for row in range(1, _BINS):
        _grow(left, bins[row - 1])
        left[6] += bins[row - 1, 6]
        cost = float(_area(left) * left[6] + bins[row, 7])
        if 0 < left[6] < len(items) and cost < best[0]:
            best = (cost, least + row * width)
    return best


@compiled
def _partition(bounds: np.ndarray, items: np.ndarray, bins: np.ndarray) -> int:
    """Moves the left child's items to the front, and returns their number."""
    best = (np.inf, 0.0)
    best_axis = 0
    for axis in range(3):
        plane = _best_plane(bounds, items, bins, axis)
        if plane[0] < best[0]:
            best = plane
            best_axis = axis
    count = 0
    for index in range(len(items)):
        if bounds[items[index], best_axis] + bounds[items[index], best_axis + 3] < best[1]:
            items[index], items[count] = items[count], items[index]
            count += 1
    return count


@partial(compiled, cache=True)
def _build(
    bounds: np.ndarray,
    order: np.ndarray,
    boxes: np.ndarray,
    children: np.ndarray,
    work: np.ndarray,
    bins: np.ndarray,
    leaf_size: int,
) -> int:
    """Returns the number of nodes. A row of `work` is a node that is still to be split: index, start, end, depth."""
    work[0, 2] = len(order)
    pending = 1
    count = 1
    while pending:
        pending -= 1
        node, start, end, depth = work[pending]
        middle = start + _partition(bounds, order[start:end], bins)
        if depth > _HEURISTIC_DEPTH or not start < middle < end:
            middle = (start + end) // 2
        for side in range(2):
            # A lone item becomes both children of the root.
            first, last = (start, max(middle, start + 1)) if side == 0 else (middle, end)
            _clear(boxes[node, side])
            for item in order[first:last]:
                _grow(boxes[node, side], bounds[item])
            if last - first <= leaf_size:
                children[node, side] = FIRST_LEAF - (first * MAX_LEAF_SIZE + last - first - 1)
            else:
                children[node, side] = count
                for column, value in enumerate((count, first, last, depth + 1)):
                    work[pending, column] = value
                pending += 1
                count += 1
    return count
