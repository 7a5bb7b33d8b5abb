"""Looking at a run without ROS: a video, and a 3D recording for Rerun."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from ..depth.cloud import colours_of, known_points, positions_of
from ..depth.frame import Frame
from ..errors import InputError, missing_extra
from ..files import atomic
from .pictures import depth_picture, overview

Viewer = Callable[[Frame, int], None]  # takes a frame and its stamp


@contextmanager
def video(path: Path) -> Iterator[Viewer]:
    """An MP4 at 15 frames a second that keeps the recording's pace."""
    rate, writer = 15, cv2.VideoWriter()
    size, shown_until = (0, 0), 0.0

    def add(frame: Frame, stamp: int) -> None:
        nonlocal size, shown_until
        picture = cv2.cvtColor(overview(frame.colour, frame.depth), cv2.COLOR_RGB2BGR)
        if not writer.isOpened():
            size = (picture.shape[1] // 2 * 2, picture.shape[0] // 2 * 2)
            if not writer.open(str(scratch), cv2.VideoWriter.fourcc(*"mp4v"), rate, size):
                raise InputError(f"cannot write the video {path}: its name must end in .mp4")
        if abs(stamp / 1e9 - shown_until) > 1:  # the first frame, a gap or a jump of the clock
            shown_until = stamp / 1e9
        while shown_until <= stamp / 1e9:
            writer.write(cv2.resize(picture, size))
            shown_until += 1 / rate

    with atomic(path) as scratch:
        try:
            yield add
        finally:
            writer.release()


@contextmanager
def rerun_recording(path: Path) -> Iterator[Viewer]:
    with missing_extra("view"):
        import rerun

    def add(frame: Frame, stamp: int) -> None:
        points = known_points(frame.cloud(stride=max(1, frame.grid.width // 640)))
        stream.set_time("stamp", timestamp=stamp / 1e9)
        stream.log("rig/points", rerun.Points3D(positions_of(points), colors=colours_of(points)))
        stream.log("picture", rerun.Image(np.vstack([frame.colour, depth_picture(frame.depth)])).compress())

    with atomic(path) as scratch:
        stream = rerun.RecordingStream("dfi_omnistereo")
        stream.save(scratch)
        stream.log("rig", rerun.ViewCoordinates.FLU, static=True)
        try:
            yield add
        finally:
            stream.disconnect()
