"""From settings to the rig and the estimator that they describe. Importing this does not import PyTorch."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING

from ..errors import InputError
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE
from ..settings import EstimatorSettings, Filters, ScanSettings

if TYPE_CHECKING:
    from .estimator import DepthEstimator


def make_rig(settings: EstimatorSettings) -> Rig:
    """The rig file if there is one; baseline, elevation_deg and mask override it."""
    if not settings.rig and not settings.baseline:
        raise InputError("the baseline is missing or zero: give it in metres, or give a rig file")
    rig = Rig.load(settings.rig) if settings.rig else Rig(settings.baseline)
    return replace(
        rig,
        baseline=settings.baseline or rig.baseline,
        elevation_deg=rig.elevation_deg if settings.elevation_deg == FULL_SPHERE else settings.elevation_deg,
        mask=settings.mask or rig.mask,
    )


def make_estimator(settings: EstimatorSettings, rig: Rig | None = None) -> "DepthEstimator":
    rig = rig or make_rig(settings)  # before the slow import, so that a bad rig is refused at once
    from .estimator import DepthEstimator

    estimator = DepthEstimator(
        rig,
        settings.model,
        device=settings.device,
        precision=settings.precision,
        compile=settings.compile,
        backend=settings.backend,
    )
    return apply_live_settings(settings, estimator)


def apply_live_settings(settings: EstimatorSettings, estimator: "DepthEstimator") -> "DepthEstimator":
    """Sets what may change between two frames."""
    estimator.iterations = settings.iterations or estimator.conventions.iterations
    estimator.resolution = settings.resolution
    estimator.filters = Filters(**{setting.name: getattr(settings, setting.name) for setting in fields(Filters)})
    if isinstance(settings, ScanSettings):
        estimator.scan_settings = settings
    return estimator
