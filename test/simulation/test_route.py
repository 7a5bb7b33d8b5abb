import numpy as np
import pytest

from dfi_omnistereo_ros.simulation.route import LOOP_LENGTH, RUN_UP_SECONDS, Drive, distance_to_pass, pose_at


@pytest.mark.parametrize("speed", [0.3, 1.3, 10])
@pytest.mark.parametrize("stops", [0, 1, 8])
def test_a_drive_closes_the_loop_smoothly_and_turns_only_at_its_stops(speed, stops):
    drive = Drive(speed, stops)
    times, step = np.linspace(-1, drive.loop_seconds, 4000, retstep=True)
    distance, turn = np.transpose([drive.at(seconds) for seconds in times])
    velocity = np.diff(distance) / step
    assert distance[0] == 0
    assert distance[-1] == pytest.approx(LOOP_LENGTH)
    assert -1e-9 < velocity.min() < velocity.max() < speed + 1e-9
    assert np.abs(np.diff(velocity) / step).max() < 1.01 * speed / RUN_UP_SECONDS
    assert (np.diff((turn > 0.5).astype(int)) == 1).sum() == stops
    assert np.abs(velocity[turn[1:] > 0.01]).max(initial=0) < 1e-9


def test_the_robot_faces_the_way_that_it_goes():
    for distance in np.linspace(0.1, LOOP_LENGTH - 0.1, 20):
        position, attitude = pose_at(distance)
        np.testing.assert_allclose(pose_at(distance + 0.02)[0], position + attitude.apply((0.02, 0, 0)), atol=1e-3)
        assert distance_to_pass(position[:2]) == pytest.approx(distance, abs=0.02)
