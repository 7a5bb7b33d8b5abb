"""Plain stretches of a row between two edges: where a row crosses a pole or a board."""

from typing import NamedTuple

import cv2
import numpy as np

MIN_CONTRAST = 4.0  # grey levels
_STRIPS_PER_TURN = 240  # one row in 8, at 1920 columns
_MIN_WIDTH_PX = 5
_MAX_WIDTH_SHARE = 1 / 6
_EDGE_REACH_PX = 6  # from an end of an unsure stretch
_SLANT_PX = 2  # by which an upright's edge may wander from row to row
_MARGIN = 2 * _EDGE_REACH_PX
_PLAIN = 0.8  # the strongest step within a stretch, as a share of its weaker edge
_BEHIND = 1.15  # how much farther its surroundings lie
_MAX_STRETCHES = 300  # the widest; it bounds the time
_MAX_UPRIGHTS = 24


class Stretches(NamedTuple):
    rows: np.ndarray  # N
    edges: np.ndarray  # N × 2 columns, left and right; the right one may lie past the seam
    guesses: np.ndarray  # N: the network's inverse range

    def only(self, which: np.ndarray | slice) -> "Stretches":
        return Stretches(*(part[which] for part in self))


class Strips:
    """The middle row of every `step` rows of a frame, continued across the seam."""

    def __init__(self, colour: np.ndarray, guess: np.ndarray):
        """`guess` is the network's range at every pixel."""
        self._width = guess.shape[1]
        self.step = max(1, self._width // _STRIPS_PER_TURN)
        self._ranges = self.of(guess)
        picture = self.of(colour)
        steps = cv2.absdiff(picture[:, 3:], picture[:, :-3])
        self._steps = cv2.cvtColor(steps, cv2.COLOR_RGB2GRAY)  # i is at column i + 1.5

    def of(self, values: np.ndarray) -> np.ndarray:
        rows = values[self.step // 2 :: self.step]
        return np.hstack([rows[:, -_MARGIN:], rows, rows[:, : int(self._width * _MAX_WIDTH_SHARE)]])

    def in_front(self, unsure: np.ndarray) -> Stretches:
        """Those that are `unsure`, which is laid out as by `of`, and seem to stand before their surroundings."""
        unsure = cv2.morphologyEx(unsure.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
        unsure[:, [0, -1]] = 0
        strip, changes = np.divmod(np.flatnonzero(unsure[:, 1:] != unsure[:, :-1]), unsure.shape[1] - 1)
        ends = changes.reshape(-1, 2)
        widths = np.diff(ends)[:, 0]
        kept = (ends[:, 0] >= _MARGIN) & (ends[:, 0] < self._width + _MARGIN) & (widths >= _MIN_WIDTH_PX)
        kept &= ends[:, 1] < unsure.shape[1] - 2 * _MARGIN
        widest = np.sort(np.flatnonzero(kept)[np.argsort(-widths[kept])[:_MAX_STRETCHES]])
        strip = strip[::2, None][widest]
        ends = ends[widest]
        stretches, plain = self._between_edges(strip, ends, _EDGE_REACH_PX)
        behind = 1 / self._ranges[strip, ends + np.array([-_MARGIN, _MARGIN])].min(1)
        return stretches.only(plain & (stretches.guesses > _BEHIND * behind))

    def along(self, edges: np.ndarray) -> tuple[Stretches, np.ndarray]:
        """Those of any row that have one of these N × 2 pairs of edges, and the number of the upright of each."""
        edges = _commonest(edges)
        uprights, strip = np.divmod(np.arange(len(edges) * len(self._steps)), len(self._steps))
        ends = (edges[uprights] + _MARGIN).astype(int)
        stretches, plain = self._between_edges(strip[:, None], ends, _SLANT_PX)
        plain &= ~np.isnan(stretches.guesses)  # under the mask
        return stretches.only(plain), uprights[plain]

    def _between_edges(self, strip: np.ndarray, ends: np.ndarray, reach: int) -> tuple[Stretches, np.ndarray]:
        """Each end goes to the strongest step near it, though never past the middle. Also, which are then plain."""
        steps = self._steps
        middle = ends.sum(1, keepdims=True) // 2
        near = ends[..., None] + np.arange(-reach, reach + 1) - 1
        near = np.stack([near[:, 0].clip(max=middle - 2), near[:, 1].clip(min=middle)], axis=1)
        strength = steps[strip[..., None], near]
        at = np.take_along_axis(near, strength.argmax(2)[..., None], 2)[..., 0]
        contrast = strength.max(2).min(1)
        bounds = strip * steps.shape[1] + np.stack([at[:, 0] + 4, np.maximum(at[:, 1] - 3, at[:, 0] + 4)], axis=1)
        within = np.maximum.reduceat(steps.ravel(), bounds.ravel())[::2] * (np.diff(bounds)[:, 0] > 0)
        plain = (contrast >= MIN_CONTRAST) & (within < _PLAIN * contrast) & (np.diff(at)[:, 0] >= _MIN_WIDTH_PX)
        across = np.linspace(at[:, 0] + 3, at[:, 1], 7, axis=1).astype(int)
        guesses = 1 / np.median(self._ranges[strip, across], axis=1)
        return Stretches(strip[:, 0] * self.step + self.step // 2, at + 1.5 - _MARGIN, guesses), plain


def _commonest(edges: np.ndarray) -> np.ndarray:
    """One pair of edges for each group of nearly equal ones."""
    same = (np.abs(edges[:, None] - edges) <= _SLANT_PX).all(2)
    counts = same.sum(1)
    chosen: list[int] = []
    while counts.any() and len(chosen) < _MAX_UPRIGHTS:
        chosen.append(int(counts.argmax()))
        counts[same[chosen[-1]]] = 0
    return edges[chosen]
