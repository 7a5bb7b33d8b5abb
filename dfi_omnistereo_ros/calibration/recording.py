"""One alignment from many pairs of a rig at rest."""

from collections.abc import Iterable

from ..errors import InputError, RigError
from ..geometry.alignment import Alignment, pooled
from ..geometry.rectification import views_of
from ..geometry.rig import Rig
from .alignment import Fit, simplest_fit
from .matching import Images
from .pair_pose import PairPoseFinder

_MAX_DISAGREEMENT_DEG = 0.5


def pooled_alignment(rig: Rig, pairs: Iterable[Images]) -> Alignment | None:
    """None unless most pairs agree. Those that show a fault are passed over; if all do, the last one's is raised."""
    finder = PairPoseFinder(rig)
    fits: list[Fit] = []
    fault: InputError = InputError("there is no readable pair to calibrate from")
    for pair in pairs:
        try:
            fits.append(finder.measure(views_of(rig, *pair), fits[-1].alignment if fits else None))
        except RigError as error:
            fault = error
    if not fits:
        raise fault
    groups = ([b for b in fits if a.alignment.degrees_from(b.alignment) < _MAX_DISAGREEMENT_DEG] for a in fits)
    agreeing = max(groups, key=len)
    if 2 * len(agreeing) <= len(fits):
        return None
    matches = pooled(fit.inliers for fit in agreeing)
    return simplest_fit(matches, agreeing[0].alignment, agreeing[0].scale, len(agreeing)).alignment
