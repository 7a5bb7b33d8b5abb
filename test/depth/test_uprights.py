"""A plain board, which only the motion can range."""

from functools import cache

import numpy as np
import pytest
import torch
from scenery import boxes, mottled, plain, shoot

from dfi_omnistereo_ros import Filters
from dfi_omnistereo_ros.depth.earlier_pictures import EarlierPictures
from dfi_omnistereo_ros.depth.frame import Maps
from dfi_omnistereo_ros.depth.uprights import add_uprights
from dfi_omnistereo_ros.geometry.sphere import Grid

GRID = Grid(320, 960, (-60, 60))
ROOM = ((0, 0, 0.75), (8, 7, 3.5), mottled(tile=4))
STEP = 0.3


@cache
def view(board_x, x, yaw_deg=0):
    board = [] if board_x is None else [((board_x, 1.5, 0), (0.6, 0.02, 2), plain((0.9, 0.1, 0.1)))]
    return shoot(boxes(ROOM, *board), position=(x, 0, 0), rpy_deg=(0, 0, yaw_deg), rays=GRID.rays())


def filled(earlier_x, guess_factor=1.1, yaw_deg=0, filters=None, masked=False, confidence=0.0):
    """The board's relative errors, when the network knows all but the board, and guesses that."""
    colour, truth = view(0, 0, yaw_deg)
    on_board = truth < 0.99 * view(None, 0, yaw_deg)[1]
    guess = np.where(on_board, truth * guess_factor, truth).astype(np.float32)
    guess[masked & on_board & (np.arange(960) % 40 == 0)] = np.nan
    confidence = np.where(on_board, confidence, 1).astype(np.float32)
    depth = np.where(confidence < 0.5, np.float32("nan"), guess)
    maps = Maps(*(torch.from_numpy(values) for values in (depth, confidence, colour, guess)))
    pictures = EarlierPictures()
    assert pictures.update(torch.from_numpy(view(earlier_x, -STEP)[0]), None) is None
    cos = np.cos(np.radians(yaw_deg))
    sin = np.sin(np.radians(yaw_deg))
    motion = np.array([[cos, -sin, 0, STEP], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    add_uprights(maps, GRID, pictures.update(maps.colour, motion), filters or Filters())
    np.testing.assert_array_equal(depth[~on_board], truth[~on_board].astype(np.float32))
    assert np.isnan(depth[np.isnan(guess)]).all()
    return np.abs(depth / truth - 1)[on_board]


@pytest.mark.parametrize("yaw_deg", [0, 30, -90], ids=["abeam", "turned", "across the seam"])
@pytest.mark.parametrize("guess_factor", [0.9, 1.2])
def test_a_plain_board_gets_its_range_from_the_motion(yaw_deg, guess_factor):
    errors = filled(0, guess_factor, yaw_deg)
    assert np.mean(errors < 0.03) > 0.6
    assert np.nanmax(errors) < 0.1


def test_an_unsure_range_is_corrected_and_a_sure_one_is_kept():
    assert np.mean(filled(0, confidence=0.6) < 0.03) > 0.6
    np.testing.assert_allclose(filled(0, confidence=0.9), 0.1, atol=1e-4)


def test_rows_that_the_network_guessed_badly_take_the_range_of_the_rest():
    guess_factor = np.where(np.arange(320)[:, None] % 32 < 8, 0.75, 1.0)
    assert np.mean(filled(0, guess_factor) < 0.03) > 0.85


@pytest.mark.parametrize("before", [None, -0.12, 0.15], ids=["stepped in", "along", "against"])
def test_a_board_that_moved_by_itself_stays_unknown(before):
    assert np.isnan(filled(before, guess_factor=1)).all()


def test_the_mask_and_the_range_limits_hold():
    assert np.isnan(filled(0, filters=Filters(min_range=2.5))).all()
    assert 0.03 < np.isnan(filled(0, masked=True)).mean() < 0.9
