"""Walled yards with hazards, seen from a camera at the origin, and frames that hold their true depth."""

import numpy as np
import torch
from scenery import ALIGNED, boxes, mottled, shoot

from dfi_omnistereo_ros import Filters
from dfi_omnistereo_ros.depth.frame import Frame, Maps
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.mapping.level import ANGLE_INCREMENT, ANGLE_MIN, BEAMS
from dfi_omnistereo_ros.settings import ScanSettings

HEIGHT = 0.8
WALLS = 5.0  # from the camera
GRID = Grid(240, 720, (-60.0, 60.0))
ANGLES = ANGLE_MIN + ANGLE_INCREMENT * np.arange(BEAMS)
AHEAD = np.abs(ANGLES) < np.radians(20)
COLUMNS_AHEAD = np.s_[300:420]
TO_WALLS = WALLS / np.maximum(np.abs(np.cos(ANGLES)), np.abs(np.sin(ANGLES)))


def block(x, y, z, material=None):
    """From its extent along each axis, with z above the floor."""
    low, high = np.transpose([x, y, np.subtract(z, HEIGHT)])
    return (low + high) / 2, high - low, material or mottled(tile=2)


def floor(x=(-WALLS, WALLS), y=(-WALLS, WALLS), level=0.0):
    return block(x, y, (-3, level), mottled((0.7, 0.7, 0.7), tile=4))


def yard(*parts):
    """Walls, a roof, and a bottom far below: the floor is one of the parts."""
    return boxes(block((-WALLS, WALLS), (-WALLS, WALLS), (-2.9, 3.5), mottled(tile=6)), *parts)


def true_view(scene, rpy_deg=(0, 0, 0), position=(0, 0, 0)):
    """Colour and range on GRID."""
    return shoot(scene, position=position, rpy_deg=rpy_deg, rays=GRID.rays())


def frame_of(colour, depth, confidence=1.0, too_near=0.0, rig=ALIGNED, filters=None, grid=GRID, **settings):
    """As from a matcher that gave these."""
    confidence = np.broadcast_to(confidence, depth.shape) * np.isfinite(depth)

    def as_map(values):
        return None if values is None else torch.from_numpy(np.array(np.broadcast_to(values, depth.shape), np.float32))

    filtered = np.where(confidence > 0.5, depth, np.nan)
    colour = torch.from_numpy(np.ascontiguousarray(colour))
    maps = Maps(as_map(filtered), as_map(confidence), colour, as_map(depth), as_map(too_near))
    frame = Frame(maps, grid, rig, filters or Filters())
    frame.scan_settings = ScanSettings(**settings)
    return frame


def ahead(ranges):
    """How far along x each of the beams ahead ends."""
    return (ranges * np.cos(ANGLES))[AHEAD]


def rows_of_floor(near, far):
    reach = HEIGHT / np.tan(-GRID.elevations[:, 0])
    return (reach > near) & (reach < far)
