"""Every setting, described once. Node parameters, launch arguments and command-line options are made from these."""

from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError

OUTPUT_NAMES = ("points", "scan", "odom", "depth", "disparity", "confidence", "preview")


def _setting(default: Any, about: str, limits: tuple[float, float] | None = None, live: bool = True) -> Any:
    """`live` settings can be changed while the node runs."""
    return field(default=default, metadata={"about": about, "limits": limits, "live": live})


def check_limits(name: str, value: Any) -> None:
    limits = Settings.__dataclass_fields__[name].metadata["limits"]
    if limits and not limits[0] <= value <= limits[1]:
        raise InputError(f"{name} must be from {limits[0]:g} to {limits[1]:g}, not {value}")


@dataclass(frozen=True)
class Filters:
    """Which pixels become NaN."""

    min_confidence: float = _setting(0.5, "Least confidence of a pixel that is kept.", (0, 1))
    min_range: float = _setting(0.3, "Nearest range that is kept, metres.", (0, 1000))
    max_range: float = _setting(20.0, "Farthest range that is kept, metres.", (0.1, 1000))
    max_step_px: float = _setting(2.5, "Largest disparity step within 3 x 3 pixels; more is a depth edge.", (0.1, 128))

    def __post_init__(self) -> None:
        for setting in fields(self):
            check_limits(setting.name, getattr(self, setting.name))
        if self.min_range >= self.max_range:
            raise InputError(f"min_range ({self.min_range}) must be below max_range ({self.max_range})")


@dataclass(frozen=True)
class EstimatorSettings(Filters):
    baseline: float = _setting(0.0, "Metres between the cameras' centres. Give this or rig.", live=False)
    rig: str = _setting("", "A rig file, as calibrate writes.", live=False)
    elevation_deg: tuple[float, float] = _setting(
        (-90.0, 90.0), "Lowest and highest elevation in the images.", live=False
    )
    mask: str = _setting("", "An image, black where the bottom camera sees the robot.", live=False)
    model: str = _setting("auto", "auto, lite, small, helvipad or a checkpoint's path.", live=False)
    device: str = _setting("auto", "auto, cpu, cuda or cuda:N.", live=False)
    precision: str = _setting("auto", "auto, fp32, bf16 or fp16.", live=False)
    backend: str = _setting(
        "auto", "auto, torch, onnx or tensorrt; auto takes the fastest that works here.", live=False
    )
    compile: bool = _setting(False, "Compile the network on CUDA: a minute at start-up, for faster frames.", live=False)
    iterations: int = _setting(0, "Refinement steps; 0 is the model's own count.", (0, 64))
    resolution: float = _setting(1.0, "Share of the full working width; 0.5 is faster, and half as precise.", (0.1, 1))


@dataclass(frozen=True)
class ScanSettings:
    """What counts as an obstacle for this robot."""

    camera_height: float = _setting(
        0.0, "Bottom camera above the floor, metres; 0 finds the floor in each frame.", (0, 20)
    )
    scan_min_height: float = _setting(0.12, "Lowest obstacle in the scan, metres above the floor.", (0, 20))
    scan_max_height: float = _setting(1.8, "Highest obstacle in the scan, metres above the floor.", (0, 20))
    scan_max_range: float = _setting(8.0, "Farthest obstacle in the scan, metres.", (0.5, 100))
    scan_max_drop: float = _setting(0.1, "Deepest step down that the robot can take, metres.", (0.02, 100))
    scan_max_slope_deg: float = _setting(6.0, "Steepest slope that the robot can take, degrees.", (0, 30))

    def __post_init__(self) -> None:
        for setting in fields(ScanSettings):
            check_limits(setting.name, getattr(self, setting.name))
        if self.scan_min_height >= self.scan_max_height:
            raise InputError(
                f"scan_min_height ({self.scan_min_height}) must be below scan_max_height ({self.scan_max_height})"
            )


@dataclass(frozen=True)
class Settings(ScanSettings, EstimatorSettings):
    """With pairing and messages: what the node and `bag` take."""

    max_skew: float = _setting(
        0.1, "Largest gap between the stamps of a pair, seconds. The nearest frames pair.", (0, 10)
    )
    top_delay: float = _setting(0.0, "Seconds by which the top camera's stamps lag its exposure.", (-10, 10))
    bottom_delay: float = _setting(0.0, "The same for the bottom camera; it shifts the outputs' stamps too.", (-10, 10))
    frame_id: str = _setting("", "Frame of the outputs; the bottom image's if empty.")
    odom_frame: str = _setting("odom", "Fixed frame of the odometry.")
    base_frame: str = _setting("", "Frame whose odometry is given, found in /tf_static; the camera's if empty.")
    publish_tf: bool = _setting(False, "Send the odometry on /tf too. Leave it off if wheel odometry does that.")
    cloud_stride: int = _setting(2, "Take every Nth row and column for the cloud.", (1, 64))
    cloud_organized: bool = _setting(
        False, "Keep the image's rows and columns, with NaN; otherwise known points, shuffled."
    )
    cloud_voxel: float = _setting(0.0, "Keep one point per cube of this size, metres; 0 keeps all.", (0, 10))
    cloud_max_range: float = _setting(20.0, "Farthest point of the cloud, metres.", (0.1, 1000))

    def __post_init__(self) -> None:
        EstimatorSettings.__post_init__(self)
        if self.cloud_organized and self.cloud_voxel:
            raise InputError("cloud_organized and cloud_voxel exclude each other")
        ScanSettings.__post_init__(self)
        if self.odom_frame in ("", self.base_frame or self.frame_id):
            raise InputError("odom_frame needs a name, and another than base_frame and frame_id")
