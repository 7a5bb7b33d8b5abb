"""The sizes of a compact network."""

from dataclasses import dataclass

from ..config import NetworkConfig


@dataclass(frozen=True, kw_only=True)
class CompactConfig(NetworkConfig):
    family = "compact"

    hidden: int = 32  # GRU width
    gru_levels: int = 1
    features: int = 32  # encoder width
    aggregation: tuple[int, int, int] = (64, 96, 160)  # widths at 1/8, 1/16 and 1/32
    depth: int = 1  # residual blocks per stage
    taps: tuple[int, int, int, int] = (-10, -7, -4, -1)  # transformer blocks that the decoder reads, from the end
    patch: int = 16  # pixels per patch of the foundation model
    zoomed_patch: int | None = None  # the same in the enlarged pass, where attention is the largest cost; None: `patch`
    int8: bool = False  # whether a CPU may run these weights in 8 bits
