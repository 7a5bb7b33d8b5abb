"""Visual odometry from the corners that the aligner triangulates. It needs no network, and takes a few milliseconds."""

from collections.abc import Iterator

import numpy as np

from ..calibration.pair_pose import Observation
from ..geometry.alignment import Alignment, Matches, rotation_matrix, rotation_vector
from ..geometry.rectification import turned_upright
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE, Grid
from .odometry import UNKNOWN_VARIANCE, Odometry, adjoint
from .registration import MIN_INLIERS, Keyframe, Registration, register, rough_turn

NOMINAL_PERIOD = 0.1  # seconds between pairs whose stamps do not tell
_MAX_POINTS = 600
_MIN_RANGE = 0.4  # metres; what is nearer is likely the robot itself
_MAX_RANGE = 200.0
_GOOD_SHARE = 0.5  # of inliers, above which no other guess is tried
# A keyframe is kept while the camera stays this near to it, so a robot that stands does not drift.
_KEYFRAME_METRES = 0.03
_KEYFRAME_RADIANS = 0.03
_LOST_SPEED = 2.0  # m/s and rad/s at which the robot may have gone on unseen


class Odometer:
    """Call `locate` and then `remember` with every pair. It works in the bottom camera's upright frame."""

    def __init__(self, rig: Rig, mask: np.ndarray | None = None):
        self.velocity: np.ndarray | None = None  # None unless the last pair was followed from the one before
        self.interval = NOMINAL_PERIOD  # seconds between those two
        self.stretch = 0  # counts the runs of pairs that were followed without a break
        self._rig = rig
        self._mask = mask
        self._start()

    def _start(self) -> None:
        self.odometry = Odometry(np.eye(4), np.zeros((6, 6)), np.zeros(6), UNKNOWN_VARIANCE * np.eye(6))
        self._time: float | None = None
        self._keyframe: Keyframe | None = None
        self._keyframe_odometry = self.odometry
        self._keeps_keyframe = False

    def locate(self, present: Observation, time: float) -> Odometry:
        """`time` is in seconds. If it runs backwards, as when a bag loops, the pose starts again at the origin."""
        if self._time is not None and time < self._time:
            self._start()
        previous_time = self._time
        self._time = time
        self.velocity = None
        if previous_time is None:
            self.stretch += 1
            return self.odometry
        self.interval = time - previous_time or self.interval  # a coarse clock may repeat a stamp
        found = self._register(present)
        self._keeps_keyframe = found is not None and _is_near(found)
        self.odometry = self._advanced(found) if found else self._lost()
        self.stretch += self.velocity is None
        return self.odometry

    def remember(self, present: Observation, pose: Alignment) -> None:
        """`pose` is the pair's own, by which its matches are triangulated."""
        if self._keeps_keyframe or present.fit is None:
            return
        every = -(-len(present.fit.inliers.top) // _MAX_POINTS)
        matches = Matches(*(rays[::every] for rays in present.fit.inliers))
        inverse_ranges = pose.inverse_ranges(matches) / self._rig.baseline
        usable = (
            (np.abs(inverse_ranges) < 1 / _MIN_RANGE) & (inverse_ranges > -0.02) & self._shows_world(matches.bottom)
        )
        if usable.sum() >= MIN_INLIERS:
            inverse_ranges = inverse_ranges[usable].clip(min=1 / _MAX_RANGE)
            self._keyframe = Keyframe(present, matches.bottom[usable], inverse_ranges, self._rig.baseline)
            self._keyframe_odometry = self.odometry

    def _shows_world(self, rays: np.ndarray) -> np.ndarray:
        if self._mask is None:
            return np.ones(len(rays), bool)
        height, width = self._mask.shape
        grid = Grid(height, width, self._rig.elevation_deg or FULL_SPHERE)
        rows, columns = np.rint(grid.pixel(turned_upright(rays, self._rig.bottom))).astype(int)
        return self._mask[rows.clip(0, height - 1), columns % width]

    def _register(self, present: Observation) -> Registration | None:
        keyframe = self._keyframe
        if keyframe is None or keyframe.observation.detail.shape != present.detail.shape:
            return None
        best = None
        for guess in self._guesses(keyframe, present):
            found = register(keyframe, present, guess)
            if found and _moved_far(np.linalg.inv(guess) @ found.motion):
                found = register(keyframe, present, found.motion)  # near points, which tell the most, were left behind
            if found and (best is None or found.inlier_share > best.inlier_share):
                best = found
            if best and best.inlier_share > _GOOD_SHARE:
                break
        return best

    def _guesses(self, keyframe: Keyframe, present: Observation) -> Iterator[np.ndarray]:
        """Of the motion since the keyframe: the robot went on as before, or else it turned as the pictures suggest."""
        stopped = np.linalg.inv(self._keyframe_odometry.pose) @ self.odometry.pose
        went_on = stopped @ _motion_of(self.odometry.velocity * self.interval)
        yield went_on
        turned = rough_turn(keyframe, present)
        yield turned
        if np.linalg.norm(went_on[:3, 3]) > 0.1:
            turned[:3, 3] = went_on[:3, 3]
            yield turned

    def _advanced(self, found: Registration) -> Odometry:
        keyframe = self._keyframe_odometry
        pose = keyframe.pose @ found.motion
        carry = adjoint(np.linalg.inv(found.motion))
        covariance = carry @ keyframe.covariance @ carry.T + found.covariance
        if self.odometry.lost and not keyframe.lost:  # found again: the jump from the held pose is no velocity
            return Odometry(pose, covariance, np.zeros(6), UNKNOWN_VARIANCE * np.eye(6))
        self.velocity = _twist_of(np.linalg.inv(self.odometry.pose) @ pose) / self.interval
        return Odometry(pose, covariance, self.velocity, 2 * found.covariance / self.interval**2)

    def _lost(self) -> Odometry:
        """The pose holds, so that it stays continuous, and its covariance keeps what may have been missed."""
        missed = np.sqrt(np.diag(self.odometry.covariance)) + _LOST_SPEED * self.interval
        return Odometry(self.odometry.pose, np.diag(missed**2), np.zeros(6), UNKNOWN_VARIANCE * np.eye(6), lost=True)


def _is_near(found: Registration) -> bool:
    distance = np.linalg.norm(found.motion[:3, 3])
    angle = np.linalg.norm(rotation_vector(found.motion[:3, :3]))
    return bool(distance < _KEYFRAME_METRES and angle < _KEYFRAME_RADIANS and found.inlier_share > _GOOD_SHARE)


def _moved_far(motion: np.ndarray) -> bool:
    return bool(np.linalg.norm(motion[:3, 3]) > 0.06 or np.linalg.norm(rotation_vector(motion[:3, :3])) > 0.08)


def _motion_of(twist: np.ndarray) -> np.ndarray:
    """4 × 4: where a steady twist leads. The chord of an arc points half-way through its turn."""
    motion = np.eye(4)
    motion[:3, :3] = rotation_matrix(twist[3:])
    motion[:3, 3] = rotation_matrix(twist[3:] / 2) @ twist[:3]
    return motion


def _twist_of(motion: np.ndarray) -> np.ndarray:
    turn = rotation_vector(motion[:3, :3])
    return np.concatenate([rotation_matrix(-turn / 2) @ motion[:3, 3], turn])
