"""Looking at a run without ROS: a video, and a 3D recording for Rerun."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..depth.cloud import colours_of, known_points, positions_of
from ..depth.frame import Frame
from ..errors import InputError, missing_extra
from ..files import new_output
from .pictures import depth_picture, overview

Viewer = Callable[[Frame, int], None]  # takes a frame and its stamp

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_PICTURE_WIDTH = 960
_CLOUD_WIDTH = 320
_TICK = Fraction(1, 90_000)  # seconds
_FIRST_PERIOD = 9_000  # ticks for which a lone frame is shown
_LONGEST_GAP = 5 * 90_000


def _small(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Colour and depth."""
    stride = max(1, frame.grid.width // _PICTURE_WIDTH)
    depth = frame.depth[::stride, ::stride]
    return cv2.resize(frame.colour, depth.shape[::-1], interpolation=cv2.INTER_AREA), depth


class _Video:
    """H.264 in which each frame lasts until the next one's stamp. Long gaps and jumps of the clock are cut out."""

    def __init__(self, container: Any):
        self._container = container
        self._stream: Any = None
        self._stamp: int | None = None
        self._position = 0
        self._period = _FIRST_PERIOD

    def add(self, frame: Frame, stamp: int) -> None:
        import av

        picture = av.VideoFrame.from_ndarray(overview(*_small(frame)), format="rgb24")
        if self._stamp is None:
            self._open(picture.width, picture.height)
        else:
            gap = round((stamp - self._stamp) / 10**9 / _TICK)
            self._period = gap if 0 < gap <= _LONGEST_GAP else self._period
            self._position += self._period
        self._stamp = stamp
        picture.pts = self._position
        picture.time_base = _TICK
        self._write(picture)

    def finish(self) -> None:
        if self._stream:
            self._write(None)

    def _open(self, width: int, height: int) -> None:
        options = {"preset": "superfast", "crf": "23", "bf": "0"}
        self._stream = self._container.add_stream("libx264", options=options)
        self._stream.cctx.width = width // 2 * 2
        self._stream.cctx.height = height // 2 * 2
        self._stream.time_base = self._stream.cctx.time_base = _TICK

    def _write(self, picture: Any) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._period  # a container reads it of the last frame only
            self._container.mux(packet)


@contextmanager
def video(path: Path) -> Iterator[Viewer]:
    """A video that plays at the recording's pace."""
    import av

    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"cannot write the video {path}: its name must end in {', '.join(VIDEO_SUFFIXES)}")
    with new_output(path) as scratch, av.open(scratch, "w") as container:
        writer = _Video(container)
        yield writer.add
        writer.finish()


@contextmanager
def rerun_recording(path: Path) -> Iterator[Viewer]:
    with missing_extra("view"):
        import rerun

    def add(frame: Frame, stamp: int) -> None:
        points = known_points(frame.cloud(stride=max(1, frame.grid.width // _CLOUD_WIDTH)))
        colour, depth = _small(frame)
        stream.set_time("stamp", timestamp=stamp / 1e9)
        stream.log("rig/points", rerun.Points3D(positions_of(points), colors=colours_of(points)))
        stream.log("picture", rerun.Image(np.vstack([colour, depth_picture(depth)])).compress(jpeg_quality=75))
        file.write(encoded.read() or b"")

    stream = rerun.RecordingStream("dfi_omnistereo")
    encoded = rerun.binary_stream(stream)  # Rerun's own file writer only logs a failure, such as a full disk
    try:
        with new_output(path) as scratch, scratch.open("wb") as file:
            stream.log("rig", rerun.ViewCoordinates.FLU, static=True)
            yield add
    finally:
        stream.disconnect()
