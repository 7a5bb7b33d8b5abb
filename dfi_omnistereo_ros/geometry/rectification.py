"""One resampling from a camera's image to the rectified panorama: scale, crop, unwrapping and alignment."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError
from .alignment import Alignment, Matches
from .panoramas import panoramas
from .rig import Camera, Rig
from .sphere import Grid, direction

_UPSIDE_DOWN = np.diag([1.0, -1.0, -1.0])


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


def _turned(grid: Grid, matrix: np.ndarray) -> np.ndarray:
    return cv2.transform(grid.rays(), matrix)


class Resampler:
    """Makes the panorama `grid` from one camera's images. `frame` turns its rays into the camera's own frame."""

    def __init__(self, camera: Camera, shape: tuple[int, int], source: Grid, grid: Grid, frame: np.ndarray):
        self._camera, self._shape, self._source, self._grid, self._frame = camera, shape, source, grid, frame
        self.level = max(0, int(np.log2(source.width / grid.width) + 1e-6))  # halvings first, or it would alias
        self.size = (shape[0] >> self.level, shape[1] >> self.level)
        first = (source.band_deg[1] - grid.band_deg[1]) / grid.row_deg
        same_pixels = self.size[1] == grid.width and self.size[0] == round(
            source.height * source.row_deg / grid.row_deg
        )
        plain = same_pixels and np.array_equal(frame, np.eye(3)) and abs(first - round(first)) < 1e-3
        self.crop = slice(round(first), round(first) + grid.height) if plain else None  # where no resampling is needed

    @cached_property
    def lookup(self) -> Lookup:
        full_size = self._source.pixel(_turned(self._grid, self._frame))
        rows, columns = (
            (x + 0.5) * (n / whole) - 0.5 for x, n, whole in zip(full_size, self.size, self._shape, strict=True)
        )
        return Lookup.within(rows, columns, self.size[0])

    def __call__(self, image: Pyramid) -> np.ndarray:
        if self.crop:
            return image[self.level][self.crop]
        return cv2.remap(image[self.level], *self.lookup[:2], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


class Rectifier:
    """Brings both images to `grid`, in which matches share a column. `output` is the bottom camera's own pixels."""

    def __init__(
        self, rig: Rig, shape: tuple[int, int], width: int, band_deg: tuple[float, float], alignment: Alignment
    ):
        self.alignment, self.shape, source = alignment, shape, rig.grid(*shape)
        self.grid = working_grid(upright(source, rig.bottom), width, band_deg)
        self.output = upright(self.grid, rig.bottom)
        cameras = (rig.top, rig.bottom)
        frames = [
            _UPSIDE_DOWN @ m if camera.upside_down else m for camera, m in zip(cameras, alignment.frames, strict=True)
        ]
        self.top, self.bottom = (
            Resampler(c, shape, source, self.grid, m) for c, m in zip(cameras, frames, strict=True)
        )
        self.bottom_frame = frames[1]
        self.moves_bottom = not np.array_equal(frames[1], np.eye(3))
        self.own_view = (
            Resampler(rig.bottom, shape, source, self.output, np.eye(3)) if self.moves_bottom else self.bottom
        )

    def __call__(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        return self.top(views[0]), self.bottom(views[1])

    def way_back(self) -> Lookup:
        """Where each `output` pixel lies in `grid`."""
        return Lookup.within(*self.grid.pixel(_turned(self.output, self.bottom_frame.T)), self.grid.height)

    def matches(self, top: np.ndarray, bottom: np.ndarray) -> Matches:
        """N × 2 (column, row) positions in the rectified images → rays in each camera's upright frame."""
        rays = (direction(self.grid.elevation(xy[:, 1]), self.grid.azimuth(xy[:, 0])) for xy in (top, bottom))
        return Matches(*(ray @ frame.T for ray, frame in zip(rays, self.alignment.frames, strict=True)))
