import cv2
import numpy as np
import pytest
from decks import drive, on_deck, with_deck
from scenery import ALIGNED

from dfi_omnistereo_ros import DepthEstimator
from dfi_omnistereo_ros.depth.robot import RobotFinder, RobotWatch


def frames_of(pairs):
    estimator = DepthEstimator(ALIGNED)
    return [estimator(*pair) for pair in pairs]


def finder_of(frames):
    finder = RobotFinder()
    for frame in frames:
        finder.add(frame)
    return finder


def warnings_of(frames):
    watch = RobotWatch()
    return [watch.look(frame) for frame in frames][-1]


@pytest.mark.parametrize("contrast", [80, 0], ids=["patterned", "plain"])
def test_a_deck_is_found_and_warned_of(contrast):
    frames = frames_of(with_deck(pair, contrast) for pair in drive())
    finder = finder_of(frames)
    robot = finder.robot()
    deck = on_deck(finder.grid)
    assert robot[deck].mean() > 0.995
    assert robot[cv2.dilate(deck.view(np.uint8), np.ones((17, 17))) == 0].mean() < 0.005
    assert "run calibrate" in warnings_of(frames)[0]


def test_the_world_is_no_robot():
    frames = frames_of(drive())
    assert finder_of(frames).robot().mean() < 0.002
    assert not warnings_of(frames)


def test_a_parked_robot_cannot_tell():
    assert finder_of(frames_of([with_deck(drive()[0])]) * 6).robot() is None
