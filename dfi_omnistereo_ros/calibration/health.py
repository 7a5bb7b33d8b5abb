"""Faults of a camera that show in its image alone."""

import cv2
import numpy as np

from ..errors import InputError, RigError
from ..geometry.rectification import Views
from ..geometry.rig import MAX_PIXELS, Rig, check_size

NAMES = ("top", "bottom")
_DARK = 24  # grey level
_FROZEN_AFTER = 2  # repeated frames, while the other camera saw change. One repeat is a hiccup
_THUMBNAIL_WIDTH = 128


def check_images(top: np.ndarray, bottom: np.ndarray) -> None:
    for name, image in zip(NAMES, (top, bottom), strict=True):
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            found = f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
            raise InputError(f"the {name} image must be an H × W × 3 uint8 RGB array, not {found}")
    if top.shape[0] * top.shape[1] > MAX_PIXELS:
        check_size(*top.shape[:2])


def check_same_size(top: np.ndarray, bottom: np.ndarray) -> None:
    if top.shape != bottom.shape:
        sizes = (
            f"{name} is {image.shape[1]} × {image.shape[0]}" for name, image in zip(NAMES, (top, bottom), strict=True)
        )
        raise InputError(f"the images have different sizes: {', '.join(sizes)}")


def _is_dual_fisheye(grey: np.ndarray) -> bool:
    """Two lit discs side by side on black, centred or with a bar below them."""
    height, width = grey.shape
    radius, lit = width / 4, grey > _DARK
    if height < 1.8 * radius:
        return False
    across = (np.arange(width) + 0.5) % (2 * radius) / radius - 1
    for centre in (height / 2, radius):
        down = (np.arange(height)[:, None] + 0.5 - centre) / radius
        distance = np.hypot(across, down)
        outside = (distance > 1.08) & (abs(down) < 0.85)
        caps = (distance < 0.9) & (abs(down) > 0.55)  # a night panorama is as dark here as beside them
        if lit[outside].mean() < 0.03 and lit[caps].mean() > 0.25:
            return True
    return False


class CameraWatch:
    """Call `check` with every frame."""

    def __init__(self, rig: Rig):
        self._rig = rig
        self._previous: list[np.ndarray] = []
        self._repeats = [0, 0]

    def check(self, views: Views) -> None:
        height, width = views[1][0].shape[:2]
        check_size(height, width)
        size = (_THUMBNAIL_WIDTH, max(1, min(_THUMBNAIL_WIDTH * height // width, _THUMBNAIL_WIDTH)))
        # Picked pixels keep the sensor's noise, which tells a still scene from a frozen camera.
        samples = [cv2.resize(view[0], size, interpolation=cv2.INTER_NEAREST) for view in views]
        greys = [cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY) for sample in samples]
        for name, grey, camera in zip(NAMES, greys, (self._rig.top, self._rig.bottom), strict=True):
            if not camera.lenses and _is_dual_fisheye(grey):
                raise RigError(
                    f"the {name} image is dual fisheye, not a panorama: stitch it, or give its lenses in the rig file"
                )
        self._rig.grid(height, width)
        for name, grey in zip(NAMES, greys, strict=True):
            if (grey > _DARK).mean() < 0.002 and grey.std() < 4:
                raise RigError(f"the {name} camera is black")
            if grey.std() < 1:
                raise RigError(f"the {name} camera's image is blank: it has no texture to match")
        if np.array_equal(samples[0], samples[1]):
            raise RigError("both inputs carry the same image")
        self._check_frozen(samples)

    def _check_frozen(self, samples: list[np.ndarray]) -> None:
        previous, self._previous = self._previous, samples
        if not previous or previous[0].shape != samples[0].shape:
            self._repeats = [0, 0]
            return
        changes = [cv2.absdiff(now, before) for now, before in zip(samples, previous, strict=True)]
        for index, (own, other) in enumerate((changes, changes[::-1])):
            self._repeats[index] = 0 if own.any() else self._repeats[index] + int((other > 8).mean() > 0.01)
        for name, repeats in zip(NAMES, self._repeats, strict=True):
            if repeats >= _FROZEN_AFTER:
                raise RigError(f"the {name} camera is frozen: its image repeats while the other one's changes")
