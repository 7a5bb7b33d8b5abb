"""From what cameras really send to two equirectangular images of one size: all that the later steps know."""

from functools import lru_cache

import cv2
import numpy as np

from ..errors import InputError
from .lens import Lenses, project
from .rig import ASPECT_TOLERANCE, Camera, Rig, check_size, has_aspect_of, rows_of, wrong_aspect
from .sphere import FULL_SPHERE, Grid

MAX_WIDTH = 1920  # the widest that a network works at, and so the widest that is worth making
_BLACK = 24  # grey level; video's black is 16
_THUMBNAIL = (64, 32)


def panoramas(rig: Rig, top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stitches dual fisheye images, cuts off black bars, undoes a stretch, and scales both to one size.

    Two panoramas of one size are returned as they are.
    """
    for image in (top, bottom):
        check_size(*image.shape[:2])
    stitched = not (rig.top.lenses or rig.bottom.lenses)
    if stitched and top.shape == bottom.shape and has_aspect_of(rig.band_deg, *top.shape[:2]):
        return top, bottom
    width = min(MAX_WIDTH, panorama_width(top, rig.top), panorama_width(bottom, rig.bottom))
    grid = Grid(rows_of(rig.band_deg, width), width, rig.band_deg)
    return panorama(top, rig.top, grid), panorama(bottom, rig.bottom, grid)


def least_width(rig: Rig) -> int | None:
    """The width down to which a decoder may scale this rig's images. None: their lenses hold at one size only."""
    return None if any(camera.lenses and not camera.size for camera in (rig.top, rig.bottom)) else MAX_WIDTH


def panorama_width(image: np.ndarray, camera: Camera) -> int:
    """The width at which the panorama has the image's own detail."""
    if not camera.lenses:
        return image.shape[1]
    front = lenses_in(image, camera)[0]
    return 2 * round(2 * front.radius * 180 / front.fov_deg)


def panorama(image: np.ndarray, camera: Camera, grid: Grid) -> np.ndarray:
    """One camera's image on `grid`, in the camera's own frame."""
    if camera.lenses:
        return _stitched(image, lenses_in(image, camera), grid)
    height, width = image.shape[:2]
    if not has_aspect_of(grid.band_deg, height, width):
        if grid.band_deg != FULL_SPHERE:
            raise wrong_aspect(grid.band_deg, height, width)
        if 2 * height > width:
            image = _without_bars(image)
        _check_is_one_sphere(image)
    return _resized(image, grid.width, grid.height)


def full_sphere(image: np.ndarray) -> np.ndarray:
    """A whole sphere that was letterboxed or stretched to something taller, back at 2:1."""
    width = image.shape[1]
    return _resized(_without_bars(image), width, width // 2)


def lenses_in(image: np.ndarray, camera: Camera) -> Lenses:
    """The camera's lenses, in the pixels of this image."""
    assert camera.lenses
    height, width = image.shape[:2]
    known_width, known_height = camera.size or (width, height)
    factor = width / known_width
    if abs(known_height * factor / height - 1) > ASPECT_TOLERANCE:
        raise InputError(
            f"the rig's lenses were measured at {known_width} × {known_height}, and the image is {width} × {height}:"
            " calibrate again in this mode of the camera"
        )
    lenses = _scaled(camera.lenses, factor)
    if not all(0 <= lens.centre[0] < width and 0 <= lens.centre[1] < height for lens in lenses):
        raise InputError(f"a lens circle of the rig lies outside the {width} × {height} image")
    return lenses


@lru_cache(16)
def _scaled(lenses: Lenses, factor: float) -> Lenses:
    return lenses[0].scaled(factor), lenses[1].scaled(factor)


@lru_cache(8)
def _stitching_maps(lenses: Lenses, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = np.moveaxis(project(lenses, grid.rays()), -1, 0)
    return np.ascontiguousarray(columns), np.ascontiguousarray(rows)


def _stitched(image: np.ndarray, lenses: Lenses, grid: Grid) -> np.ndarray:
    small = _halved_to(image, grid.width)
    maps = _stitching_maps(_scaled(lenses, small.shape[1] / image.shape[1]), grid)
    return cv2.remap(small, *maps, cv2.INTER_CUBIC)


def _halved_to(image: np.ndarray, least: int) -> np.ndarray:
    """Halving is quick, and keeps the interpolation that follows from aliasing."""
    while image.shape[1] >= 2 * least:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return image


def _resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    image = _halved_to(image, width)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def _without_bars(image: np.ndarray) -> np.ndarray:
    """The 2:1 part of a letterboxed image, whose bars lie above and below it or only below. Else the whole image."""
    height, width = image.shape[:2]
    rows = width // 2
    samples = image[:, :: max(1, width // 64)].reshape(height, -1)
    is_black = np.percentile(samples, 90, axis=1) < _BLACK
    margin = 2 + height // 300  # rows over which compression and scaling smear a bar's edge
    for first in ((height - rows) // 2, 0):
        end = first + rows
        bars = np.r_[is_black[: max(first - margin, 0)], is_black[end + margin :]]
        # A dark sky or a black patch over the tripod is black too, but it does not end just where a bar would.
        ends_there = not is_black[end - margin] or (first > 0 and not is_black[first + margin])
        is_even = first > 0 and np.ptp(np.r_[samples[:2], samples[-2:]]) <= 2
        if bars.all() and (ends_there or is_even):
            return image[first:end]
    return image


def _check_is_one_sphere(image: np.ndarray) -> None:
    """Any picture has some aspect, so one that is to pass for a whole sphere must look like one."""
    height, width = image.shape[:2]
    coarse = image[:: max(1, height // 128), :: max(1, width // 256)]
    thumbnail = cv2.resize(coarse, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
    if height > 0.9 * width or _halves_are_alike(thumbnail) or _halves_are_alike(thumbnail.swapaxes(0, 1)):
        raise InputError(
            f"a {width} × {height} image seems to hold both views, or one lens alone:"
            " give each camera's whole sphere as an image, topic or video of its own"
        )
    if 2 * height < (1 - ASPECT_TOLERANCE) * width:
        raise wrong_aspect(FULL_SPHERE, height, width)
    # A sphere's first column continues its last. In any other picture they are as unlike as any two far apart.
    edges = cv2.resize(image[:, [0, -1]], (2, _THUMBNAIL[1]), interpolation=cv2.INTER_AREA).astype(np.float32)
    step = np.abs(edges[:, 0] - edges[:, 1]).mean()
    if step > 0.5 * np.abs(thumbnail - np.roll(thumbnail, _THUMBNAIL[0] // 2, axis=1)).mean() + 2:
        raise InputError(
            f"a {width} × {height} image has neither a panorama's aspect nor sides that meet:"
            " set the camera to give the whole sphere"
        )


def _halves_are_alike(thumbnail: np.ndarray) -> bool:
    """Whether the upper half shows what the lower half does."""
    if np.median(thumbnail[[0, -1]][:, [0, -1]]) < _BLACK:
        return False  # two fisheye circles on black, which have a message of their own
    upper, lower = (half - half.mean(0) - half.mean(1)[:, None] + half.mean((0, 1)) for half in np.split(thumbnail, 2))
    return bool((upper * lower).sum() > 0.6 * np.sqrt((upper * upper).sum() * (lower * lower).sum()))
