"""One camera's video file, frame by frame."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..errors import InputError
from ..files import PathLike
from ..geometry.rig import check_size
from ..messages.streams import VideoImage, still_sound

_LENS_NUMBER = re.compile(r"_[01]0_(?=\d+\.\w+$)")  # as in Insta360's VID_20260101_120000_00_001.insv

log = logging.getLogger(__name__)


class VideoFile:
    """Times are seconds from its first frame."""

    def __init__(self, path: PathLike):
        self.path = Path(path)
        self._warnings: set[str] = set()
        with _open(self.path) as container:
            streams = _camera_streams(container)
            stream = streams[0]
            self.rate = float(stream.average_rate or stream.guessed_rate or 30)
            self.duration = (container.duration or 0) / av.time_base  # 0 where the file does not say
            self._sources = [(self.path, number) for number in range(len(streams))]  # file and stream, left to right
            if len(streams) == 1 and stream.cctx.width == stream.cctx.height:
                self._sources = [(file, 0) for file in _lens_files(self.path, _size(stream))]

    @property
    def first_file(self) -> Path:
        return self._sources[0][0]

    def frames(self) -> Iterator[tuple[float, VideoImage]]:
        """The images have no header."""
        first = None
        is_sound = True
        for index, frames in enumerate(zip(*starmap(self._decoded, self._sources), strict=False)):
            time = index / self.rate if frames[0].time is None else frames[0].time
            first = time if first is None else first
            is_sound = still_sound(is_sound, frames)
            if is_sound:
                yield time - first, VideoImage(None, frames)
            else:
                self._warn("is damaged: leaving out frames")

    def first_image(self) -> np.ndarray:
        for _, image in self.frames():
            return image.rgb()
        raise InputError(f"{self.path} holds no readable frame")

    def _decoded(self, path: Path, number: int) -> Iterator[Any]:
        with _open(path) as container:
            stream = _camera_streams(container)[number]
            stream.cctx.thread_type = "FRAME"  # threads over slices overlook damage
            try:
                yield from container.decode(stream)
            except av.FFmpegError:
                self._warn("is damaged part-way: using what comes before")

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            log.warning(f"{self.path} {text}")


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        container = av.open(path.absolute())  # or FFmpeg would take a name with a colon for a URL
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable video: it is damaged, or was never closed") from error
    with container:
        yield container


def _size(stream: Any) -> tuple[int, int]:
    return stream.cctx.width, stream.cctx.height


def _lens_files(path: Path, size: tuple[int, int]) -> list[Path]:
    """Some cameras keep each lens in a square video of its own. `path` is either."""
    files = [path.with_name(_LENS_NUMBER.sub(number, path.name)) for number in ("_00_", "_10_")]
    if files[0] == files[1]:
        return [path]
    for file in files:
        if not file.exists():
            raise InputError(f"{path} holds one lens alone: put the other one's file, {file.name}, beside it")
        with _open(file) as container:
            if _size(_camera_streams(container)[0]) != size:
                raise InputError(f"{files[0]} and {files[1]} differ in size, and so are not one camera's two lenses")
    return files


def _camera_streams(container: Any) -> list[Any]:
    """The largest video stream; or two, where a camera keeps each of its lenses in a square stream of its own."""
    streams = sorted(container.streams.video, key=lambda stream: -stream.cctx.width * stream.cctx.height)
    if not streams:
        raise InputError(f"{container.name} holds no video")
    sizes = list(map(_size, streams[:2]))
    check_size(*sizes[0][::-1])
    if len(sizes) == 2 and sizes[0] == sizes[1]:
        if sizes[0][0] != sizes[0][1]:
            raise InputError(f"{container.name} holds both views: give each camera's video as a file of its own")
        return streams[:2]
    return streams[:1]
