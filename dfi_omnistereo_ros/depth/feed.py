"""Aligning and then rectifying a rig's pairs, as one set of weights was trained to be fed."""

from functools import lru_cache, partial

import numpy as np

from ..calibration.aligner import Aligner
from ..calibration.rig_filter import Timing
from ..errors import InputError, RigError
from ..geometry.alignment import Alignment
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from ..model.config import Conventions
from .blas import one_blas_thread
from .odometer import NOMINAL_PERIOD, Odometer
from .odometry import Odometry

_MARGIN_DEG_PER_METRE = 30.0  # of baseline: about the disparity at -60° of a floor 0.5 m below
_MARGIN_LIMITS_DEG = (6.0, 15.0)
_LARGE_YAW_DEG = 5.0  # weights that want unaligned input learned on rigs that were off by less


class Feed:
    """A `lenient` feed is for data sets: its pairs are unrelated, it believes a calibrated rig, and it refuses none."""

    def __init__(self, rig: Rig, conventions: Conventions, lenient: bool = False, mask: np.ndarray | None = None):
        self.aligner = Aligner(rig)
        self.odometer = Odometer(rig, mask)
        self.time = 0.0
        self._conventions = conventions
        self._lenient = lenient
        self._margin_deg = float(np.clip(_MARGIN_DEG_PER_METRE * rig.baseline, *_MARGIN_LIMITS_DEG))
        self._aligns = not lenient or (conventions.align and rig.rotation_deg is None)
        self._rectifier = lru_cache(1)(partial(Rectifier, rig))

    def __call__(
        self, views: Views, resolution: float = 1.0, stamp: float | None = None, skew: float = 0.0
    ) -> Rectifier:
        """The rectifier for this pair: the same one while nothing changes."""
        try:
            if self._aligns:
                self.follow(views, stamp, skew)
        except RigError:
            if not self._lenient:
                raise
        return self.rectifier(views[1][0].shape[:2], resolution)

    @one_blas_thread()
    def follow(self, views: Views, stamp: float | None = None, skew: float = 0.0) -> None:
        """Finds this pair's pose and the motion since the last, from which the aligner learns what is fixed."""
        if not np.isfinite([stamp or 0, skew]).all():
            raise InputError(f"stamp and skew must be finite seconds, not {stamp} and {skew}")
        self.time = self.time + NOMINAL_PERIOD if stamp is None else stamp
        observation = self.aligner.observe(views)
        if self._lenient:
            self.aligner.update(observation.fit)
            return
        odometer = self.odometer
        odometer.locate(observation, self.time)
        velocity = odometer.velocity
        timing = None if velocity is None else Timing(velocity[:3], velocity[3:], odometer.interval, skew)
        try:
            odometer.remember(observation, self.aligner.update(observation.fit, timing, skew))
        except RigError:  # a pair that leans too far for depth still shows the motion, and so the delay
            if observation.fit:
                odometer.remember(observation, self.aligner.with_length(observation.fit.alignment))
            raise

    @property
    def odometry(self) -> Odometry:
        """In the bottom camera's own frame."""
        odometry = self.odometer.odometry
        return odometry.of_frame(np.diag([1.0, -1, -1, 1])) if self.aligner.rig.bottom.upside_down else odometry

    def rectifier(self, shape: tuple[int, int], resolution: float = 1.0) -> Rectifier:
        """For images of this height and width, under the last pair's pose."""
        conventions = self._conventions
        pose = self.aligner.pose or Alignment()
        if not conventions.align:
            yaw = pose.rotation_deg[2]
            pose = Alignment((0.0, 0.0, yaw if abs(yaw) > _LARGE_YAW_DEG else 0.0))
        margin = 0.0 if conventions.fixed_width else self._margin_deg  # such weights know one grid only
        width = conventions.working_width(shape[1], resolution)
        return self._rectifier(shape, width, conventions.band_deg, pose, margin, conventions.max_columns)
