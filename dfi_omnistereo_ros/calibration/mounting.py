"""How each camera is mounted: the choices that are too coarse for any fit to find."""

from dataclasses import replace

import numpy as np

from ..geometry.alignment import pooled
from ..geometry.lens import FRONT
from ..geometry.rig import Camera, Rig
from .alignment import rough_rotation
from .circles import QUARTER_TURNS, find_lenses, is_dual_fisheye, rolled
from .matching import Images, coarse_matches

_MIN_MATCHES = 12
_MAX_PARALLAX = 0.45  # radians; a match that differs by more is wrong


def mountings(camera: Camera, images: list[np.ndarray]) -> list[Camera]:
    """Every way in which the camera that took these images may be mounted, the likeliest first."""
    if not camera.lenses and any(map(is_dual_fisheye, images)):
        found = find_lenses(images)
        return [rolled(found, roll) for roll in QUARTER_TURNS]
    return [camera, replace(camera, upside_down=not camera.upside_down)]


def _upright_axes(camera: Camera, base: Camera) -> np.ndarray:
    """The matrix from the upright frame of `base` to that of `camera`, another mounting of the same one."""
    turn = np.diag([1, camera.up * base.up, camera.up * base.up])
    if camera.lenses and base.lenses:
        return turn @ camera.lenses[FRONT].axes(FRONT) @ base.lenses[FRONT].axes(FRONT).T
    return turn


def with_mounting(rig: Rig, pairs: list[Images]) -> Rig:
    """The rig with the circles of any dual fisheye camera, and with each camera turned so that its z points up.

    Up is the way in which the bottom camera sees near things shifted against the top one.
    """
    tops = mountings(rig.top, [top for top, _ in pairs])
    bottoms = mountings(rig.bottom, [bottom for _, bottom in pairs])
    base = replace(rig, top=tops[0], bottom=bottoms[0], rotation_deg=None)
    matches = pooled(coarse_matches(base, pair) for pair in pairs)
    if len(matches.top) < _MIN_MATCHES:
        return base
    rotation = rough_rotation(matches).matrix
    shifts = matches.bottom - matches.top @ rotation.T
    lengths = np.linalg.norm(shifts, axis=1)
    up = shifts[lengths < _MAX_PARALLAX].sum(0)
    top = max(tops, key=lambda camera: _upright_axes(camera, base.top)[2] @ rotation.T @ up)
    bottom = max(bottoms, key=lambda camera: _upright_axes(camera, base.bottom)[2] @ up)
    if top.up != rig.top.up and bottom.up != rig.bottom.up:
        return base  # two cameras upside down look just like swapped ones, which are likelier and have their message
    return replace(base, top=top, bottom=bottom)
