"""Scoring the scan against true depth or a LiDAR's points."""

from collections import Counter

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..depth.frame import Frame
from ..mapping.floor import Floor, find_floor
from ..mapping.level import ANGLE_INCREMENT, BEAMS
from ..settings import ScanSettings

REACH = 4.0  # metres within which beams are judged
RANGE_TOLERANCE = 0.15  # of the range
RANGE_MARGIN = 0.1  # metres, on top of that
_HEIGHT_MARGIN = 0.04  # what is this near to a limit of the settings may count either way
_CELL = 0.1  # metres along a beam


def _beyond(ranges: np.ndarray) -> np.ndarray:
    return ranges * (1 + RANGE_TOLERANCE) + RANGE_MARGIN


def _per_beam(beams: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    nearest = np.full(BEAMS, np.inf)
    np.minimum.at(nearest, beams, ranges)
    return nearest


def _true_ranges(points: np.ndarray, floor: Floor, settings: ScanSettings) -> tuple[np.ndarray, np.ndarray]:
    """Per beam: where it must have ended, and where it may end at the earliest (NaN if no point lies on it)."""
    height = points @ floor.normal + floor.height
    x, y, _ = (points - np.outer(points[:, 2], floor.normal / floor.normal[2])).T  # moved upright into the scan's plane
    reach = np.hypot(x, y)
    beams = ((np.arctan2(y, x) + np.pi) / ANGLE_INCREMENT).astype(int) % BEAMS
    cells = (np.minimum(reach, 2 * REACH) / _CELL).astype(int) + 1

    # The ground starts under the robot, and may rise and fall by the robot's slope from there.
    lowest = np.full((cells.max() + 1, BEAMS), np.nan)
    lowest[0] = 0
    np.fmin.at(lowest, (cells, beams), height)
    climb = np.tan(np.radians(settings.scan_max_slope_deg)) * _CELL * np.arange(len(lowest))[:, None]
    highest_ground = (np.fmin.accumulate(lowest - climb) + climb)[cells, beams]
    lowest_ground = (np.fmax.accumulate(np.minimum(lowest, 0) + climb) - climb)[cells, beams]
    overhead = height - settings.scan_max_height
    obstacle = (height > highest_ground + settings.scan_min_height + _HEIGHT_MARGIN) & (overhead < -_HEIGHT_MARGIN)
    blocks = obstacle | (height < lowest_ground - settings.scan_max_drop - _HEIGHT_MARGIN)

    off_floor = (np.abs(height) > _HEIGHT_MARGIN) & (overhead < _HEIGHT_MARGIN)
    edge = reach * floor.height / (floor.height - np.minimum(height, 0))  # where the ray leaves the floor's plane
    earliest = _per_beam(beams[off_floor], edge[off_floor])
    earliest[np.bincount(beams, minlength=BEAMS) == 0] = np.nan
    return _per_beam(beams[blocks], reach[blocks]), earliest


class ScanScores:
    """Counts of beams over all frames."""

    def __init__(self) -> None:
        self._counts = Counter[str]()

    def add(self, frame: Frame, truth: np.ndarray) -> None:
        """`truth` is the true range on the frame's pixels, NaN where there is none."""
        settings = frame.scan_settings
        labelled = np.isfinite(truth)
        # A LiDAR's points are too sparse to give the floor.
        floor = find_floor(truth, labelled, frame.grid, frame.rig.bottom.up, settings.camera_height) or frame.floor
        scan = frame.scan
        self._counts.update(beams=BEAMS, unknown=int(np.isnan(scan).sum()))
        if floor is None or not labelled.any():
            return
        latest, earliest = _true_ranges(frame.grid.rays()[labelled] * truth[labelled, None], floor, settings)
        # A beam that grazes an outline may take either side of it.
        latest = maximum_filter1d(latest, 3, mode="wrap")
        judged = ~np.isnan(earliest)
        earliest = minimum_filter1d(np.where(judged, earliest, np.inf), 5, mode="wrap")
        blocked = latest < min(REACH, settings.scan_max_range)
        outcomes = {
            "blocked": blocked,
            "seen": blocked & (scan <= _beyond(latest)),
            "cleared": blocked & (scan > _beyond(latest)),
            "judged": judged,
            "phantom": judged & (scan < REACH) & (_beyond(scan) < earliest),
        }
        self._counts.update({name: int(beams.sum()) for name, beams in outcomes.items()})

    def shares(self) -> dict[str, float | None]:
        counts = self._counts
        wholes = {"seen": "blocked", "cleared": "blocked", "phantom": "judged", "unknown": "beams"}
        return {name: counts[name] / counts[whole] if counts[whole] else None for name, whole in wholes.items()}
