"""One camera's video file, frame by frame."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..errors import InputError
from ..files import PathLike
from ..geometry.rig import check_size
from ..messages.streams import VideoImage, still_sound

log = logging.getLogger(__name__)


class VideoFile:
    """Times are seconds from its first frame."""

    def __init__(self, path: PathLike):
        self.path = Path(path)
        self._warnings: set[str] = set()
        with self._open() as container:
            if not (streams := _camera_streams(container)):
                raise InputError(f"{path} holds no video")
            stream = streams[0]
            check_size(stream.cctx.height, stream.cctx.width)
            self.rate = float(stream.average_rate or stream.guessed_rate or 30)
            self.duration = (container.duration or 0) / av.time_base  # 0 where the file does not say

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            # An absolute path, or FFmpeg would take a name with a colon for a URL.
            container = av.open(self.path.absolute())
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise InputError(f"{self.path} is not a readable video: it is damaged, or was never closed") from error
        with container:
            yield container

    def frames(self) -> Iterator[tuple[float, VideoImage]]:
        """The images have no header."""
        with self._open() as container:
            count = len(_camera_streams(container))
        first = None
        is_sound = True
        for index, frames in enumerate(zip(*map(self._decoded, range(count)), strict=False)):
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

    def _decoded(self, number: int) -> Iterator[Any]:
        with self._open() as container:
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


def _camera_streams(container: Any) -> list[Any]:
    """The largest video stream; or two, where a camera keeps each of its lenses in a square stream of its own."""
    streams = sorted(container.streams.video, key=lambda stream: -stream.cctx.width * stream.cctx.height)
    sizes = [(stream.cctx.width, stream.cctx.height) for stream in streams[:2]]
    if len(sizes) == 2 and sizes[0] == sizes[1]:
        if sizes[0][0] != sizes[0][1]:
            raise InputError(f"{container.name} holds both views: give each camera's video as a file of its own")
        return streams[:2]
    return streams[:1]
