import numpy as np
import pytest

from dfi_omnistereo_ros.messages.pairing import BOTTOM, TOP, Pairer

MS = 10**6


def run(tops, bottoms, top_lag=0, pairer=None):
    """Frames arrive in the order of their stamps, the top ones `top_lag` late."""
    pairer = pairer or Pairer(20 * MS)
    arrivals = sorted([(stamp + top_lag, TOP, stamp) for stamp in tops] + [(stamp, BOTTOM, stamp) for stamp in bottoms])
    pairs = [pair for _, camera, stamp in arrivals for pair in pairer.add(camera, stamp, stamp)]
    return [(pair.top, pair.bottom) for pair in pairs + pairer.flush()]


@pytest.mark.parametrize("seed", range(30))
def test_free_running_cameras_pair_with_their_nearest_frames(seed):
    rng = np.random.default_rng(seed)
    tops, bottoms = (
        (np.arange(1, 101) * 33.3 + offset + rng.normal(0, 0.1, 100)) * MS for offset in (rng.uniform(-16, 16), 0)
    )
    tops = tops.astype(int).tolist()
    bottoms = bottoms.astype(int).tolist()
    pairs = run(tops, bottoms, int(rng.uniform(-300, 300) * MS))
    assert set(pairs) >= set(zip(tops[2:], bottoms[2:], strict=True))  # before that, no frame period is known


@pytest.mark.parametrize("seed", range(30))
def test_with_lost_frames_pairs_stay_unique_ordered_and_within_tolerance(seed):
    rng = np.random.default_rng(seed)
    tops, bottoms = (np.unique(rng.integers(0, 3000, 80) * MS).tolist() for _ in range(2))
    pairer = Pairer(20 * MS)
    pairs = np.array(run(tops, bottoms, int(rng.uniform(-100, 100) * MS), pairer))
    assert len(pairs) > 20 and (np.diff(pairs, axis=0) > 0).all() and np.abs(pairs[:, 0] - pairs[:, 1]).max() <= 20 * MS
    assert 2 * len(pairs) + pairer.unpaired <= len(tops) + len(bottoms)


def test_a_looping_bag_gives_the_same_pairs_each_lap():
    pairer = Pairer(20 * MS)
    bottoms = [stamp * 33 * MS for stamp in range(1, 50)]
    laps = [run([stamp + 5 * MS for stamp in bottoms], bottoms, pairer=pairer) for _ in range(3)]
    assert len(laps[0]) == 49 and laps[0] == laps[1] == laps[2]


def test_one_wild_stamp_costs_one_frame():
    pairer = Pairer(20 * MS)
    count = 0
    for index in range(10):
        count += len(
            pairer.add(TOP, 10**18 if index == 4 else index * 100 * MS, None)
            + pairer.add(BOTTOM, index * 100 * MS, None)
        )
    assert count == 9


def test_stamps_that_never_match_leave_the_skew_and_bounded_memory():
    pairer = Pairer(20 * MS)
    bottoms = [stamp * 200 * MS for stamp in range(500)]
    assert not run([stamp + 60 * MS for stamp in bottoms], bottoms, pairer=pairer)
    assert pairer.skew == 60 * MS and pairer.unpaired >= 1000 - 3  # hopeless frames are not held


@pytest.mark.parametrize("seed", range(30))
def test_shedding_keeps_the_partners_of_a_slow_late_camera_and_few_frames_once_it_is_silent(seed):
    rng = np.random.default_rng(seed)
    lag = int(rng.uniform(0, 300) * MS)
    every = int(rng.integers(1, 7))
    bottoms = [index * 33 * MS for index in range(1, 201)]
    tops = bottoms[:120:every]
    arrivals = [(stamp + lag + rng.uniform(0, 30) * MS, TOP, stamp) for stamp in tops]
    pairer = Pairer(20 * MS)
    paired = []
    for _, camera, stamp in sorted(arrivals + [(stamp, BOTTOM, stamp) for stamp in bottoms]):
        paired += [pair.stamp for pair in pairer.add(camera, stamp, None)]
        pairer.shed(camera)
    assert set(paired) >= {stamp for stamp in tops if stamp > tops[0] + lag + 30 * MS}  # once the lag has been seen
    held = len(tops) + len(bottoms) - 2 * len(paired) - pairer.unpaired
    assert held <= lag / (33 * MS) + 4
