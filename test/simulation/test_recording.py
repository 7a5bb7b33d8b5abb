import numpy as np
from rosbags.highlevel import AnyReader

from dfi_omnistereo_ros.simulation.recording import START
from dfi_omnistereo_ros.simulation.route import Drive
from dfi_omnistereo_ros.simulation.walk import Walk


def test_hidden_skew_delays_the_top_picture_and_not_its_stamp(cli, tmp_path):
    options = ("--width", 256, "--frames", 2, "--rate", 0.5, "--skew", 0.01, "--hidden-skew", 0.2)
    assert cli("simulate", "--out", tmp_path / "walk", *options, "--passer-by", "--stops", 1)[0] == 0
    with AnyReader([tmp_path / "walk"]) as reader:
        *_, (connection, _, data) = (entry for entry in reader.messages() if entry[0].topic == "/top/image_raw")
        image = reader.deserialize(data, connection.msgtype)
    assert image.header.stamp.sec * 10**9 + image.header.stamp.nanosec == START + 2_010_000_000
    distance = Drive(0.8, stops=1).at(2.21).distance
    expected, _ = Walk(256, passer_by=True).view(distance, top=True, seconds=2.21)
    np.testing.assert_array_equal(image.data.reshape(expected.shape), expected)
