"""The second baseline: ranging plain uprights from the robot's own motion.

A vertical baseline cannot match a plain pole or board, whose only features are its vertical edges. Driving moves
exactly those sideways. So where a row has a plain, unknown stretch that stands before its surroundings, both of its
edges are looked for in an earlier picture.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.sphere import Grid, direction
from ..settings import Filters
from .frame import Maps, to_numpy
from .earlier_pictures import Picture
from .resampling import to_tensor

_STRIPS_PER_TURN = 240  # one row in 8, at 1920 columns
_MIN_WIDTH_PX = 5
_MAX_WIDTH_SHARE = 1 / 6
_EDGE_REACH_PX = 6  # from an end of the unknown stretch
_MIN_CONTRAST = 4.0  # grey levels
_PLAIN = 0.8  # the strongest step within a stretch, as a share of its weaker edge
_BEHIND = 1.15  # how much farther its surroundings lie
_MAX_SPREAD = 0.05  # of the ranges along one upright
_MIN_PARALLAX_PX = 8.0
_MIN_SCORE = 0.25  # of an edge in the earlier picture, from -1 to 1
_MAX_STRETCHES = 300  # the widest; it bounds the time
_SAMPLES = 64
_SEARCH = (0.7, 1.45)  # inverse ranges, as multiples of the network's guess
# Whatever moves by itself has a false parallax, so the network's guess must agree: most closely where it is nearer.
_AGREEMENT = (0.85, 1.25)


class _Fill(NamedTuple):
    pixels: np.ndarray  # flat indices
    ranges: np.ndarray


class _Stretches(NamedTuple):
    rows: np.ndarray  # N
    edges: np.ndarray  # N × 2 columns, left and right; the right one may lie past the seam
    guesses: np.ndarray  # N: the network's mean inverse range


def add_uprights(maps: Maps, grid: Grid, past: Picture, filters: Filters) -> None:
    """In place, and only to the filtered depth where that is unknown: the scan keeps to what this pair alone shows."""
    guess = to_numpy(maps.unfiltered_depth)
    depth = to_numpy(maps.depth)
    pixels, ranges = _upright_ranges(to_numpy(maps.colour), guess, depth, grid, past)
    wanted = np.isnan(depth.take(pixels)) & ~np.isnan(guess.take(pixels))
    wanted &= (ranges >= filters.min_range) & (ranges <= filters.max_range)
    maps.depth.put_(*(to_tensor(values[wanted], maps.depth.device) for values in (pixels, ranges)))


def _upright_ranges(colour: np.ndarray, guess: np.ndarray, depth: np.ndarray, grid: Grid, past: Picture) -> _Fill:
    """`guess` is the network's range at every pixel, and `depth` has NaN where that failed a filter."""
    step = max(1, grid.width // _STRIPS_PER_TURN)
    stretches = _plain_stretches(colour, guess, depth, step)
    inverse, found = _edge_inverse_ranges(stretches, colour, grid, past)
    angle = np.diff(stretches.edges)[:, 0] * (2 * np.pi / grid.width)
    found &= np.abs(np.log(inverse[:, 0] / inverse[:, 1])) < 0.1 + 2 * angle  # a board may stand aslant
    inverse, found = _shared_along_uprights(stretches, inverse, found, grid)
    agreement = inverse.mean(1) / stretches.guesses
    found &= (agreement > _AGREEMENT[0]) & (agreement < _AGREEMENT[1])
    return _planes_between(_Stretches(*(part[found] for part in stretches)), inverse[found], grid, step)


def _plain_stretches(colour: np.ndarray, guess: np.ndarray, depth: np.ndarray, step: int) -> _Stretches:
    width = depth.shape[1]
    strips = np.s_[step // 2 :: step]
    margin = 2 * _EDGE_REACH_PX

    def wrapped(values: np.ndarray) -> np.ndarray:
        return np.hstack([values[strips, -margin:], values[strips], values[strips, : int(width * _MAX_WIDTH_SHARE)]])

    unknown = cv2.morphologyEx(np.isnan(wrapped(depth)).view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    unknown[:, [0, -1]] = 0
    strip, changes = np.divmod(np.flatnonzero(unknown[:, 1:] != unknown[:, :-1]), unknown.shape[1] - 1)
    strip = strip[::2, None]
    ends = changes.reshape(-1, 2)
    kept = (ends[:, 0] >= margin) & (ends[:, 0] < width + margin) & (ends[:, 1] < unknown.shape[1] - 2 * margin)
    kept &= np.diff(ends)[:, 0] >= _MIN_WIDTH_PX
    widest = np.sort(np.flatnonzero(kept)[np.argsort(-np.diff(ends[kept])[:, 0])[:_MAX_STRETCHES]])
    strip = strip[widest]
    ends = ends[widest]

    picture = wrapped(colour)
    steps = cv2.cvtColor(cv2.absdiff(picture[:, 3:], picture[:, :-3]), cv2.COLOR_RGB2GRAY)  # i is at column i + 1.5
    # Each end goes to the strongest step near it, though never past the middle.
    middle = ends.sum(1, keepdims=True) // 2
    near = ends[..., None] + np.arange(-_EDGE_REACH_PX, _EDGE_REACH_PX + 1) - 1
    near = np.stack([near[:, 0].clip(max=middle - 2), near[:, 1].clip(min=middle)], axis=1)
    strength = steps[strip[..., None], near]
    at = np.take_along_axis(near, strength.argmax(2)[..., None], 2)[..., 0]
    contrast = strength.max(2).min(1)
    bounds = strip * steps.shape[1] + np.stack([at[:, 0] + 4, np.maximum(at[:, 1] - 3, at[:, 0] + 4)], axis=1)
    within = np.maximum.reduceat(steps.ravel(), bounds.ravel())[::2] * (np.diff(bounds)[:, 0] > 0)

    ranges = wrapped(guess)
    across = np.linspace(at[:, 0] + 3, at[:, 1], 7, axis=1).astype(int)
    guesses = 1 / np.median(ranges[strip, across], axis=1)
    behind = 1 / ranges[strip, ends + np.array([-margin, margin])].min(1)
    kept = (contrast >= _MIN_CONTRAST) & (within < _PLAIN * contrast) & (guesses > _BEHIND * behind)
    kept &= np.diff(at)[:, 0] >= _MIN_WIDTH_PX
    return _Stretches(strip[kept, 0] * step + step // 2, at[kept] + 1.5 - margin, guesses[kept])


def _edge_inverse_ranges(
    stretches: _Stretches, colour: np.ndarray, grid: Grid, past: Picture
) -> tuple[np.ndarray, np.ndarray]:
    """N × 2 inverse ranges, and for which stretches both edges were found."""
    count = len(stretches.rows)
    if not count:
        return np.ones((0, 2)), np.zeros(0, bool)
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
        return (outside - inside) / (outside + inside + _MIN_CONTRAST)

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


def _shared_along_uprights(
    stretches: _Stretches, inverse: np.ndarray, found: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """Stretches with the same edges are one upright, with one horizontal range. At least two must agree on it."""
    left, right = stretches.edges.T
    same = (np.abs(left[:, None] - left[found]) <= 3) & (np.abs(right[:, None] - right[found]) <= 3)
    counts = same.sum(1, keepdims=True)
    flatness = np.cos(grid.elevation(stretches.rows))[:, None]
    horizontal = (inverse / flatness)[found]
    mean = same @ horizontal / counts.clip(min=1)
    variance = same @ horizontal**2 / counts.clip(min=1) - mean**2
    return mean * flatness, (counts[:, 0] >= 2) & (variance < (_MAX_SPREAD * mean) ** 2).all(1)


def _sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    maps = (values.astype(np.float32) for values in (columns, rows.clip(0, len(image) - 1)))
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).astype(np.float32)


def _peak(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the centre of the scores near its highest, and whether they form a single peak."""
    weights = (scores - 0.8 * scores.max(1, keepdims=True)).clip(min=0)
    centre = weights @ np.arange(scores.shape[1]) / (weights.sum(1) + 1e-6)
    high = weights > 0
    return centre, (high[:, 1:] & ~high[:, :-1]).sum(1) + high[:, 0] == 1


def _planes_between(stretches: _Stretches, inverse: np.ndarray, grid: Grid, step: int) -> _Fill:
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
