"""Metric depth and a spherical point cloud from two stacked 360° cameras."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from .errors import InputError, RigError

if TYPE_CHECKING:
    from .depth.estimator import DepthEstimator
    from .depth.frame import Frame
    from .geometry.lens import Lens
    from .geometry.rig import Camera, Rig
    from .settings import Filters

__all__ = ["Camera", "DepthEstimator", "Filters", "Frame", "InputError", "Lens", "Rig", "RigError"]

# Imported on first use, so that `--help` and the launch files do not wait for PyTorch.
_MODULES = {
    "Camera": "geometry.rig",
    "DepthEstimator": "depth.estimator",
    "Filters": "settings",
    "Frame": "depth.frame",
    "Lens": "geometry.lens",
    "Rig": "geometry.rig",
}


def _version() -> str:
    """package.xml states it. A checkout has that file beside the package, and an installed copy has its metadata."""
    manifest = Path(__file__).resolve().parents[1] / "package.xml"
    if manifest.exists():
        return ElementTree.parse(manifest).findtext("version", "")
    return import_module("importlib.metadata").version(__name__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return _version()
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
