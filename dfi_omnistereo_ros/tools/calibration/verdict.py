"""What a calibration found, and what to do about it, in words."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...calibration.sectors import SECTORS
from ...geometry.alignment import Alignment
from ...geometry.rig import BASELINE_LIMITS, Camera, Rig
from .procedure import Findings

RANGES = (1, 3, 5)  # metres
_MATCHING_ERROR_PX = 0.25
_STD_PER_MEDIAN = 1.48
_MAX_CORRECTION = 1.25  # of the baseline. Past it, what was taken for the floor is likelier to be something else
_BRIGHTER_BELOW = 1.1
_LOW_COVERAGE = 0.5
_LARGE_LEAN_DEG = 2.0
_LARGE_DELAY = 0.1  # seconds


class Verdict(NamedTuple):
    rig: Rig  # with the corrected baseline
    facts: dict[str, str]
    advice: list[str]

    def text(self) -> str:
        facts = [f"{subject}: {fact}" for subject, fact in self.facts.items()]
        return "\n".join([*facts, *(f"To do: {line}" for line in self.advice)])


def verdict_on(findings: Findings, true_height: float | None) -> Verdict:
    verdict = Verdict(findings.rig, {}, [])
    _cameras(findings, verdict)
    _alignment(findings, verdict)
    _errors(findings, verdict)
    _robot(findings, verdict)
    _delay(findings, verdict)
    verdict = verdict._replace(rig=replace(findings.rig, baseline=_scale(findings, true_height, verdict)))
    _depth(findings, verdict)
    return verdict


def _describe(camera: Camera) -> str:
    form = "a stitched panorama"
    if camera.lenses:
        circles = (
            f"centre ({lens.centre[0]:.1f}, {lens.centre[1]:.1f}), radius {lens.radius:.1f} px at {lens.fov_deg:g}°"
            for lens in camera.lenses
        )
        form = f"dual fisheye; {'; '.join(circles)}"
    return f"{form}; upside down" if camera.upside_down else form


def _cameras(findings: Findings, verdict: Verdict) -> None:
    rig = findings.rig
    verdict.facts["Top camera"] = _describe(rig.top)
    verdict.facts["Bottom camera"] = _describe(rig.bottom)
    # Lenses have no up of their own, so swapped cameras give a flawless rig that stands on its head.
    upper, lower = np.array_split(findings.frames[-1].colour[:: rig.bottom.up], 2)
    was_guessed = rig.bottom.lenses or rig.top.upside_down or rig.bottom.upside_down
    if was_guessed and lower.mean() > _BRIGHTER_BELOW * upper.mean():
        verdict.advice.append(
            "Look at the picture on the page. If it is upside down, the cameras were given in the wrong order."
        )


def _alignment(findings: Findings, verdict: Verdict) -> None:
    alignment = Alignment.of(findings.rig)
    if alignment is None:
        verdict.facts["Alignment"] = "not stored, as the pairs disagree about it; it is found anew at each start"
        verdict.advice.append("A camera moved between the pairs, or the rig was turning. Tighten the mount.")
        return
    verdict.facts["Alignment"] = (
        f"tilt {alignment.tilt_deg:.2f}°, yaw {alignment.rotation_deg[2]:.2f}°,"
        f" baseline {alignment.lean_deg:.2f}° off the vertical"
    )
    was_at_rest = findings.drive.alignment is not None and findings.robot_share is None
    if alignment.lean_deg > _LARGE_LEAN_DEG and findings.drive.delay is None and not was_at_rest:
        verdict.advice.append(
            "If the rig was moving when these pairs were taken, that lean may be its motion between the two"
            " exposures. Calibrate from a recording that starts at rest."
        )


def _errors(findings: Findings, verdict: Verdict) -> None:
    verdict.facts["Median epipolar error"] = (
        f"{findings.error_before_deg:.3f}° before, {findings.error_deg:.3f}° after ({findings.matches} matches)"
    )
    rows, columns = np.nonzero(findings.sectors.faulty)
    verdict.facts["Directions with stitching or lens errors"] = (
        ", ".join(
            f"azimuth {np.degrees(SECTORS.azimuth(column)):+.0f}° elevation {np.degrees(SECTORS.elevation(row)):+.0f}°"
            for row, column in zip(rows[:8], columns[:8], strict=True)
        )
        + (f" and {len(rows) - 8} more" if len(rows) > 8 else "")
        or "none"
    )
    if len(rows):
        verdict.advice.append(
            f"The views disagree by over {findings.sectors.limit_deg:.2f}° in {len(rows)} sectors, which are now"
            " masked. Turn off dynamic stitching, or record dual fisheye, and clean the lenses."
        )


def _robot(findings: Findings, verdict: Verdict) -> None:
    share = findings.robot_share
    if share is None:
        verdict.facts["Robot"] = "not looked for, as the rig did not move"
        verdict.advice.append("If the robot is in view, calibrate from a drive with a turn in it, to have it masked.")
    elif share:
        verdict.facts["Robot"] = f"fills {share:.1%} of the view, and is now masked"
    else:
        verdict.facts["Robot"] = "none in view outside the mask" if findings.rig.mask else "not in view"


def _delay(findings: Findings, verdict: Verdict) -> None:
    delay = findings.drive.delay
    fact = "unknown; it shows in a recording in which the robot starts, stops or turns"
    if delay is not None:
        late, other = ("top", "bottom") if delay > 0 else ("bottom", "top")
        fact = f"the {late} camera's stamps lag by {abs(delay) * 1e3:.0f} ms more than the {other} one's"
    if findings.drive.clock_offset:
        fact += f"; the top camera's clock is {findings.drive.clock_offset:+.2f} s ahead"
    verdict.facts["Delay"] = fact
    if delay is not None and abs(delay) > _LARGE_DELAY:
        name = "top_delay" if delay > 0 else "bottom_delay"
        verdict.advice.append(f"Add {abs(delay):.3f} to {name}, so that the first frames of a drive pair up too.")


def _scale(findings: Findings, true_height: float | None, verdict: Verdict) -> float:
    """The baseline to keep."""
    baseline = findings.rig.baseline
    verdict.facts["Baseline"] = f"{baseline:.4g} m"
    if not findings.heights:
        verdict.facts["Height of the bottom camera"] = "unknown, as no floor was found"
        verdict.advice.append("The scale is unchecked. Record where some textured floor is in view.")
        return baseline
    height = float(np.median(findings.heights))
    verdict.facts["Height of the bottom camera"] = (
        f"{height:.3f} m above the floor ({min(findings.heights):.3f} to {max(findings.heights):.3f} m)"
    )
    if true_height is None:
        verdict.advice.append("Measure that height with a tape. If it differs, calibrate again with --camera-height.")
        return baseline
    factor = true_height / height
    corrected = round(baseline * factor, 4)
    if 1 / _MAX_CORRECTION < factor < _MAX_CORRECTION and BASELINE_LIMITS[0] <= corrected <= BASELINE_LIMITS[1]:
        verdict.facts["Baseline"] = f"{corrected:.4g} m, corrected from {baseline:.4g} m by the true height"
        return corrected
    verdict.advice.append(
        f"A height of {true_height:g} m would mean a baseline of {corrected:.3g} m, too far from {baseline:g} m"
        " to be applied. Measure both again, and see that the floor is in view and not a table or a deck."
    )
    return baseline


def _depth(findings: Findings, verdict: Verdict) -> None:
    pixel_deg = findings.frames[-1].grid.row_deg
    disparity_error = np.radians(max(_MATCHING_ERROR_PX * pixel_deg, _STD_PER_MEDIAN * findings.error_deg))
    errors = (f"{100 * r * r * disparity_error / verdict.rig.baseline:.1f} cm at {r} m" for r in RANGES)
    verdict.facts["Range error to expect on textured surfaces"] = ", ".join(errors)
    coverage = np.mean([np.isfinite(frame.depth).mean() for frame in findings.frames])
    verdict.facts["Pixels with depth"] = f"{coverage:.0%}"
    if coverage < _LOW_COVERAGE:
        verdict.advice.append("Under half of the view has depth. Add light, or try --resolution 0.5 if it is soft.")
