"""The two cameras' video files, read as if they were a bag."""

import math
from collections.abc import Collection, Iterator
from itertools import chain, pairwise

from ..errors import InputError
from ..files import PathLike
from ..geometry.rig import Rig
from ..messages.conversion import DEFAULT_FRAME, IMAGE, Messages
from ..messages.streams import VideoImage
from .recordings import Record, Recording, Topic, make_message
from .video_files import VideoFile
from .video_offset import find_offset

TOP_TOPIC = "/top/image_raw"
BOTTOM_TOPIC = "/bottom/image_raw"
_FIRST_STAMP = 10.0  # seconds, of the bottom video's first frame. To ROS a stamp of zero means that there is none
_RATE_TOLERANCE = 0.02  # so that 29.97 and 30 frames a second are thinned alike

Timed = tuple[float, VideoImage]


class VideoPair(Recording):
    """Every so many of the bottom video's frames, each with the nearest of the top one's, on one clock."""

    def __init__(self, top: PathLike, bottom: PathLike, rig: Rig, rate: float = 10.0, offset: float | None = None):
        """`rate` is the most pairs a second. `offset` is the seconds by which the top video was started earlier."""
        self._top = VideoFile(top)
        self._bottom = VideoFile(bottom)
        self.path = self._bottom.path
        if self._top.first_file.samefile(self._bottom.first_file):
            raise InputError(f"{top} and {bottom} are one camera's video: each camera needs a file of its own")
        self.offset = find_offset(self._top, self._bottom, rig) if offset is None else offset
        self.max_skew = 0.55 / self._top.rate
        self._stride = math.ceil(self._bottom.rate / min(rate, self._top.rate) * (1 - _RATE_TOLERANCE))
        shared = min(self._top.duration - self.offset, self._bottom.duration) - max(-self.offset, 0)
        if shared <= 0 < min(self._top.duration, self._bottom.duration):
            raise InputError(f"with an offset of {self.offset:g} s, {top} and {bottom} have no moment in common")
        count = max(1, round(shared * self._bottom.rate / self._stride))  # an estimate
        self.topics = dict.fromkeys((TOP_TOPIC, BOTTOM_TOPIC), Topic(IMAGE, count))

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        for pair in self._pairs():
            time = _stamp(max(seconds for seconds, _ in pair))
            for topic, (seconds, image) in zip(self.topics, pair, strict=True):
                if topic in topics:
                    header = Messages(make_message, _stamp(seconds), DEFAULT_FRAME).header
                    yield Record(topic, IMAGE, time, b"", image._replace(header=header))

    def _pairs(self) -> Iterator[tuple[Timed, Timed]]:
        tops = self._nearest_tops()
        until, top = next(tops, (math.inf, None))
        due = -math.inf
        for seconds, image in self._bottom.frames():
            while top and seconds > until:
                until, top = next(tops, (math.inf, None))
            if top is None:
                return
            if seconds >= due and abs(top[0] - seconds) < self.max_skew:
                due = seconds + (self._stride - 0.5) / self._bottom.rate
                yield top, (seconds, image)

    def _nearest_tops(self) -> Iterator[tuple[float, Timed]]:
        """Each top frame on the bottom video's clock, after the time until which it is the nearest."""
        frames = ((seconds - self.offset, image) for seconds, image in self._top.frames())
        for frame, following in pairwise(chain(frames, [None])):
            assert frame
            yield (frame[0] + following[0]) / 2 if following else frame[0] + self.max_skew, frame


def _stamp(seconds: float) -> int:
    return round((_FIRST_STAMP + seconds) * 10**9)
