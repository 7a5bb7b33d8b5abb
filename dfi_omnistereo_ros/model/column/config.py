"""The sizes of a column network."""

from dataclasses import dataclass

from ..config import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class ColumnConfig(NetworkConfig):
    family = "column"

    features: int = 32  # encoder width
    widths: tuple[int, int, int, int] = (48, 64, 96, 128)  # of the aggregation at 1/4, 1/8, 1/16 and 1/32
    updates: int = 2  # update blocks, each with its own weights; further iterations repeat the last
    taps: tuple[int, ...] = (-7, -4, -1)  # transformer blocks that the context encoder reads, from the end
    patch: int = 24  # pixels per patch of the foundation model
