"""Cameras that are faster than the model."""

import signal

import pytest
from live_node import MS, enlarged, set_parameter, start

from dfi_omnistereo_ros.messages.decoding import stamp_of
from dfi_omnistereo_ros.ros.intake import LARGE_BYTES, Intake
from dfi_omnistereo_ros.tools.harness import Client


def test_the_last_large_frame_is_served_though_few_are_read(pair):
    large = enlarged(pair)
    with start(namespace="large") as _, Client(("points",), "large") as client:
        client.ask(*large)
        assert set_parameter(client, "iterations", 64).successful
        read_before = int(client.report()["pairs"])
        client.arrivals.clear()
        stamps = [client.send(*large, stamp=(1000 + index) * 33 * MS) for index in range(90) if not client.spin(1 / 30)]
        assert client.spin(60, lambda: stamp_of(client.latest["points"]) == stamps[-1])
        served = len(client.arrivals["points"])
        report = client.report()
    read_pairs = int(report["pairs"]) - read_before
    assert served <= read_pairs <= 2 * served + 4  # the middleware keeps two frames for each pause
    assert read_pairs < len(stamps) / 2


def test_frames_left_unread_are_counted_by_their_stamps():
    intake = Intake(lambda: True)
    intake.frame_bytes = LARGE_BYTES
    assert [intake.unread_before(0, index * 33 * MS) for index in (0, 1, 3)] == [0, 0, 0]
    for index, unread in ((8, 4), (9, 0), (10**5, 0), (5, 0)):  # the last two are jumps of the clock
        assert not intake.can_execute(None)
        assert intake.unread_before(0, index * 33 * MS) == unread


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("large", [False, True])
def test_only_large_frames_stay_unread_and_only_while_the_model_is_busy(busy, large):
    intake = Intake(lambda: busy)
    intake.frame_bytes = LARGE_BYTES - 1 + large
    assert intake.can_execute(None) != (busy and large)


def test_after_a_long_pause_the_newest_large_pair_is_next_and_no_camera_is_blamed(pair):
    large = enlarged(pair)
    with start(namespace="pause", device="cpu") as node, Client(("points",), "pause") as client:
        client.ask(*large)
        assert set_parameter(client, "iterations", 64).successful
        stamps = [client.send(*large) for _ in range(5) if not client.spin(0.05)]
        node.process.send_signal(signal.SIGSTOP)  # so that the frame outlasts the 3 s over which rates are taken
        client.spin(3.5)
        node.process.send_signal(signal.SIGCONT)
        assert client.spin(120, lambda: stamp_of(client.latest["points"]) == stamps[-1])
        assert [stamp for stamp, _ in client.arrivals["points"] if stamp in stamps[2:]] == stamps[-1:]
        assert "no frames arrive" not in node.log.partition("ready")[2]


def test_a_slow_model_serves_the_newest_pair_and_still_answers(pair):
    with (
        start(namespace="slow", iterations=64, precision="fp32", device="cpu") as node,
        Client(("points",), "slow") as client,
    ):
        client.ask(*pair)
        burst = [client.send(*pair, stamp=(1000 + index) * 33 * MS) for index in range(12) if not client.spin(1 / 30)]
        assert client.spin(60, lambda: stamp_of(client.latest["points"]) == burst[-1])
        served = [stamp for stamp, _ in client.arrivals["points"] if stamp in burst]
        assert len(served) <= 4 and int(client.report()["dropped_superseded"]) >= 6
        client.send(*pair)
        assert set_parameter(client, "min_range", 0.4).successful
        client.send(*pair)
        client.spin(0.1)
        assert node.stop() == 0 and "Traceback" not in node.log  # Ctrl-C in the middle of an inference
