"""The second baseline: ranging plain uprights from the robot's own motion.

A vertical baseline cannot match a plain pole or board, whose only features are its vertical edges. Driving moves
exactly those sideways. So where a row has a plain, unsure stretch that stands before its surroundings, both of its
edges are looked for in an earlier picture.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.sphere import Grid, direction
from ..settings import Filters
from .earlier_pictures import Picture
from .frame import Maps, to_numpy
from .resampling import to_tensor
from .stretches import MIN_CONTRAST, Stretches, Strips

_SURE = 0.7  # confidence
_MAX_SEARCHES = 120  # stretches; it bounds the time
_LEAST_ROWS = 3  # that agree on an upright's range ...
_LEAST_SHARE = 0.6  # ... and their share of those in which it was found
_MAX_SPREAD = 0.05  # of the ranges along one upright
_MIN_PARALLAX_PX = 8.0
_MIN_SCORE = 0.25  # of an edge in the earlier picture, from -1 to 1
_SAMPLES = 64
_SEARCH = (0.7, 1.45)  # inverse ranges, as multiples of the network's guess
# Whatever moves by itself has a false parallax, so the network's guess must agree: most closely where it is nearer.
_AGREEMENT = (0.85, 1.25)


class _Fill(NamedTuple):
    pixels: np.ndarray  # flat indices
    ranges: np.ndarray


def add_uprights(maps: Maps, grid: Grid, past: Picture, filters: Filters) -> None:
    """In place, where the filtered depth is unknown or unsure. The scan reads these only if a mask is set."""
    guess = to_numpy(maps.unfiltered_depth)
    depth = to_numpy(maps.depth)
    confidence = to_numpy(maps.confidence)
    colour = to_numpy(maps.colour)
    strips = Strips(colour, guess)
    unsure = np.isnan(strips.of(depth)) | (strips.of(confidence) < _SURE)
    stretches, uprights = strips.along(strips.in_front(unsure).edges)
    if not len(uprights):
        return
    inverse = _inverse_ranges(stretches, uprights, colour, grid, past)
    agreement = inverse.mean(1) / stretches.guesses
    agrees = (agreement > _SEARCH[0]) & (agreement < _SEARCH[1])
    pixels, ranges = _planes_between(stretches.only(agrees), inverse[agrees], grid, strips.step)
    wanted = np.isnan(depth.take(pixels)) | (confidence.take(pixels) < _SURE)
    wanted &= ~np.isnan(guess.take(pixels)) & (ranges >= filters.min_range) & (ranges <= filters.max_range)
    device = maps.depth.device
    maps.depth.put_(to_tensor(pixels[wanted], device), to_tensor(ranges[wanted], device))


def _inverse_ranges(
    stretches: Stretches, uprights: np.ndarray, colour: np.ndarray, grid: Grid, past: Picture
) -> np.ndarray:
    """N × 2, of the edges. The stretches of one upright share a horizontal range: NaN unless most agree on it."""
    flatness = np.cos(grid.elevation(stretches.rows))
    sampled = np.s_[:: 1 + len(uprights) // _MAX_SEARCHES]
    measured, found = _edge_inverse_ranges(stretches.only(sampled), colour, grid, past)
    angle = np.diff(stretches.edges[sampled])[:, 0] * (2 * np.pi / grid.width)
    found &= np.abs(np.log(measured[:, 0] / measured[:, 1])) < 0.1 + 2 * angle  # a board may stand aslant
    measured /= flatness[sampled, None]
    horizontal = np.full((len(uprights), 2), np.nan)
    for upright in np.unique(uprights[sampled][found]):
        votes = measured[found & (uprights[sampled] == upright)]
        typical = np.median(votes, axis=0)
        inliers = (np.abs(votes / typical - 1) < _MAX_SPREAD).all(1).sum()
        own = uprights == upright
        agreement = typical.mean() / np.median(stretches.guesses[own] / flatness[own])
        if inliers >= max(_LEAST_ROWS, _LEAST_SHARE * len(votes)) and _AGREEMENT[0] < agreement < _AGREEMENT[1]:
            horizontal[own] = typical
    return horizontal * flatness[:, None]


def _edge_inverse_ranges(
    stretches: Stretches, colour: np.ndarray, grid: Grid, past: Picture
) -> tuple[np.ndarray, np.ndarray]:
    """N × 2 inverse ranges, and for which stretches both edges were found."""
    count = len(stretches.rows)
    rows = np.repeat(stretches.rows, 2)[:, None].astype(np.float32)
    columns = stretches.edges.reshape(-1, 1).astype(np.float32)
    inward = np.tile(np.array([1, -1], np.float32), count)[:, None]
    own_colour = _sample(colour, rows, columns + 2.5 * inward)

    def edge_score(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """High where the stretch's own colour ends. What lies behind it changes with the view."""
        inside, outside = (
            cv2.cvtColor(np.abs(_sample(image, rows, columns + side * inward) - own_colour), cv2.COLOR_RGB2GRAY)
            for side in (1.5, -1.5)
        )
        return (outside - inside) / (outside + inside + MIN_CONTRAST)

    # The same measure places the edge in the present picture, so that its bias cancels.
    nearby = columns + np.linspace(-2.5, 2.5, 11, dtype=np.float32)
    present = edge_score(colour, rows + 0 * nearby, nearby)
    columns = columns + (_peak(present)[0][:, None] - 5) / 2

    candidates = np.repeat(stretches.guesses, 2)[:, None] * np.linspace(*_SEARCH, _SAMPLES, dtype=np.float32)
    motion = past.motion.astype(np.float32)
    rays = direction(grid.elevation(rows), grid.azimuth(columns)).astype(np.float32) @ motion[:3, :3].T
    past_rows, past_columns = grid.pixel(rays + candidates[..., None] * motion[:3, 3])
    scores = edge_score(past.colour, past_rows, past_columns)
    peak, single = _peak(scores)
    sweep = np.abs((past_columns[:, -1] - past_columns[:, 0] + grid.width / 2) % grid.width - grid.width / 2)
    found = (scores.max(1) > _MIN_SCORE) & (peak > 1) & (peak < _SAMPLES - 2)
    found &= single
    found &= sweep > _MIN_PARALLAX_PX * (_SEARCH[1] - _SEARCH[0])
    inverse = candidates[:, 0] + (candidates[:, 1] - candidates[:, 0]) * peak
    return inverse.reshape(-1, 2), found.reshape(-1, 2).all(1)


def _sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    rows = rows.clip(0, len(image) - 1).astype(np.float32)
    columns = columns.astype(np.float32)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).astype(np.float32)


def _peak(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the centre of the scores near its highest, and whether they form a single peak."""
    weights = (scores - 0.8 * scores.max(1, keepdims=True)).clip(min=0)
    centre = weights @ np.arange(scores.shape[1]) / (weights.sum(1) + 1e-6)
    high = weights > 0
    return centre, (high[:, 1:] & ~high[:, :-1]).sum(1) + high[:, 0] == 1


def _planes_between(stretches: Stretches, inverse: np.ndarray, grid: Grid, step: int) -> _Fill:
    """Each stretch is a flat face between its edges, as high as its strip."""
    left, right = stretches.edges.T
    first = np.ceil(left + 0.5).astype(int)
    lengths = (np.floor(right - 0.5).astype(int) - first + 1).clip(min=0)
    owner = np.repeat(np.arange(len(first)), lengths)
    columns = first[owner] + np.arange(len(owner)) - (lengths.cumsum() - lengths)[owner]
    pixel = 2 * np.pi / grid.width
    from_left = np.sin((columns - left[owner]) * pixel)
    from_right = np.sin((right[owner] - columns) * pixel)
    ranges = np.sin((right - left) * pixel)[owner] / (inverse[owner, 0] * from_right + inverse[owner, 1] * from_left)
    rows = (stretches.rows[owner] + np.arange(step)[:, None] - step // 2).clip(0, grid.height - 1)
    pixels = rows * grid.width + columns % grid.width
    return _Fill(pixels.ravel(), np.tile(ranges.astype(np.float32), step))
