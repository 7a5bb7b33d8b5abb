import threading

import numpy as np
import pytest
from drives import MISALIGNMENT, STEADY, STILL
from recordings_of import CAMERAS, record_of, write_bag
from scenery import BASELINE, range_error

from dfi_omnistereo_ros import Rig
from dfi_omnistereo_ros.bags.recordings import Recording, make_message
from dfi_omnistereo_ros.bags.replay import Replay
from dfi_omnistereo_ros.messages.conversion import Messages
from dfi_omnistereo_ros.settings import Settings

START = 100 * 10**9
STEP = 10**8


def replay_of(folder, topics, **settings):
    """`topics` maps each to its images, which are 0.1 s apart."""
    records = [
        record_of(topic, time, Messages(make_message, time, "camera").image(image))
        for topic, images in topics.items()
        for time, image in zip(range(START, 2 * START, STEP), images, strict=False)
    ]
    recording = Recording(write_bag(folder / "bag", records))
    return Replay(recording, Settings(baseline=BASELINE, **settings), *CAMERAS)


@pytest.mark.parametrize(("late_frames", "calibrated"), [(1, True), (-1, False), (3, False), (-2, True)])
def test_whole_frames_of_hidden_latency_are_found_and_the_right_frames_pair(tmp_path, late_frames, calibrated):
    """The top camera's pictures are `late_frames` older than their stamps say."""
    first = 3
    tops = [STEADY.top(first + index - late_frames) for index in range(9)]
    bottoms = [STEADY.bottom(first + index)[0] for index in range(9)]
    MISALIGNMENT.applied_to(Rig(BASELINE)).save(tmp_path / "rig.yaml")
    rig = str(tmp_path / "rig.yaml") if calibrated else ""
    replay = replay_of(tmp_path, dict(zip(CAMERAS, (tops, bottoms), strict=True)), rig=rig)
    results = list(replay.results())
    assert len(results) >= 3
    for result in results:
        assert result.pair.skew == late_frames * STEP
        assert range_error(result.frame, STEADY.bottom(first + (result.pair.stamp - START) // STEP)[1]) < 0.02
    assert replay.processor.delay == pytest.approx(late_frames / 10 - STEADY.late, abs=0.005)
    assert replay.processor.estimator.aligner.knocks == 0
    assert "delay" in replay.summary()


def test_other_records_keep_their_place_though_the_next_pair_is_decoded_early(tmp_path):
    tops, bottoms, truths = zip(*(STILL.pair(index) for index in range(4)), strict=True)
    replay = replay_of(tmp_path, {"/truth": truths, CAMERAS[0]: tops, CAMERAS[1]: bottoms})
    seen = []
    for result in replay.results(["/truth"], lambda record: seen.append(("truth", record.time))):
        seen.append(("frame", result.time))
    assert seen == [(kind, START + index * STEP) for index in range(4) for kind in ("truth", "frame")]


def test_the_poses_alone_are_those_of_whole_frames(tmp_path):
    tops, bottoms, _ = zip(*(STEADY.pair(index) for index in range(3)), strict=True)
    whole = replay_of(tmp_path, dict(zip(CAMERAS, (tops, bottoms), strict=True)))
    alone = Replay(whole.recording, whole.settings, *CAMERAS)
    for result, (odometry, pair, time) in zip(whole.results(), alone.poses(), strict=True):
        assert (pair.stamp, time) == (result.pair.stamp, result.time)
        np.testing.assert_array_equal(odometry.pose, result.frame.odometry.pose)
    assert alone.summary() == whole.summary().replace("depth", "a pose")


def test_stopping_early_leaves_no_thread(tmp_path):
    tops, bottoms, _ = zip(*(STILL.pair(index % 4) for index in range(8)), strict=True)
    results = replay_of(tmp_path, dict(zip(CAMERAS, (tops, bottoms), strict=True))).results()
    next(results)
    results.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith(("reading", "decoding"))]
