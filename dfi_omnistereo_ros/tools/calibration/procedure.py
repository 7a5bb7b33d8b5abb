"""The steps of a calibration, in order."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...calibration.alignment import fit
from ...calibration.kalibr import Chain
from ...calibration.kalibr_lenses import with_kalibr_lenses
from ...calibration.lenses import calibrate_lenses
from ...calibration.matching import Images, fine_matches
from ...calibration.mounting import with_mounting
from ...calibration.recording import pooled_alignment
from ...calibration.sectors import SECTORS, SectorErrors, sector_errors
from ...depth.configuration import make_estimator
from ...depth.frame import Frame
from ...depth.robot import RobotFinder
from ...errors import RigError
from ...geometry.alignment import Alignment, Matches, pooled
from ...geometry.rectification import turned_upright
from ...geometry.rig import Camera, Rig
from ...settings import Settings
from .mask import GrowingMask
from .sources import Drive, Source, spread

_MOUNTING_PAIRS = 2
_CHECKED_PAIRS = 5
_MOST_FAULTY = 0.3  # share of the sectors
_MIN_MATCHES = 12
_APART_SECONDS = 60.0  # so that the estimator does not take the samples for a sequence
_POSE_OUTLIER = np.radians(0.3)


class Sample(NamedTuple):
    pair: Images
    pose: Alignment  # of the top camera in this pair, with any motion between the two exposures


class Findings(NamedTuple):
    rig: Rig  # without the new mask; without a rotation if the pairs disagree about it
    drive: Drive
    matches: int
    error_before_deg: float  # the median epipolar error without alignment
    error_deg: float
    sectors: SectorErrors
    robot_share: float | None  # of the picture; None if the robot did not move
    mask: np.ndarray  # True where depth is kept
    has_new_mask: bool
    frames: list[Frame]  # under the finished calibration
    sample: Sample  # of the last of those
    heights: list[float]  # of the bottom camera above the floor, where that showed


def calibrate(rig: Rig, source: Source, settings: Settings, chain: Chain | None, mask_path: Path) -> Findings:
    """Any new mask is written to `mask_path`."""
    rig = _with_cameras(replace(rig, rotation_deg=None), source.first_pairs(rig), chain)
    drive = source.follow(make_estimator(settings, rig))

    finder = RobotFinder()
    samples = []
    for frame, sample in _frames(rig, drive.samples, settings):
        finder.add(frame)
        samples.append(sample)
    robot = finder.robot()
    mask = GrowingMask(rig, mask_path)
    if robot is not None and robot.any() and finder.grid:
        mask.hide(robot, finder.grid)
        # The robot shows none of the motion between the two exposures, and so would hide the delay.
        drive = source.follow(make_estimator(settings, mask.applied_to(rig)))

    # Pairs of a robot at rest can be pooled, which is more exact. Those of a moving one each have a pose of their own.
    pairs = [sample.pair for sample in samples]
    moved = finder.views > 1 or drive.delay is not None
    alignment = drive.alignment if drive.alignment and moved else pooled_alignment(rig, pairs)
    if alignment:
        rig = alignment.applied_to(rig)
    elif not (rig.top.lenses or rig.bottom.lenses or mask.is_new):  # nothing would be left to write
        raise RigError(
            "the pairs disagree about the alignment: a camera moved, or the rig turned between the two exposures"
        )

    matches, errors = _epipolar_errors(rig, samples, mask)
    sectors = sector_errors(turned_upright(matches.bottom, rig.bottom), errors, frame.grid.width)
    if sectors.faulty.mean() > _MOST_FAULTY:
        raise RigError("the views disagree in too many directions: turn off stabilization and horizon levelling")
    if sectors.faulty.any():
        mask.hide(sectors.faulty, SECTORS)

    frames, checked = zip(*_frames(mask.applied_to(rig), spread(pairs, _CHECKED_PAIRS), settings), strict=True)
    return Findings(
        rig=rig,
        drive=drive,
        matches=len(errors),
        error_before_deg=Alignment().error_deg(matches),
        error_deg=float(np.degrees(np.median(np.abs(errors)))),
        sectors=sectors,
        robot_share=None if robot is None else float(robot.mean()),
        mask=mask.keep,
        has_new_mask=mask.is_new,
        frames=list(frames),
        sample=checked[-1],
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


def _frames(rig: Rig, pairs: list[Images], settings: Settings) -> Iterator[tuple[Frame, Sample]]:
    """Pairs that show a fault are passed over; if all do, the first one's is raised."""
    estimator = make_estimator(settings, rig)
    faults = []
    for index, pair in enumerate(pairs):
        try:
            frame = estimator(*pair, stamp=index * _APART_SECONDS)
        except RigError as error:
            faults.append(error)
            continue
        assert estimator.aligner.pose
        yield frame, Sample(pair, estimator.aligner.pose)
    if len(faults) == len(pairs):
        raise faults[0]


def _epipolar_errors(rig: Rig, samples: list[Sample], mask: GrowingMask) -> tuple[Matches, np.ndarray]:
    """Radians, each under its own pair's pose: what is left is no fault of the alignment or of the motion."""
    found = []
    errors = []
    for pair, pose in samples:
        matches = fine_matches(rig, pair, pose)
        kept = mask.keeps(turned_upright(matches.bottom, rig.bottom))
        matches = Matches(matches.top[kept], matches.bottom[kept])
        if len(matches.top) >= _MIN_MATCHES:
            found.append(matches)
            errors.append(fit(matches, pose, _POSE_OUTLIER).alignment.offsets(matches)[0])
    if not found:
        raise RigError("the views have too little texture in common to check the calibration")
    return pooled(found), np.concatenate(errors)
