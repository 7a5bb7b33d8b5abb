"""Aligning and then rectifying a rig's pairs, as one set of weights was trained to be fed."""

from functools import lru_cache, partial

from ..calibration.aligner import Aligner
from ..errors import RigError
from ..geometry.alignment import Alignment
from ..geometry.rectification import Rectifier, Views
from ..geometry.rig import Rig
from ..model.config import Conventions


class Feed:
    """A `lenient` feed is for data sets: it believes a calibrated rig, and refuses no pair."""

    def __init__(self, rig: Rig, conventions: Conventions, lenient: bool = False):
        self.aligner = Aligner(rig)
        self._rig = rig
        self._conventions = conventions
        self._lenient = lenient
        self._aligns = not lenient or (conventions.align and rig.rotation_deg is None)
        self._rectifier = lru_cache(1)(partial(Rectifier, rig))

    def __call__(self, views: Views, resolution: float = 1.0) -> Rectifier:
        """The rectifier for this pair: the same one while nothing changes."""
        try:
            if self._aligns:
                self.aligner.update(views)
        except RigError:
            if not self._lenient:
                raise
        return self.rectifier(views[1][0].shape[:2], resolution)

    def rectifier(self, shape: tuple[int, int], resolution: float = 1.0) -> Rectifier:
        """For images of this height and width, under the last pair's alignment."""
        conventions = self._conventions
        width = conventions.working_width(self._rig.grid(*shape).width, resolution)
        alignment = self.aligner.alignment if conventions.align else None
        return self._rectifier(shape, width, conventions.band_deg, alignment or Alignment())
