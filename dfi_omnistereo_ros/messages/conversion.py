"""Building messages. `make(type, **fields)` comes from rclpy or from rosbags, so node and bags give the same bytes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..depth.cloud import POINT, one_per_voxel, shuffled
from ..mapping.level import ANGLE_INCREMENT, ANGLE_MIN, RANGE_MIN
from ..settings import OUTPUT_NAMES, Settings
from ..viz.pictures import depth_picture
from .frames import body_frame, in_optical_axes, is_optical

if TYPE_CHECKING:
    from ..depth.frame import Frame  # which imports PyTorch

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
CLOUD = "sensor_msgs/msg/PointCloud2"
SCAN = "sensor_msgs/msg/LaserScan"
ODOMETRY = "nav_msgs/msg/Odometry"
OUTPUTS = dict.fromkeys(OUTPUT_NAMES, IMAGE) | {"points": CLOUD, "scan": SCAN, "odom": ODOMETRY}
DEFAULT_FRAME = "omnistereo"  # where the driver leaves its frame empty
_FLOAT32 = 7  # PointField.FLOAT32; by custom `rgb` is declared as one too
_PREVIEW_WIDTH = 960


def _bytes(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class Messages:
    """Messages with one stamp and frame."""

    def __init__(self, make: Callable[..., Any], stamp: int, frame_id: str):
        self.make = make
        self._stamp = stamp
        self._frame_id = frame_id
        time = make("builtin_interfaces/msg/Time", sec=stamp // 10**9, nanosec=stamp % 10**9)
        self.header = make("std_msgs/msg/Header", stamp=time, frame_id=frame_id)

    def image(self, pixels: np.ndarray) -> Any:
        """H × W float32, or H × W × 3 uint8 RGB."""
        height, width = pixels.shape[:2]
        layout = {
            "encoding": "32FC1" if pixels.ndim == 2 else "rgb8",
            "is_bigendian": 0,
            "step": pixels.nbytes // height,
        }
        return self.make(IMAGE, header=self.header, height=height, width=width, data=_bytes(pixels), **layout)

    def cloud(self, points: np.ndarray) -> Any:
        """rows × columns `POINT` records."""
        height, width = points.shape
        fields = [
            self.make("sensor_msgs/msg/PointField", name=name, offset=4 * index, datatype=_FLOAT32, count=1)
            for index, name in enumerate(POINT.names or ())
        ]
        layout = {
            "point_step": POINT.itemsize,
            "row_step": POINT.itemsize * width,
            "is_bigendian": False,
            "is_dense": height == 1,
        }
        return self.make(
            CLOUD, header=self.header, height=height, width=width, fields=fields, data=_bytes(points), **layout
        )

    def scan(self, ranges: np.ndarray, range_max: float) -> Any:
        return self.make(
            SCAN,
            header=self.header,
            angle_min=ANGLE_MIN,
            angle_max=ANGLE_MIN + (len(ranges) - 1) * ANGLE_INCREMENT,
            angle_increment=ANGLE_INCREMENT,
            time_increment=0.0,
            scan_time=0.0,
            range_min=RANGE_MIN,
            range_max=float(range_max),
            ranges=ranges,
            intensities=np.zeros(0, np.float32),
        )

    def output(self, name: str, frame: "Frame", settings: Settings) -> Any:
        """One of OUTPUTS, other than the odometry."""
        if name == "points":
            points = self._points(frame, settings)
            return self.cloud(in_optical_axes(points) if is_optical(self._frame_id) else points)
        if name == "scan":  # a scan lies in its frame's x-y plane, which in an optical frame stands on end
            level = Messages(self.make, self._stamp, body_frame(self._frame_id))
            return level.scan(frame.scan, min(settings.scan_max_range, settings.max_range))
        if name == "preview":
            stride = max(1, frame.grid.width // _PREVIEW_WIDTH)
            return self.image(depth_picture(frame.depth[::stride, ::stride]))
        return self.image(getattr(frame, name))

    def _points(self, frame: "Frame", settings: Settings) -> np.ndarray:
        points = frame.cloud(settings.cloud_stride, settings.cloud_max_range)
        if settings.cloud_organized:
            return points
        points = shuffled(points, self._stamp)
        return (one_per_voxel(points, settings.cloud_voxel) if settings.cloud_voxel else points)[None]
