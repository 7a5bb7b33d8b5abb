"""What every network is configured by, and what its weights assume."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ..files import STRICT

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
    max_columns: int | None = None  # that are matched, while the rows keep the working width's spacing
    fixed_width: bool = False  # the weights know no other angular resolution
    band_deg: tuple[float, float] = (-60.0, 60.0)  # elevations that are matched; disparity vanishes towards the poles
    align: bool = True  # whether the pair is aligned before matching

    def working_width(self, image_width: int, resolution: float = 1.0) -> int:
        """Small images are not enlarged, unless the weights need it: that costs time and adds no detail."""
        width = self.width if self.fixed_width else min(self.width, image_width)
        return min(width, max(128, round(width * resolution)))


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """Each family adds its own fields in a subclass. A checkpoint stores them all."""

    __pydantic_config__ = STRICT

    family: ClassVar[str]  # its name in checkpoints
    always_wraps: ClassVar[bool] = False  # whether even an image whose sides do not meet is padded across the seam

    backbone: str | None = None  # hub name or folder of the foundation model
    zoom: int = 1  # above 1, inference matches again at this enlargement, and keeps that result for what is far enough
    wrap: int = 32  # columns borrowed across the ±180° seam, on each side
    limits_px: tuple[float, float] = (0.0, 127.0)  # disparities are clamped to this
