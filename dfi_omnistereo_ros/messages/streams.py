"""H.264 and H.265: as frames of a file, and as packets on a CompressedImage topic, as insta360_ros_driver sends."""

import re
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.rig import MAX_PIXELS
from .h264 import FrameNumbers

_CODECS = {"h264": re.compile(r"h\.?264|avc|x264"), "hevc": re.compile(r"h\.?265|hevc|x265")}
_START_CODES = (b"\0\0\0\1", b"\0\0\1")
_MAX_HELD = 32  # packets that a decoder may hold back to put its frames in order
_KEY_FRAME_PATIENCE = 300  # packets


class VideoImage(NamedTuple):
    """Stands in for an image message. Most are dropped unused, so their colours are converted only on demand."""

    header: Any
    frames: tuple[Any, ...]  # one av.VideoFrame, or one for each lens
    data: Any = b""  # the packet that it came in

    def rgb(self, least_width: int | None = None) -> np.ndarray:
        """Halved while it stays at least `least_width` wide."""
        parts = [_rgb(frame, least_width and least_width // len(self.frames)) for frame in self.frames]
        return np.hstack(parts) if len(parts) > 1 else np.ascontiguousarray(parts[0])


def _rgb(frame: Any, least_width: int | None) -> np.ndarray:
    width = frame.width
    height = frame.height
    while least_width and width >= 2 * least_width:
        width //= 2
        height //= 2
    image = frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="AREA")
    return np.rot90(image, round(frame.rotation / 90))


def still_sound(was_sound: bool, frames: tuple[Any, ...]) -> bool:
    """A decoder paints over damage with older pictures, which would give wrong depth until the next key frame."""
    return all((was_sound or frame.key_frame) and not frame.is_corrupt for frame in frames)


def codec_of(message: Any) -> str | None:
    """None unless the message is a packet of video."""
    if not hasattr(message, "format"):
        return None
    for codec, names in _CODECS.items():
        if names.search(message.format.lower()):
            return codec
    return "h264" if bytes(message.data[:4]).startswith(_START_CODES) else None


class StreamDecoder:
    """For one topic. Give it every message, in order, since a packet builds on those before it."""

    def __init__(self) -> None:
        self._context: Any = None
        self._messages: dict[int, Any] = {}  # by packet number
        self._number = 0
        self._frame_numbers = FrameNumbers()
        self._without_picture = 0  # packets in a row
        self._is_sound = False  # whether all has been well since the last key frame

    @property
    def active(self) -> bool:
        """Whether this topic carries video."""
        return self._context is not None

    def __call__(self, message: Any) -> list[Any]:
        """The images that this message completes. One that is not video is its own image."""
        if (codec := codec_of(message)) is None:
            self._context = None
            return [message]
        import av

        if not self.active or self._context.name != codec:
            self._context = av.CodecContext.create(codec, "r")
            self._context.options = {"max_pixels": str(MAX_PIXELS)}
            self._context.thread_count = 1  # threads over slices overlook damage, and threads over frames add latency
        self._number += 1
        self._messages[self._number] = message
        self._messages.pop(self._number - _MAX_HELD, None)
        data = bytes(message.data)
        if codec == "h264" and not self._frame_numbers.follows(data):
            self._start_over()
        packet = av.Packet(data)
        packet.pts = self._number
        images = self._decode(packet) if packet.size else []  # an empty packet would end the stream
        self._without_picture = 0 if images else self._without_picture + 1
        if self._without_picture and self._without_picture % _KEY_FRAME_PATIENCE == 0:
            raise InputError(f"{self._without_picture} packets of {codec} video gave no image: it has no key frames")
        return images

    def flush(self) -> list[Any]:
        """At the end of a recording: the images that were held back."""
        return self._decode(None) if self.active else []

    def _start_over(self) -> None:
        """Wait for the next key frame. One that the decoder still holds back does not count."""
        self._is_sound = False
        self._messages.clear()

    def _decode(self, packet: Any) -> list[VideoImage]:
        import av

        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            self._start_over()
            return []
        images = []
        for frame in frames:
            if message := self._messages.pop(frame.pts, None):
                self._is_sound = still_sound(self._is_sound, (frame,))
                if self._is_sound:
                    images.append(VideoImage(message.header, (frame,), message.data))
        return images
