"""Metric depth and a spherical point cloud from two stacked 360° cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, RigError

if TYPE_CHECKING:
    from .depth.estimator import DepthEstimator
    from .depth.frame import Frame
    from .geometry.rig import Camera, Lens, Rig
    from .settings import Filters

__version__ = "0.2.1"
__all__ = ["Camera", "DepthEstimator", "Filters", "Frame", "InputError", "Lens", "Rig", "RigError"]

# Imported on first use, so that `--help` and the launch files do not wait for PyTorch.
_HOMES = {"DepthEstimator": "depth.estimator", "Frame": "depth.frame", "Filters": "settings"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES.get(name, 'geometry.rig')}", __name__), name)
