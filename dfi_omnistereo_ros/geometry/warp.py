"""Smooth maps between panoramas. They are computed at a few nodes and interpolated, which is cheap in every frame."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from .sphere import Grid, direction

# These spacings keep the interpolation within about 0.1 pixels of 1920.
_NODE_ROWS_PER_TURN = 240
_NODE_COLUMNS = 120
_MAX_WRAPPED_SHARE = 0.08


class Lattice:
    """Nodes at the centres of equal blocks of a grid's pixels, with one more ring of them all round."""

    def __init__(self, grid: Grid):
        self.grid = grid
        self.row_step = max(1, round(360 / grid.row_deg) // _NODE_ROWS_PER_TURN)
        self.column_step = max(1, grid.width // _NODE_COLUMNS)
        self.elevation = grid.elevation(_nodes(grid.height, self.row_step))[:, None].astype(np.float32)
        self.azimuth = grid.azimuth(_nodes(grid.width, self.column_step)).astype(np.float32)
        self.rays = direction(self.elevation, self.azimuth)

    @property
    def pixels(self) -> tuple[slice, slice]:
        """Where the grid lies in node values that were enlarged by the steps."""
        rows = slice(self.row_step, self.row_step + self.grid.height)
        return rows, slice(self.column_step, self.column_step + self.grid.width)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """One value per node → one per pixel."""
        return cv2.resize(values, None, fx=self.column_step, fy=self.row_step)[self.pixels]

    def extremes(self, values: np.ndarray) -> tuple[float, float]:
        """Of what `interpolate` would give, without the ring's rows, which lie outside the grid."""
        ends = (np.array([0, self.grid.height - 1]) + 0.5) / self.row_step + 0.5  # the first and last pixel, in nodes
        before = ends.astype(int)
        at_ends = values[before] + (values[before + 1] - values[before]) * (ends - before)[:, None]
        within = np.vstack([at_ends, values[before[0] + 1 : before[1] + 1]])
        return float(within.min()), float(within.max())


def _nodes(pixels: int, step: int) -> np.ndarray:
    blocks = -(-pixels // step)
    return (np.arange(-1, blocks + 1) + 0.5) * step - 0.5


lattice_of = lru_cache(8)(Lattice)


class Warp:
    """Makes the lattice's grid from an image of `source`. `rays` are where the nodes look, in the source's frame."""

    def __init__(self, lattice: Lattice, rays: np.ndarray, source: Grid):
        self.lattice = lattice
        self.source = source
        self.node_rows, columns = source.pixel(rays)
        self.node_columns = _unwrapped(columns, source.width)

    @cached_property
    def inside(self) -> np.ndarray | None:
        """Which pixels lie within the source's rows; None if all do."""
        if self._stays_inside:
            return None
        rows = self.lattice.interpolate(self.node_rows)
        return (rows >= -0.501) & (rows <= self.source.height - 0.499)

    @cached_property
    def _stays_inside(self) -> bool:
        least, most = self.lattice.extremes(self.node_rows)
        return least > -0.01 and most < self.source.height - 0.99

    @cached_property
    def _maps(self) -> tuple[np.ndarray, np.ndarray]:
        height = self.source.height
        width = self.source.width
        columns = self.lattice.interpolate(self.node_columns)
        rows = self.lattice.interpolate(self.node_rows)
        if (np.abs(self.node_columns - width / 2) > width / 2).mean() > _MAX_WRAPPED_SHARE:
            # OpenCV wraps by itself too, but one pixel at a time.
            turns = columns * np.float32(1 / width)
            np.floor(turns, out=turns)
            columns = cv2.scaleAdd(turns, -width, columns)
        if not self._stays_inside:
            rows.clip(0, height - 1, out=rows)
        return columns, rows

    def __call__(self, image: np.ndarray, nearest: bool = False) -> np.ndarray:
        if image.ndim == 3 and not nearest:  # four channels are a third faster than three
            padded = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
            return cv2.cvtColor(self._remap(padded, cv2.INTER_LINEAR), cv2.COLOR_RGBA2RGB)
        return self._remap(image, cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR)

    def _remap(self, image: np.ndarray, interpolation: int) -> np.ndarray:
        return cv2.remap(image, *self._maps, interpolation, borderMode=cv2.BORDER_WRAP)


def _unwrapped(columns: np.ndarray, width: int) -> np.ndarray:
    """Without the jump at the seam, across which nothing can be interpolated."""
    steps = np.empty_like(columns)
    steps[:, 1:] = np.diff(columns, axis=1)
    steps[:, 0] = np.diff(columns[:, 0], prepend=columns[0, 0])
    jumps = np.rint(steps / width)
    jumps[:, 0] = jumps[:, 0].cumsum()
    columns = columns - width * jumps.cumsum(axis=1)
    return columns - width * np.floor(columns.mean() / width)
