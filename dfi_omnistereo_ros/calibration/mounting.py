"""How each camera is mounted: the choices that are too coarse for any fit to find."""

from dataclasses import replace

import numpy as np

from ..geometry.rig import Camera
from .circles import QUARTER_TURNS, find_lenses, is_dual_fisheye, rolled


def mountings(camera: Camera, images: list[np.ndarray]) -> list[Camera]:
    """Every way in which the camera that took these images may be mounted, the likeliest first."""
    if not camera.lenses and any(map(is_dual_fisheye, images)):
        found = find_lenses(images)
        return [rolled(found, roll) for roll in QUARTER_TURNS]
    return [camera, replace(camera, upside_down=not camera.upside_down)]
