"""Scenes with known geometry."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import Rig
from dfi_omnistereo_ros.depth.cloud import colours_of, known_points, positions_of
from dfi_omnistereo_ros.geometry.rectification import regridded
from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.building import held_out_library
from dfi_omnistereo_ros.simulation.film import Film
from dfi_omnistereo_ros.simulation.scenes.builder import Builder
from dfi_omnistereo_ros.simulation.scenes.materials import Material, Palette
from dfi_omnistereo_ros.simulation.scenes.sky import Sky
from dfi_omnistereo_ros.simulation.tracer.renderer import Renderer

BASELINE = 0.2
ALIGNED = Rig(BASELINE, rotation_deg=(0, 0, 0))
RED, GREEN, BLUE = np.eye(3)
# Colour, and the middle of the face that is turned to the camera.
TARGETS = {"ahead": (RED, (2.0, 0, 0)), "left": (GREEN, (0, 1.5, 0)), "above": (BLUE, (-1.35, 0, 1.4))}


def plain(colour=(1, 1, 1)):
    return Material((0.1 + 0.7 * np.asarray(colour)) ** 2)


def mottled(colour=(1, 1, 1), tile=1.0):
    return plain(colour)._replace(
        texture=held_out_library()[1].textures["noise"][0], contrast=1.3, tile=tile, shift=0.37
    )


def boxes(*parts):
    """Each part is centre, size and material, and may end with a Rotation."""
    stock, catalogue = held_out_library()
    builder = Builder(Palette(np.random.default_rng(0), catalogue), Sky(ambient=(0.25, 0.25, 0.25)))
    builder.lamp((0.3, 0.2, 0.5), (3, 3, 3), radius=2)
    for centre, size, material, *turn in parts:
        attitude = turn[0].as_matrix() if turn else np.eye(3)
        builder.add("box", centre, size, material, axes=attitude.T.ravel())
    return Renderer(stock).load(builder.scene())


@cache
def targets_scene():
    room = ((0, 0, 0.75), (8, 7, 3.5), mottled(tile=4))
    sizes = ((0.002, 0.8, 0.8), (0.8, 0.002, 0.8), (0.8, 0.8, 0.002))
    return boxes(
        room, *((at, size, mottled(colour, 2)) for (colour, at), size in zip(TARGETS.values(), sizes, strict=True))
    )


def shoot(scene, width=960, position=(0, 0, 0), rpy_deg=(0, 0, 0), rays=None, seed=0):
    rays = Grid(width // 2, width).rays() if rays is None else rays
    turn = Rotation.from_euler("xyz", rpy_deg, degrees=True).as_matrix()
    light, distance = scene.draft(position, turn, rays)
    rng = np.random.default_rng([seed, round(position[2] * 100) % 99])
    return Film(blur=0.5, noise=2).develop(light, rng), distance


@cache
def targets_pair(width=960, rpy_deg=(0, 0, 0), top_at=(0, 0, BASELINE), seed=0):
    return shoot(targets_scene(), width, top_at, rpy_deg, seed=seed)[0], *shoot(targets_scene(), width, seed=seed)


def dual_fisheye(position):
    """As a camera lying on its side would see it: "up" is to the right in the first circle."""
    down, right = (np.indices((520, 520), np.float32) - 259.5) / 256
    radius = np.hypot(down, right)
    angle = radius * np.radians(95)
    forward, side = np.cos(angle), np.sin(angle) / radius
    front, back = np.dstack([forward, -down * side, right * side]), np.dstack([-forward, -down * side, -right * side])
    return np.hstack(
        [shoot(targets_scene(), position=position, rays=rays)[0] * (radius < 1)[..., None] for rays in (front, back)]
    )


def range_error(frame, truth):
    """Median relative error of a frame against the full-sphere truth, which most pixels must have."""
    error = np.abs(frame.depth / regridded(truth, Grid(*truth.shape), frame.grid) - 1)
    assert np.isfinite(error).mean() > 0.7
    return np.nanmedian(error)


def assert_targets_found(cloud):
    points = known_points(cloud)
    colours, xyz = colours_of(points).astype(int), positions_of(points)
    for name, (colour, position) in TARGETS.items():
        found = xyz[colours @ (3 * colour - 1) > 100]
        assert len(found) > 100, name
        np.testing.assert_allclose(np.median(found, axis=0), position, atol=0.12, err_msg=name)
        facing = np.abs(position).argmax()
        assert abs(np.median(found[:, facing]) / position[facing] - 1) < 0.03, name
