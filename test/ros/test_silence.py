"""When silence is a camera's fault, when it is the middleware's, and when it is nobody's."""

import pytest

from dfi_omnistereo_ros.ros.status import ERROR, OK, Status


class Run:
    """A node's ticks, ten a second, in made-up time."""

    def __init__(self):
        self.status = Status()
        self.now = 1e9
        self.status.silence.tick(self.now, True, [True, True])

    def go(self, seconds, cameras=(), paired=False, reading=True, publishing=(True, True)):
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            self.status.silence.tick(self.now, reading, list(publishing))
            for camera in cameras:
                self.status.count_frame(camera, unread=0)
            if paired:
                self.status.count_pair()

    @property
    def summary(self):
        return self.status.summary([], None, 20_000_000, [])


@pytest.fixture
def run():
    run = Run()
    run.go(5, cameras=(0, 1), paired=True)
    return run


def test_a_camera_that_stops_is_named_after_three_seconds(run):
    run.go(2.5, cameras=[1])
    assert run.summary[0] == OK
    run.go(1, cameras=[1])
    assert run.summary[0] == ERROR and "from the top camera" in run.summary[1]
    run.go(0.1, cameras=(0, 1))
    assert run.summary[0] == OK  # and its stamps are not blamed while the first pair forms


def test_no_camera_is_blamed_for_the_time_that_the_node_was_stalled_or_busy(run):
    run.now += 60
    run.go(0.1)
    assert run.summary[0] == OK
    run.go(60, reading=False)
    assert run.summary[0] == OK


def test_frames_that_never_pair_are_reported(run):
    run.go(3.5, cameras=(0, 1))
    assert run.summary[0] == ERROR and "stamps never match" in run.summary[1]


@pytest.mark.parametrize(
    ("stall", "frames_after", "conditions", "lost"),
    [
        (2, 0, {}, True),
        (2, 2, {}, True),  # only what had been queued
        (60, 20, {}, False),  # frames came again, and stopped later
        (0, 0, {}, False),  # a paused bag
        (2, 0, {"publishing": (True, False)}, False),
        (2, 0, {"reading": False}, False),  # a slow model
    ],
)
def test_only_silence_after_a_stall_means_a_lost_connection(run, stall, frames_after, conditions, lost):
    run.now += stall
    run.go(frames_after / 10, cameras=(0, 1))
    run.go(2.9, **conditions)
    assert not run.status.silence.lost_connection
    run.go(7, **conditions)
    assert run.status.silence.lost_connection == lost


def test_a_node_that_never_had_a_frame_does_not_keep_joining_again():
    run = Run()
    run.now += 2
    run.go(10)
    assert not run.status.silence.lost_connection
