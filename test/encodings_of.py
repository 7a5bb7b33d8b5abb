"""One RGB image in every form that a driver may send it."""

import cv2
import numpy as np

from dfi_omnistereo_ros.messages.conversion import COMPRESSED, IMAGE, Messages

RAW = ("rgb8", "bgr8", "rgba8", "bgra8", "rgb16", "bgr16", "mono8", "mono16", "yuv422", "yuv422_yuy2")
RAW += ("bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg16", "nv12", "nv21")


def _pixels(rgb, encoding):
    if encoding.startswith("nv"):
        brightness, chroma = np.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), [len(rgb)])
        pairs = chroma.reshape(2, -1)[:: 1 if encoding == "nv12" else -1].T
        return np.vstack([brightness, pairs.reshape(chroma.shape)])
    name = encoding.rstrip("816")
    if name.startswith("yuv"):
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2 if "yuy2" in name else cv2.COLOR_RGB2YUV_UYVY)
    if name.startswith("bayer"):
        channel = np.tile(np.reshape(["rgb".index(c) for c in name[6:]], (2, 2)), (len(rgb) // 2, rgb.shape[1] // 2))
        return np.take_along_axis(rgb, channel[..., None], 2)
    if name == "mono":
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return np.dstack([rgb, np.full_like(rgb[..., 0], 255)])[..., ["rgba".index(c) for c in name]]


def encoded(make, rgb, encoding, padding=0, big_endian=False):
    header = Messages(make, 0, "camera").header
    if encoding in ("jpeg", "png"):
        return make(
            COMPRESSED, header=header, format=encoding, data=cv2.imencode(f".{encoding}", rgb[..., ::-1])[1].ravel()
        )
    pixels = _pixels(rgb, encoding)
    if encoding.endswith("16"):
        pixels = (pixels.astype(int) * 256 + 128).astype(">u2" if big_endian else "<u2")
    rows = np.pad(
        np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=99
    )
    size = {"height": len(rgb), "width": rgb.shape[1], "step": rows.shape[1]}
    return make(IMAGE, header=header, encoding=encoding, is_bigendian=int(big_endian), data=rows.ravel(), **size)
