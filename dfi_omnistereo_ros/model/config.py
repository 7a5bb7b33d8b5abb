"""What a network is made of, and what its weights assume."""

from dataclasses import dataclass, replace
from typing import Any, Literal

CELL = 4  # volume and updates work on cells of 4 × 4 pixels
LEVELS = 32  # disparities searched, in cells
SIZE_MULTIPLE = 32


@dataclass(frozen=True)
class Conventions:
    """Facts about a set of weights that decide how they are fed and how their output is read."""

    iterations: int
    search_direction: Literal[-1, 1] = 1  # +1: the match lies lower in the top image, as it physically does
    labels: Literal["corrected", "legacy"] = "corrected"  # which range formula the training labels obeyed
    width: int = 1920  # columns per 360°: the most that is used
    fixed_width: bool = False  # the weights know no other angular resolution
    band_deg: tuple[float, float] = (-60.0, 60.0)  # elevations that are matched; disparity vanishes towards the poles
    align: bool = True  # whether the pair is aligned before matching

    def working_width(self, image_width: int, resolution: float = 1.0) -> int:
        """Small images are not enlarged, unless the weights need it: that costs time and adds no detail."""
        width = self.width if self.fixed_width else min(self.width, image_width)
        return min(width, max(128, round(width * resolution)))


@dataclass(frozen=True)
class NetworkConfig:
    """`compact` aggregates in 2D, with disparities as channels; `published` is the paper's 3D design."""

    family: Literal["compact", "published"]
    hidden: int  # GRU width
    gru_levels: int
    features: int = 32  # compact: encoder width
    aggregation: tuple[int, int, int] = (64, 96, 160)  # compact: widths at 1/8, 1/16 and 1/32
    depth: int = 1  # compact: residual blocks per stage
    backbone: str | None = None  # hub name or folder of the foundation model
    backbone_config: dict[str, Any] | None = None  # set where the foundation encoder travels inside the checkpoint
    taps: tuple[int, int, int, int] = (-10, -7, -4, -1)  # transformer blocks that the decoder reads, from the end
    patch: int = 16  # compact: pixels per patch of the foundation model
    zoom: int = 1  # above 1, inference matches again at this enlargement, and keeps that result for what is far enough
    wrap: int = 32  # columns borrowed across the ±180° seam, on each side
    limits_px: tuple[float, float] = (0.0, 127.0)


_PUBLISHED = NetworkConfig(
    "published", hidden=128, gru_levels=3, taps=(-4, -3, -2, -1), wrap=64, limits_px=(0.048 / 0.1875, 23 / 0.1875)
)
_COMPACT = NetworkConfig("compact", hidden=32, gru_levels=1)
_HELVIPAD = Conventions(iterations=22, fixed_width=True, band_deg=(-42.0, 54.0))

SIZES: dict[str, tuple[NetworkConfig, Conventions]] = {
    "lite": (_COMPACT, Conventions(iterations=2)),
    "small": (replace(_COMPACT, backbone="facebook/dinov2-small", patch=32, zoom=2), Conventions(iterations=3)),
    "helvipad": (replace(_PUBLISHED, backbone="depth-anything/Depth-Anything-V2-Base-hf"), _HELVIPAD),
}
