"""Reading messages, whether rclpy or rosbags made them."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from ..depth.cloud import positions_of
from ..errors import InputError
from ..geometry.rig import check_size
from ..images import decode_image, to_8_bits
from .streams import VideoImage, codec_of


class _Layout(NamedTuple):
    channels: int
    sample: str  # NumPy's name for one channel of one pixel
    to_rgb: int | None  # OpenCV's conversion
    chroma_rows: float = 0  # for planar YUV, the rows that follow the brightness, per row of it


_COLOURS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_ENCODINGS = {
    **{f"{name}8": _Layout(channels, "u1", code) for name, (channels, code) in _COLOURS.items()},
    **{f"{name}16": _Layout(channels, "u2", code) for name, (channels, code) in _COLOURS.items()},
    "uyvy": _Layout(2, "u1", cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": _Layout(2, "u1", cv2.COLOR_YUV2RGB_YUY2),
    "nv12": _Layout(1, "u1", cv2.COLOR_YUV2RGB_NV12, chroma_rows=0.5),
    "nv21": _Layout(1, "u1", cv2.COLOR_YUV2RGB_NV21, chroma_rows=0.5),
}
_SYNONYMS = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}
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


def _pixels(message: Any, height: int, channels: int, sample: str, name: str) -> np.ndarray:
    dtype = np.dtype(sample).newbyteorder(">" if message.is_bigendian else "<")
    rows = _rows(message.data, height, message.step, message.width * channels * dtype.itemsize, name)
    return rows.view(dtype).astype(sample, copy=False).reshape(height, message.width, channels)


def _stored_rows(message: Any, layout: _Layout) -> int:
    rows = round(message.height * (1 + layout.chroma_rows))
    counts_chroma = len(message.data) == message.height * message.step and message.height % 3 == 0
    return message.height if counts_chroma else rows  # some drivers give the height of both planes together


def _raw_rgb(message: Any, name: str) -> np.ndarray:
    encoding = message.encoding.lower()
    if (layout := _ENCODINGS.get(_SYNONYMS.get(encoding, encoding))) is None:
        raise InputError(f"{name} has the unsupported encoding {message.encoding[:40]!r}")
    check_size(message.height, message.width)
    rows = _stored_rows(message, layout)
    shares_chroma = layout.channels == 2 or layout.chroma_rows
    if (shares_chroma and message.width % 2) or (layout.chroma_rows and rows % 3):
        raise InputError(f"{name} is {message.encoding}, which needs an even width and height")
    image = to_8_bits(_pixels(message, rows, layout.channels, layout.sample, name))
    return image if layout.to_rgb is None else cv2.cvtColor(image, layout.to_rgb)


def rgb_of(message: Any, name: str = "the image", least_width: int | None = None) -> np.ndarray:
    """An Image, a CompressedImage or a `VideoImage` as H × W × 3 uint8 RGB.

    Where that is quicker, it is decoded at a smaller size that is at least `least_width` wide.
    """
    if isinstance(message, VideoImage):
        return message.rgb(least_width)
    if not hasattr(message, "format"):
        return _raw_rgb(message, name)
    if codec_of(message):
        raise InputError(f"{name} is one packet of H.264 or H.265 video, which only a StreamDecoder can read")
    return decode_image(np.frombuffer(message.data, np.uint8), name, least_width)


def depth_of(message: Any) -> np.ndarray:
    """A 32FC1 image in metres or a 16UC1 one in millimetres → metres, NaN where unknown."""
    if message.encoding not in ("32FC1", "16UC1", "mono16"):
        raise InputError(f"a depth image must be 32FC1 or 16UC1, not {message.encoding[:40]!r}")
    kind, unit = ("f4", 1.0) if message.encoding == "32FC1" else ("u2", 1e-3)
    depth = _pixels(message, message.height, 1, kind, "the depth image")[..., 0] * np.float32(unit)
    return np.where(np.isfinite(depth) & (depth > 0), depth, np.float32(np.nan))


def points_of(message: Any) -> np.ndarray:
    """The finite points of any PointCloud2, N × 3."""
    fields = {field.name: field for field in message.fields if field.datatype in _FIELD_TYPES}
    if not fields.keys() >= {"x", "y", "z"}:
        raise InputError("the cloud has no x, y and z fields")
    order = ">" if message.is_bigendian else "<"
    formats = [order + _FIELD_TYPES[fields[axis].datatype] for axis in "xyz"]
    offsets = [fields[axis].offset for axis in "xyz"]
    layout = np.dtype({"names": list("xyz"), "formats": formats, "offsets": offsets, "itemsize": message.point_step})
    records = _rows(message.data, message.height, message.row_step, message.width * message.point_step, "the cloud")
    points = positions_of(records.ravel().view(layout)).astype(np.float32)
    return points[np.isfinite(points).all(1)]
