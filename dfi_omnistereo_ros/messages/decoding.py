"""Reading messages, whether rclpy or rosbags made them."""

from typing import Any

import cv2
import numpy as np

from ..depth.cloud import positions_of
from ..errors import InputError
from ..geometry.rig import check_size
from ..images import decode_image, to_8_bits

# Encoding → channels, bytes per channel, conversion to RGB. OpenCV names a Bayer pattern from its second row.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_PLAIN = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
_ENCODINGS = {
    f"{name}{8 * size}": (channels, size, code) for name, (channels, code) in _PLAIN.items() for size in (1, 2)
}
_ENCODINGS |= {
    f"{8 * size}uc{n}": _ENCODINGS[f"{name}{8 * size}"]
    for n, name in ((1, "mono"), (3, "bgr"), (4, "bgra"))
    for size in (1, 2)
}
_ENCODINGS |= dict.fromkeys(("yuv422", "uyvy"), (2, 1, cv2.COLOR_YUV2RGB_UYVY))
_ENCODINGS |= dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 1, cv2.COLOR_YUV2RGB_YUY2))
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def _rows(data: Any, height: int, step: int, used: int, name: str) -> np.ndarray:
    """height × used bytes, without the padding."""
    buffer = np.frombuffer(data, np.uint8)
    if step < used:
        raise InputError(f"{name} has a step of {step} bytes, and a row needs {used}")
    if len(buffer) < height * step:
        raise InputError(f"{name} has a short buffer: {len(buffer)} bytes of {height * step}")
    return np.ascontiguousarray(buffer[: height * step].reshape(height, step)[:, :used])


def _pixels(message: Any, channels: int, kind: str, name: str) -> np.ndarray:
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    rows = _rows(message.data, message.height, message.step, message.width * channels * dtype.itemsize, name)
    return rows.view(dtype).astype(kind, copy=False).reshape(message.height, message.width, channels)


def rgb_of(message: Any, name: str = "the image") -> np.ndarray:
    """An Image or CompressedImage as H × W × 3 uint8 RGB."""
    if hasattr(message, "format"):
        data = np.frombuffer(message.data, np.uint8)
        if "26" in message.format or "hevc" in message.format.lower() or data[:4].tobytes() == b"\0\0\0\1":
            raise InputError(
                f"{name} is H.264 or H.265 video ({message.format[:20]!r}): use the driver's decoded topic"
            )
        return decode_image(data, name)
    if (layout := _ENCODINGS.get(message.encoding.lower())) is None:
        raise InputError(f"{name} has the unsupported encoding {message.encoding[:40]!r}")
    channels, size, code = layout
    check_size(message.height, message.width)
    if channels == 2 and message.width % 2:
        raise InputError(f"{name} is {message.encoding}, which needs an even width, not {message.width}")
    image = to_8_bits(_pixels(message, channels, f"u{size}", name))
    return image if code is None else cv2.cvtColor(image, code)


def depth_of(message: Any) -> np.ndarray:
    """A 32FC1 image in metres or a 16UC1 one in millimetres → metres, NaN where unknown."""
    if message.encoding not in ("32FC1", "16UC1", "mono16"):
        raise InputError(f"a depth image must be 32FC1 or 16UC1, not {message.encoding[:40]!r}")
    kind, unit = ("f4", 1.0) if message.encoding == "32FC1" else ("u2", 1e-3)
    depth = _pixels(message, 1, kind, "the depth image")[..., 0] * np.float32(unit)
    return np.where(np.isfinite(depth) & (depth > 0), depth, np.float32(np.nan))


def points_of(message: Any) -> np.ndarray:
    """The finite points of any PointCloud2, N × 3."""
    fields = {field.name: field for field in message.fields if field.datatype in _FIELD_TYPES}
    if not fields.keys() >= {"x", "y", "z"}:
        raise InputError("the cloud has no x, y and z fields")
    order = ">" if message.is_bigendian else "<"
    formats, offsets = zip(
        *((order + _FIELD_TYPES[fields[axis].datatype], fields[axis].offset) for axis in "xyz"), strict=True
    )
    layout = np.dtype({"names": list("xyz"), "formats": formats, "offsets": offsets, "itemsize": message.point_step})
    records = _rows(message.data, message.height, message.row_step, message.width * message.point_step, "the cloud")
    points = positions_of(records.ravel().view(layout)).astype(np.float32)
    return points[np.isfinite(points).all(1)]
