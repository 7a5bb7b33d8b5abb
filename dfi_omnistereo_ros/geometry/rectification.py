"""Rectification: bringing both panoramas to one grid, on which the two views of a point share a column."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError
from .alignment import UP, Alignment, Matches
from .epipolar import range_in_plane, rays_in_planes, rectified_rays
from .panoramas import panoramas
from .rig import Camera, Rig
from .sphere import Grid
from .warp import Warp, lattice_of

_UPSIDE_DOWN = np.array([1, -1, -1], np.float32)
_FITTED_DISPARITIES = np.radians([0.5, 9.0]).tolist()


class Pyramid:
    """An image and its halvings, each made when first needed."""

    def __init__(self, image: np.ndarray):
        self._levels = [image]

    def __getitem__(self, level: int) -> np.ndarray:
        while len(self._levels) <= level:
            height, width = self._levels[-1].shape[:2]
            self._levels.append(cv2.resize(self._levels[-1], (width // 2, height // 2), interpolation=cv2.INTER_AREA))
        return self._levels[level]


Views = tuple[Pyramid, Pyramid]  # top, bottom


def views_of(rig: Rig, top: np.ndarray, bottom: np.ndarray) -> Views:
    """The cameras' images, as panoramas of one size."""
    top, bottom = panoramas(rig, top, bottom)
    return Pyramid(np.ascontiguousarray(top)), Pyramid(np.ascontiguousarray(bottom))


class Lookup(NamedTuple):
    """Where each pixel of a result lies in a source image."""

    columns: np.ndarray
    rows: np.ndarray  # clipped to the source
    inside: np.ndarray  # False where they were clipped

    @classmethod
    def within(cls, rows: np.ndarray, columns: np.ndarray, height: int) -> "Lookup":
        inside = (rows >= -0.5) & (rows <= height - 0.5)
        return cls(columns.astype(np.float32), rows.clip(0, height - 1).astype(np.float32), inside)


def working_grid(source: Grid, width: int, band_deg: tuple[float, float]) -> Grid:
    """`source` scaled to `width` columns, and cut to the whole rows within `band_deg`."""
    scaled = Grid(max(1, round(source.height * width / source.width)), width, source.band_deg)
    high = source.band_deg[1]
    first = max(0, round((high - band_deg[1]) / scaled.row_deg))
    end = min(scaled.height, round((high - band_deg[0]) / scaled.row_deg))
    if end - first < 8:
        raise InputError(f"the images cover elevations {source.band_deg}, and the model needs some of {band_deg}")
    return Grid(end - first, width, (round(high - end * scaled.row_deg, 9), round(high - first * scaled.row_deg, 9)))


def regridded(values: np.ndarray, source: Grid, target: Grid, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """NaN where `source` does not reach."""
    if source == target:
        return values
    where = Lookup.within(*source.pixel(target.rays()), source.height)
    result = cv2.remap(values, *where[:2], interpolation, borderMode=cv2.BORDER_WRAP)
    if not where.inside.all():
        result[~where.inside] = np.nan
    return result


def upright(grid: Grid, camera: Camera) -> Grid:
    """The band of `grid` when the camera is turned the right way up, or back."""
    return Grid(grid.height, grid.width, (-grid.band_deg[1], -grid.band_deg[0])) if camera.upside_down else grid


def turned_upright(rays: np.ndarray, camera: Camera) -> np.ndarray:
    """… × 3 vectors from a camera's own frame to its upright one, or back."""
    return rays * _UPSIDE_DOWN if camera.upside_down else rays


class Rectifier:
    """For one image size and one pose of the top camera. It is cheap enough to make anew for every pair.

    Each column of `grid` is an epipolar plane: the one through the baseline and the column's azimuth on the horizon.
    Each row keeps its elevation in the bottom camera. So a baseline that leans only shifts the bottom image's pixels
    sideways: the horizon stays level, and no part of the band is lost. `output` is the bottom camera's own pixels.
    """

    def __init__(
        self,
        rig: Rig,
        shape: tuple[int, int],
        width: int,
        band_deg: tuple[float, float],
        alignment: Alignment,
        margin_deg: float = 0.0,
        max_columns: int | None = None,
    ):
        """`grid` reaches `margin_deg` lower than `output`: that is where the lowest rows' matches lie.

        It has at most `max_columns`. That saves time at no cost in range, since disparity runs along the columns.
        """
        self.rig = rig
        self.alignment = alignment
        full_size = rig.grid(*shape)
        low, high = band_deg
        square = working_grid(upright(full_size, rig.bottom), width, (low - margin_deg, high))
        self.grid = replace(square, width=min(width, max_columns or width))
        self.output = upright(working_grid(upright(full_size, rig.bottom), width, band_deg), rig.bottom)
        self.level = max(0, int(np.log2(full_size.width / width) + 1e-6))  # halvings first, or it would alias
        self.source = Grid(shape[0] >> self.level, shape[1] >> self.level, full_size.band_deg)
        self.lattice = lattice_of(self.grid)
        self.leans = alignment.direction != UP
        self.moves_bottom = self.leans or rig.bottom.upside_down

    def __call__(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        return self.resample(views[0][self.level], self.top), self.resample(views[1][self.level], self.bottom)

    def resample(self, image: np.ndarray, how: Warp | slice) -> np.ndarray:
        """`image` has the size of `source`, and `how` is `top`, `bottom` or `own_view`."""
        return image[how] if isinstance(how, slice) else how(image)

    @cached_property
    def top(self) -> Warp | slice:
        """A slice of rows stands for a warp that would only crop."""
        if not (any(self.alignment.rotation_deg) or self.rig.top.upside_down or self.moves_bottom):
            return self.bottom
        rays = cv2.transform(self.node_rays, self.alignment.matrix.T)
        return Warp(self.lattice, turned_upright(rays, self.rig.top), self.source)

    @cached_property
    def bottom(self) -> Warp | slice:
        if not self.moves_bottom:
            return self._unturned(self.grid)
        return Warp(self.lattice, turned_upright(self.node_rays, self.rig.bottom), self.source)

    @cached_property
    def own_view(self) -> Warp | slice:
        """From the bottom image to `output`."""
        return self._unturned(self.output)

    def _unturned(self, grid: Grid) -> Warp | slice:
        source = self.source
        first = (source.band_deg[1] - grid.band_deg[1]) / grid.row_deg
        same_pixels = source.width == grid.width and np.isclose(source.row_deg, grid.row_deg, rtol=1e-6)
        if same_pixels and abs(first - round(first)) < 1e-3:
            return slice(round(first), round(first) + grid.height)
        lattice = lattice_of(grid)
        return Warp(lattice, lattice.rays, source)

    @cached_property
    def back(self) -> Warp | slice:
        """From `grid` to `output`."""
        if not self.moves_bottom and self.grid.width == self.output.width:
            return slice(self.output.height)
        lattice = lattice_of(self.output)
        rays = turned_upright(lattice.rays, self.rig.bottom)
        return Warp(lattice, rectified_rays(self.alignment.direction, rays), self.grid)

    @cached_property
    def node_rays(self) -> np.ndarray:
        """Where the lattice's nodes look, in the bottom camera's upright frame."""
        return rays_in_planes(self.alignment.direction, self.lattice.elevation, self.lattice.azimuth)

    def rays(self, positions: np.ndarray) -> np.ndarray:
        """… × 2 (column, row) on `grid` → … × 3 rays in the bottom camera's upright frame."""
        elevation = self.grid.elevation(positions[..., 1])
        return rays_in_planes(self.alignment.direction, elevation, self.grid.azimuth(positions[..., 0]))

    def positions(self, rays: np.ndarray) -> np.ndarray:
        """The inverse of `rays`. They need not have unit length."""
        rows, columns = self.grid.pixel(rectified_rays(self.alignment.direction, rays))
        return np.stack([columns, rows], axis=-1).astype(np.float32)

    def matches(self, top: np.ndarray, bottom: np.ndarray) -> Matches:
        """N × 2 (column, row) positions in the rectified images → rays in each camera's upright frame."""
        return Matches(self.rays(top) @ self.alignment.matrix, self.rays(bottom))

    def rows_in_view(self) -> tuple[np.ndarray, np.ndarray]:
        """Per column of the rectified top image, the first and the last row that the camera really saw.

        One value stands for all columns where it saw every row.
        """
        last_row = self.grid.height - 1
        if isinstance(self.top, slice) or self.top.inside is None:
            return np.zeros(1, np.float32), np.full(1, last_row, np.float32)
        inside = self.top.inside
        return inside.argmax(0).astype(np.float32), (last_row - inside[::-1].argmax(0)).astype(np.float32)

    def disparity(self, ranges: np.ndarray, legacy: bool = False) -> np.ndarray:
        """Radians, for a range at each pixel of `grid`."""
        gain, offset = (self.lattice.interpolate(term) if self.leans else term for term in self.range_terms(legacy))
        return np.arctan2(gain, ranges - offset)

    def range_terms(self, legacy: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """`gain` and `offset` of range = gain / tan(disparity) + offset, in metres. Legacy labels negate the offset.

        For an upright baseline they are exact, with one value per row. For one that leans they are fitted through two
        disparities, with one value per node.
        """
        length = self.rig.baseline * self.alignment.length
        sign = -1 if legacy else 1
        if not self.leans:
            return length * np.cos(self.grid.elevations), sign * length * np.sin(self.grid.elevations)
        small, large = _FITTED_DISPARITIES
        range_at = partial(range_in_plane, self.alignment.direction, self.lattice.elevation, self.lattice.azimuth)
        far = range_at(small)
        near = range_at(large)
        gain = (far - near) / float(1 / np.tan(small) - 1 / np.tan(large))
        return length * gain, sign * length * (near - gain / float(np.tan(large)))
