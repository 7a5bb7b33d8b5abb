"""REP 103's two sets of axes. Most drivers name an optical frame in their images, and our geometry has body axes."""

import re

import numpy as np

# Takes x right, y down, z forward to x forward, y left, z up.
BODY_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_OPTICAL = re.compile("[_/]?optical(_frame|_link)?", re.IGNORECASE)


def is_optical(frame_id: str) -> bool:
    return bool(_OPTICAL.search(frame_id))


def body_frame(frame_id: str) -> str:
    """A frame with body axes at the same place. Ours has a name that no driver uses, as a frame has one parent."""
    return f"{_OPTICAL.sub('', frame_id)}_omnistereo".lstrip("_") if is_optical(frame_id) else frame_id


def in_optical_axes(points: np.ndarray) -> np.ndarray:
    """`POINT` records with body axes → with optical axes."""
    turned = points.copy()
    turned["x"] = -points["y"]
    turned["y"] = -points["z"]
    turned["z"] = points["x"]
    return turned
