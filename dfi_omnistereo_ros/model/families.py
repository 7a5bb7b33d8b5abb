"""The table of network families, and the named sizes."""

from typing import Any

from .column.config import ColumnConfig
from .column.network import ColumnNetwork
from .compact.config import CompactConfig
from .compact.network import CompactNetwork
from .config import Conventions, NetworkConfig
from .network import StereoNetwork
from .published.network import PublishedConfig, PublishedNetwork

FAMILIES: dict[type[NetworkConfig], type[StereoNetwork[Any]]] = {
    ColumnConfig: ColumnNetwork,
    CompactConfig: CompactNetwork,
    PublishedConfig: PublishedNetwork,
}

SIZES: dict[str, tuple[NetworkConfig, Conventions]] = {
    "lite": (CompactConfig(int8=True), Conventions(iterations=2, max_columns=1152)),
    "small": (
        CompactConfig(backbone="facebook/dinov2-small", patch=32, zoomed_patch=64, zoom=2),
        Conventions(iterations=2),
    ),
    "helvipad": (
        PublishedConfig(backbone="depth-anything/Depth-Anything-V2-Base-hf"),
        Conventions(iterations=22, fixed_width=True, band_deg=(-42.0, 54.0)),
    ),
}
# What a recipe may train. No weights of the column family ship.
TRAINING_SIZES = SIZES | {"column": (ColumnConfig(), Conventions(iterations=2))}


def new_network(config: NetworkConfig, conventions: Conventions) -> StereoNetwork:
    """With random weights, apart from those of its foundation model."""
    return FAMILIES[type(config)](config, conventions)
