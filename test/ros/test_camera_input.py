"""What cameras send, good and bad."""

import time

import cv2
import numpy as np
import pytest
from encodings_of import RAW, encoded
from live_node import MS, cloud_of, complaint, set_parameter, start
from rclpy.serialization import serialize_message
from recordings_of import video_packets
from scenery import BASELINE, assert_targets_found, dual_fisheye

from dfi_omnistereo_ros.messages.conversion import COMPRESSED
from dfi_omnistereo_ros.messages.decoding import depth_of, stamp_of
from dfi_omnistereo_ros.ros.transport import make_message
from dfi_omnistereo_ros.tools.harness import Client, image_message


def test_best_effort_cameras_and_listeners_need_no_setting_and_large_frames_arrive(node, targets):
    pair = [image_message(cv2.resize(image, (1920, 960))) for image in targets[:2]]
    with Client(("points",), "rig", reliable=False) as client:
        client.ask(*pair)
        client.spin(1)
        before = int(client.report()["pairs"])
        sent = client.play([pair], 10, 10)
        client.spin(1)
        assert int(client.report()["pairs"]) - before >= 0.99 * sent


def test_encodings_and_padding_agree(client, targets):
    depths = []
    for encoding in (*RAW, "jpeg", "png"):
        if encoding == "jpeg":
            client.restart_cameras("{}/image_raw/compressed", COMPRESSED)
        client.ask(*(encoded(make_message, image, encoding, padding=5) for image in targets[:2]))
        depths.append(depth_of(client.latest["depth"]))
    assert max(np.nanmedian(np.abs(depth / depths[0] - 1)) for depth in depths) < 0.015


@pytest.mark.parametrize(("codec", "name"), [("libx264", "h264"), ("libx265", "hevc")])
def test_video_is_decoded_packet_by_packet(client, targets, codec, name):
    stamps = [time.time_ns() + index * 100 * MS for index in range(10)]
    streams = [video_packets([image] * 10, stamps, codec, key_every=10, name=name) for image in targets[:2]]
    client.restart_cameras("{}/image_raw/compressed", COMPRESSED)
    for _ in range(10):  # as a camera does, go on to the next key frame: the node may subscribe after the first
        stamps = [time.time_ns() + index * 100 * MS for index in range(10)]
        for stamp, *packets in zip(stamps, *streams, strict=True):
            client.send(*(make_message(COMPRESSED, format=name, data=packet.data) for packet in packets), stamp)
        if client.spin(6, lambda last=stamp: "points" in client.latest and stamp_of(client.latest["points"]) == last):
            break
    assert stamp_of(client.latest["points"]) == stamps[-1]
    assert_targets_found(cloud_of(client))


def test_stamps_of_zero_become_the_time_of_arrival(client, pair):
    client.ask(*pair)
    client.latest.clear()
    before = time.time_ns()
    for _ in range(20):  # on a busy machine the two frames may arrive too far apart
        client.send(*pair, stamp=0)
        if client.spin(3, lambda: "points" in client.latest):
            break
    assert before <= stamp_of(client.latest["points"]) <= time.time_ns()


def test_a_camera_whose_clock_is_hours_off_needs_no_setting(pair):
    with start(namespace="clocks") as node, Client(("points",), "clocks") as client:
        for _ in range(60):
            client.play([pair], 5, 1, skew=7200_000 * MS)
            if "points" in client.latest:
                break
        assert_targets_found(cloud_of(client))
        assert float(client.report()["clock_offset_s"]) == pytest.approx(7200, abs=0.1)
        assert "clocks are" in node.log


def test_faults_are_named_and_give_no_obstacles(node, client, pair, targets):
    fogged = image_message(cv2.GaussianBlur(targets[1], (0, 0), 3))
    black = image_message(np.zeros((480, 960, 3), np.uint8))
    short = image_message(np.zeros((480, 960, 3), np.uint8))
    short.data = short.data[:999]
    fisheye = [image_message(dual_fisheye((0, 0, z))) for z in (BASELINE, 0)]
    for bad, words in [
        ((short, pair[1]), "short buffer"),
        (pair[::-1], "swapped"),
        (fisheye, "dual fisheye"),
        ((black, pair[1]), "top camera is black"),
        ((pair[0], fogged), "bottom camera is fogged"),
    ]:
        complaint(client, bad, words)
        assert words in node.log
    client.ask(*pair)


def test_skew_is_tolerated_or_explained_and_a_delay_mends_it(pair):
    with start(namespace="skewed", max_skew=0.02) as node, Client(("points",), "skewed") as client:
        client.ask(*pair)
        stamp = client.send(*pair, skew=15 * MS)
        assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp)
        message = complaint(client, pair, "stamps never match", skew=70 * MS)
        assert message.count("Hz") == 2 and "20 ms" in message and "stamps never match" in node.log
        assert set_parameter(client, "top_delay", 0.27).successful
        assert set_parameter(client, "bottom_delay", 0.2).successful
        stamp = client.send(*pair, skew=70 * MS)
        assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp - 200 * MS)


def test_a_damaged_message_costs_only_itself(node, client, pair):
    client.ask(*pair)
    client.cameras[0].publish(serialize_message(pair[0])[:1000])
    assert client.spin(20, lambda: "top/image_raw is damaged" in node.log)
    client.ask(*pair)
