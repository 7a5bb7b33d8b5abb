"""Pairing by clocks and stamps that are not what they should be."""

from types import SimpleNamespace

import numpy as np
import pytest

from dfi_omnistereo_ros.messages.pairing import BOTTOM, TOP
from dfi_omnistereo_ros.messages.processor import Processor
from dfi_omnistereo_ros.settings import Settings

MS = 10**6
START = 10**15


def frames(camera, period=100, phase=0, latency=0, stamp=lambda index, exposure: exposure, count=40, jitter=0):
    """Arrival, camera and message; the arguments are in milliseconds."""
    rng = np.random.default_rng(camera)
    for index in range(count):
        exposure = START + round((index * period + phase) * MS)
        seconds, nanoseconds = divmod(stamp(index, exposure), 10**9)
        header = SimpleNamespace(stamp=SimpleNamespace(sec=seconds, nanosec=nanoseconds))
        arrival = exposure + round((latency + rng.uniform(0, jitter)) * MS)
        yield arrival, camera, SimpleNamespace(header=header, exposure=exposure)


def paired(top, bottom, processor=None):
    processor = processor or Processor(Settings())
    arrivals = sorted([*top, *bottom], key=lambda frame: frame[:2])
    return [pair for arrival, camera, message in arrivals for pair in processor.offer(camera, message, arrival)]


def worst_gap_ms(pairs):
    return max(abs(pair.top.exposure - pair.bottom.exposure) for pair in pairs) / MS


@pytest.mark.parametrize("period", [33.3, 100, 200])
@pytest.mark.parametrize("phase", [0, 0.2, 0.45, -0.35])
def test_free_running_cameras_pair_at_any_phase(period, phase):
    pairs = paired(frames(TOP, period, phase * period), frames(BOTTOM, period))
    assert len(pairs) >= 38
    assert worst_gap_ms(pairs) == pytest.approx(abs(phase) * period, abs=0.01)


def test_a_lost_frames_partner_stays_alone():
    tops = [frame for index, frame in enumerate(frames(TOP, 33.3, 5)) if index % 7 != 3]
    assert worst_gap_ms(paired(tops, frames(BOTTOM, 33.3))) < 6


def test_max_skew_is_a_strict_limit():
    assert not paired(frames(TOP, phase=30), frames(BOTTOM), Processor(Settings(max_skew=0.02)))


@pytest.mark.parametrize("seconds", [1.5, -3.04, 37, -7200.06, 1e5])
def test_a_clock_that_is_off_is_found(seconds, caplog):
    processor = Processor(Settings())
    top = frames(TOP, phase=7, latency=15, jitter=10, stamp=lambda _, exposure: exposure + round(seconds * 1e9))
    pairs = paired(top, frames(BOTTOM, jitter=10), processor)
    assert len(pairs) >= 36
    assert worst_gap_ms(pairs) == 7
    assert all(pair.stamp == pair.bottom.exposure for pair in pairs)
    assert processor.clock_offset == pytest.approx(seconds, abs=0.03)
    assert "clocks" in caplog.text


def test_a_clock_that_is_set_right_midway_costs_a_few_frames():
    processor = Processor(Settings())
    top = frames(TOP, stamp=lambda index, exposure: exposure + (index < 20) * 60_000 * MS)
    pairs = paired(top, frames(BOTTOM), processor)
    assert len(pairs) >= 33
    assert worst_gap_ms(pairs) == 0
    assert processor.clock_offset == 0


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ({"latency": 700}, {}),
        ({"stamp": lambda index, exposure: exposure * (1 + (index == 9))}, {}),
        ({"stamp": lambda index, _: START + index % 10 * 200 * MS},) * 2,
        ({"stamp": lambda _, exposure: exposure - START + MS},) * 2,
    ],
    ids=["slow driver", "one wild stamp", "looping bag", "simulated time"],
)
def test_honest_stamps_are_believed(top, bottom):
    processor = Processor(Settings())
    pairs = paired(frames(TOP, **top), frames(BOTTOM, **bottom), processor)
    assert len(pairs) >= 39
    assert worst_gap_ms(pairs) == 0
    assert processor.clock_offset == 0


@pytest.mark.parametrize("both", [True, False])
def test_stamps_of_zero_fall_back_to_the_time_of_arrival(both):
    top = frames(TOP, phase=30, stamp=lambda _, exposure: 0 if both else exposure)
    pairs = paired(top, frames(BOTTOM, stamp=lambda *_: 0))
    assert len(pairs) >= 38
    assert all(pair.stamp == pair.bottom.exposure for pair in pairs)


@pytest.mark.parametrize("hidden", [130, -270])
def test_a_delay_from_the_pictures_picks_other_partners_whatever_max_skew_is(hidden):
    processor = Processor(Settings(max_skew=0.005))
    processor.delay = hidden / 1000
    top = frames(TOP, phase=-hidden, latency=hidden, stamp=lambda _, exposure: exposure + hidden * MS)
    pairs = paired(top, frames(BOTTOM), processor)
    assert len(pairs) >= 36
    assert worst_gap_ms(pairs) == 30
