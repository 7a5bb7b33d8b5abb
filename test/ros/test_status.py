"""Faults that leave the outputs running, and show as warnings in /diagnostics."""

import pytest
from drives import Drive
from live_node import MS, start
from scenery import BASELINE, boxes, mottled, shoot

from dfi_omnistereo_ros.ros.status import OK, WARN
from dfi_omnistereo_ros.tools.harness import Client, image_message


def test_a_half_hidden_camera_is_named_until_it_is_cleared(client, pair, targets):
    hidden = targets[1].copy()
    hidden[:, 200:600] = 90
    client.ask(pair[0], image_message(hidden))
    report = client.report()
    assert report["level"] == WARN and "bottom camera is partly hidden" in report["message"]
    client.ask(*pair)
    assert client.report()["level"] == OK


def test_two_frozen_cameras_are_named(client, pair):
    for _ in range(12):
        client.ask(*pair)
    report = client.report()
    assert report["level"] == WARN and "both cameras seem frozen" in report["message"]


@pytest.mark.parametrize("has_deck", [True, False])
def test_an_unmasked_robot_is_noticed_on_a_short_drive(has_deck):
    room = ((0, 0, 0.75), (8, 7, 3.5), mottled(tile=4))
    deck = boxes(((0.5, 0, -0.6), (1.2, 0.9, 0.02), mottled(tile=0.7)))
    views_of_deck = [shoot(deck, 640, (0, 0, height)) for height in (BASELINE, 0)]
    drive = Drive(late=0)
    scene = boxes(room)
    with start(namespace="driving") as node, Client(("scan",), "driving") as client:
        for index in range(12):
            position = drive.pose(0.1 * index)[:3, 3]
            images = [shoot(scene, 640, position + (0, 0, height), seed=index)[0] for height in (BASELINE, 0)]
            if has_deck:
                for image, (picture, distance) in zip(images, views_of_deck, strict=True):
                    image[distance < 2] = picture[distance < 2]
            client.ask(*map(image_message, images), stamp=(10_000 + 100 * index) * MS)
        assert ("the robot itself fills" in client.report()["message"]) == has_deck
        assert ("run calibrate" in node.log) == has_deck
