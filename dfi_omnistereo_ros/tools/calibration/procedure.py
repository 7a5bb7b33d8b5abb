"""The steps of a calibration, in order."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...calibration.alignment import fit
from ...calibration.kalibr import Chain
from ...calibration.kalibr_lenses import with_kalibr_lenses
from ...calibration.lenses import calibrate_lenses
from ...calibration.matching import Images, fine_matches
from ...calibration.mounting import with_mounting
from ...calibration.recording import pooled_alignment
from ...calibration.sectors import SectorErrors, sector_errors
from ...depth.configuration import make_estimator
from ...depth.frame import Frame
from ...depth.mask import mask_on, read_mask
from ...depth.robot import RobotFinder
from ...errors import RigError
from ...geometry.alignment import Alignment, Matches, pooled
from ...geometry.rig import Camera, Rig, rows_of
from ...geometry.sphere import Grid
from ...settings import Settings
from .sources import Drive, Source, spread

_MOUNTING_PAIRS = 2
_CHECKED_PAIRS = 5
_MASK_WIDTH = 960
_LEAST_KEPT = 0.25
_MIN_MATCHES = 12
_APART_SECONDS = 60.0  # so that the estimator does not take the samples for a sequence
_POSE_OUTLIER = np.radians(0.3)


class Findings(NamedTuple):
    rig: Rig  # without the new mask
    drive: Drive
    matches: int
    error_before_deg: float  # the median epipolar error without alignment
    error_deg: float
    sectors: SectorErrors
    robot_share: float | None  # of the picture; None if the robot did not move
    mask: np.ndarray | None  # True where depth is kept; None if the rig's own mask, or none, is enough
    frames: list[Frame]  # under the finished calibration
    pair: Images  # the last of those
    heights: list[float]  # of the bottom camera above the floor, where that showed


def calibrate(rig: Rig, source: Source, settings: Settings, chain: Chain | None, mask_path: Path) -> Findings:
    """Any new mask is written to `mask_path`."""
    rig = _with_cameras(replace(rig, rotation_deg=None), source.first_pairs(rig), chain)
    drive = source.follow(make_estimator(settings, rig))
    finder = RobotFinder()
    sound = []
    for frame, pair in _frames(rig, drive.samples, settings):
        finder.add(frame)
        sound.append(pair)
    robot = finder.robot()
    # Pairs of a robot at rest can be pooled, which is more exact. Those of a moving one each have a pose of their own.
    moved = finder.views > 1 or drive.delay is not None
    alignment = drive.alignment if drive.alignment and moved else pooled_alignment(rig, sound)
    rig = alignment.applied_to(rig)
    checked = spread(sound, _CHECKED_PAIRS)
    matches, errors = _epipolar_errors(rig, alignment, sound)
    width = frame.grid.width
    sectors = sector_errors(matches.bottom * (1, rig.bottom.up, rig.bottom.up), errors, width)
    mask = _mask(rig, robot, finder.grid, sectors)
    if mask is not None:
        mask_path.write_bytes(cv2.imencode(".png", mask.astype(np.uint8) * 255)[1].tobytes())
    results = list(_frames(rig if mask is None else replace(rig, mask=str(mask_path)), checked, settings))
    frames = [frame for frame, _ in results]
    return Findings(
        rig=rig,
        drive=drive,
        matches=len(errors),
        error_before_deg=Alignment().error_deg(matches),
        error_deg=float(np.degrees(np.median(np.abs(errors)))),
        sectors=sectors,
        robot_share=None if robot is None else float(robot.mean()),
        mask=mask,
        frames=frames,
        pair=results[-1][1],
        heights=[frame.floor.height for frame in frames if frame.floor],
    )


def _with_cameras(rig: Rig, pairs: list[Images], chain: Chain | None) -> Rig:
    """The rig with each camera's mounting and, for dual fisheye, its lenses."""
    top, bottom = map(_sized, (rig.top, rig.bottom), pairs[0])
    rig = with_mounting(replace(rig, top=top, bottom=bottom), pairs[-_MOUNTING_PAIRS:])
    if chain:
        rig = with_kalibr_lenses(rig, chain, pairs[-_MOUNTING_PAIRS:])
    return calibrate_lenses(rig, pairs) if rig.top.lenses or rig.bottom.lenses else rig


def _sized(camera: Camera, image: np.ndarray) -> Camera:
    height, width = image.shape[:2]
    return replace(camera, size=(width, height)) if camera.lenses and not camera.size else camera


def _frames(rig: Rig, pairs: list[Images], settings: Settings) -> Iterator[tuple[Frame, Images]]:
    """Pairs that show a fault are passed over; if all do, the first one's is raised."""
    estimator = make_estimator(settings, rig)
    faults = []
    for index, pair in enumerate(pairs):
        try:
            yield estimator(*pair, stamp=index * _APART_SECONDS), pair
        except RigError as error:
            faults.append(error)
    if len(faults) == len(pairs):
        raise faults[0]


def _epipolar_errors(rig: Rig, alignment: Alignment, pairs: list[Images]) -> tuple[Matches, np.ndarray]:
    """Radians, each under its own pair's pose: what is left is no fault of the alignment or of the motion."""
    found = []
    errors = []
    for pair in pairs:
        matches = fine_matches(rig, pair, alignment)
        if len(matches.top) >= _MIN_MATCHES:
            found.append(matches)
            errors.append(fit(matches, alignment, _POSE_OUTLIER).alignment.offsets(matches)[0])
    if not found:
        raise RigError("the views have too little texture in common to check the calibration")
    return pooled(found), np.concatenate(errors)


def _mask(rig: Rig, robot: np.ndarray | None, robot_grid: Grid | None, sectors: SectorErrors) -> np.ndarray | None:
    """The rig's own mask, less the robot and the faulty sectors."""
    grid = Grid(rows_of(rig.band_deg, _MASK_WIDTH), _MASK_WIDTH, rig.band_deg)
    keep = sectors.keep_on(grid)
    if robot is not None and robot_grid:
        # The rows nearest the poles are not looked at, and are taken to be like the last that is.
        rows, columns = (np.round(position).astype(int) for position in robot_grid.pixel(grid.rays()))
        keep &= ~robot[rows.clip(0, robot_grid.height - 1), columns % robot_grid.width]
    if keep.all():
        return None
    keep &= mask_on(read_mask(rig), rig, grid)
    if keep.mean() < _LEAST_KEPT:
        raise RigError(
            "the two views disagree in most directions: turn off the cameras' stabilization and horizon levelling"
        )
    return keep
