"""Calibrating dual fisheye cameras from ordinary pairs, with no target."""

from dataclasses import replace

import numpy as np

from ..errors import RigError
from ..geometry.alignment import Alignment, Matches
from ..geometry.rig import Rig
from .alignment import rough_rotation
from .lens_fit import averaged, fit_lenses
from .matching import Images, coarse_matches, fine_matches
from .seams import seam_matches

_MIN_MATCHES = 30
_MAX_MATCHES = 5000
_COARSE_SCALES_DEG = (2.0, 0.7)
_FINE_ROUNDS = 5
_LEAST_SCALE_DEG = 0.015
_NO_TEXTURE = "the views have too little texture in common to calibrate the lenses"


def _thinned(pairs: list[Matches]) -> list[Matches]:
    stride = 1 + sum(len(pair.top) for pair in pairs) // _MAX_MATCHES
    return [Matches(pair.top[::stride], pair.bottom[::stride]) for pair in pairs]


def calibrate_lenses(guess: Rig, pairs: list[Images]) -> Rig:
    """`guess` with better lenses. Each round stitches with those so far, and so finds more matches and better ones."""
    found = [(pair, coarse_matches(guess, pair)) for pair in pairs]
    usable = [(pair, matches) for pair, matches in found if len(matches.top) >= _MIN_MATCHES]
    if not usable:
        raise RigError(_NO_TEXTURE)
    pairs = [pair for pair, _ in usable]
    matches = _thinned([matches for _, matches in usable])
    poses = list(map(rough_rotation, matches))
    rig = guess
    fits = []
    tops, bottoms = map(list, zip(*pairs, strict=True))
    for round_ in range(len(_COARSE_SCALES_DEG) + _FINE_ROUNDS):
        if round_ < len(_COARSE_SCALES_DEG):
            scale = _COARSE_SCALES_DEG[round_]
            matches = _thinned([coarse_matches(rig, pair) for pair in pairs]) if round_ else matches
        else:
            matches = _thinned([fine_matches(rig, pair, pose) for pair, pose in zip(pairs, poses, strict=True)])
            scale = _outlier_deg(matches, poses)
        seams = [seam_matches(rig.top, tops), seam_matches(rig.bottom, bottoms)]
        rig, poses = fit_lenses(guess, rig, matches, poses, seams, np.radians(scale))
        fits.append(rig)
    # Each round finds its matches anew, so once settled the fits only scatter about the truth.
    settled = fits[len(_COARSE_SCALES_DEG) + 1 :]
    return replace(rig, top=averaged([fit.top for fit in settled]), bottom=averaged([fit.bottom for fit in settled]))


def _outlier_deg(matches: list[Matches], poses: list[Alignment]) -> float:
    """It shrinks with the errors, so that sharp images weigh more against the first guess than soft ones."""
    errors = np.concatenate([pose.offsets(pair)[0] for pair, pose in zip(matches, poses, strict=True)])
    if len(errors) < _MIN_MATCHES:
        raise RigError(_NO_TEXTURE)
    return max(2 * float(np.degrees(np.median(np.abs(errors)))), _LEAST_SCALE_DEG)
