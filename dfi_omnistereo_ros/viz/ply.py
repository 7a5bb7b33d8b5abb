"""Clouds as PLY files."""

from pathlib import Path

import numpy as np

from ..depth.cloud import known_points

_FIELDS = ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue")


def write_ply(path: Path, cloud: np.ndarray) -> None:
    points = known_points(cloud)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [*(f"property {field}" for field in _FIELDS), "end_header\n"]
    records = points.view(np.uint8).reshape(-1, 16)[:, [*range(12), 14, 13, 12]]
    path.write_bytes("\n".join(header).encode() + records.tobytes())
