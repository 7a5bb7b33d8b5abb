"""What cameras send, good and bad."""

import cv2
import numpy as np
from encodings_of import RAW, encoded
from live_node import MS, complaint, set_parameter
from rclpy.serialization import serialize_message
from scenery import BASELINE, dual_fisheye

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
    video = encoded(make_message, targets[0], "jpeg")
    video.format = "h264"
    complaint(client, (video, video), "H.264")


def test_faults_are_named_and_give_no_obstacles(node, client, pair):
    black = image_message(np.zeros((480, 960, 3), np.uint8))
    short = image_message(np.zeros((480, 960, 3), np.uint8))
    short.data = short.data[:999]
    fisheye = [image_message(dual_fisheye((0, 0, z))) for z in (BASELINE, 0)]
    for bad, words in [
        ((short, pair[1]), "short buffer"),
        (pair[::-1], "swapped"),
        (fisheye, "dual fisheye"),
        ((black, pair[1]), "black"),
    ]:
        complaint(client, bad, words)
        assert words in node.log
    client.ask(*pair)


def test_skew_is_tolerated_or_explained_and_a_delay_mends_it(node, client, pair):
    client.ask(*pair)
    stamp = client.send(*pair, skew=15 * MS)
    assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp)
    message = complaint(client, pair, "stamps never match", skew=70 * MS)
    assert message.count("Hz") == 2 and "skew" in message and "stamps never match" in node.log
    try:
        assert (
            set_parameter(client, "top_delay", 0.27).successful
            and set_parameter(client, "bottom_delay", 0.2).successful
        )
        stamp = client.send(*pair, skew=70 * MS)
        assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp - 200 * MS)
    finally:
        for name in ("top_delay", "bottom_delay"):
            set_parameter(client, name, 0.0)


def test_a_damaged_message_costs_only_itself(node, client, pair):
    client.ask(*pair)
    client.cameras[0].publish(serialize_message(pair[0])[:1000])
    assert client.spin(20, lambda: "top/image_raw is damaged" in node.log)
    client.ask(*pair)
