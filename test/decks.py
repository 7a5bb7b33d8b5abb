"""A drive in which the robot sees itself."""

from functools import cache

import cv2
import numpy as np
from scenery import BASELINE

from dfi_omnistereo_ros.geometry.sphere import Grid
from dfi_omnistereo_ros.simulation.walk import Walk

WIDTH = 640
RADIUS = 0.5  # metres
DROP = 0.4  # from the bottom camera to the deck


@cache
def drive():
    """Ten pairs, 15 cm apart."""
    walk = Walk(WIDTH)
    return [tuple(walk.view(1 + 0.15 * step, top)[0] for top in (True, False)) for step in range(10)]


def deck_place(grid, drop=DROP):
    """H × W × 2, in radii of the deck."""
    rays = grid.rays()
    return rays[..., :2] * drop / (-rays[..., 2:]).clip(1e-3) / RADIUS


def on_deck(grid):
    return np.linalg.norm(deck_place(grid), axis=-1) < 1


def with_deck(pair, contrast=80):
    pattern = np.random.default_rng(1).integers(-contrast, contrast + 1, (24, 24, 3)) + 100 * bool(contrast) + 25
    pattern = cv2.resize(pattern.astype(np.uint8), (400, 400), interpolation=cv2.INTER_CUBIC)
    images = []
    for image, drop in zip(pair, (DROP + BASELINE, DROP), strict=True):
        place = deck_place(Grid(*image.shape[:2]), drop).astype(np.float32)
        deck = cv2.remap(pattern, place * 199 + 200, None, cv2.INTER_LINEAR)
        images.append(np.where(np.linalg.norm(place, axis=-1, keepdims=True) < 1, deck, image))
    return images
