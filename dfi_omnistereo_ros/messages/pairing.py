"""The one rule by which frames of two free-running cameras become pairs."""

from collections import deque
from statistics import median
from typing import Any, NamedTuple

TOP = 0
BOTTOM = 1
_JUMP = 2 * 10**9  # a lead of more than this may be a jump of the clock that the other camera has yet to make
_JITTER = 5 * 10**7  # by which a frame may come later than is usual for its camera


class Pair(NamedTuple):
    top: Any
    bottom: Any
    stamp: int  # the bottom frame's, nanoseconds
    skew: int  # the top frame's stamp less the bottom one's


class _Stream[T]:
    """One camera's frames that wait for a partner, and its recent timing."""

    def __init__(self, depth: int):
        self.waiting: deque[tuple[int, T]] = deque(maxlen=depth)
        self.last: int | None = None
        self.gaps: deque[int] = deque(maxlen=8)
        self.lags: deque[int] = deque(maxlen=5)  # by which frames trailed the other camera's newest

    @property
    def period(self) -> int:
        """0 while unknown. Lost frames lengthen some gaps and bursts shorten a few, so this is the lower quartile."""
        return sorted(self.gaps)[len(self.gaps) // 4] if self.gaps else 0


class Pairer[T]:
    """Pairs each frame, at most once, with the nearest of the other camera. All times are nanoseconds."""

    def __init__(self, tolerance: int, depth: int = 16):
        """`depth` frames of one camera can wait for the other's."""
        self.tolerance = tolerance
        self.delay = 0  # taken off the top camera's stamps before they are compared
        self.unpaired = 0
        self.skew: int | None = None  # less `delay`: of the last pair or, while none forms, of the nearest frames
        self._streams = (_Stream[T](depth), _Stream[T](depth))

    @property
    def period(self) -> int:
        """Of the faster camera; 0 while unknown."""
        return min((stream.period for stream in self._streams if stream.period), default=0)

    def add(self, camera: int, stamp: int, frame: T) -> list[Pair]:
        own = self._streams[camera]
        other = self._streams[1 - camera]
        if own.last is not None and stamp < own.last:  # a bag looped or a clock jumped: start afresh
            self._drop(camera, len(own.waiting))
        elif own.last is not None and 0 < stamp - own.last < _JUMP:
            own.gaps.append(stamp - own.last)
        own.last = stamp
        time = self._time(camera, stamp)
        own.lags.append(0 if other.last is None else max(self._time(1 - camera, other.last) - time, 0))
        self._drop(camera, int(len(own.waiting) == own.waiting.maxlen))
        own.waiting.append((stamp, frame))
        if other.waiting:
            gap = min((time - waiting for waiting in self._times(1 - camera)), key=abs)
            self.skew = gap if camera == TOP else -gap
        pairs = self._take(patient=True)
        # Frames that this camera has passed can never pair, and large ones are costly to hold. One stays, for `skew`.
        while len(other.waiting) > 1 and self.tolerance < time - self._times(1 - camera)[0] < _JUMP:
            self._drop(1 - camera, 1)
        return pairs

    def shed(self, camera: int) -> None:
        """Drops the frames whose partners are overdue, so that they do not pile up while the other camera is silent."""
        waiting = self._streams[camera].waiting
        lag = median(self._streams[1 - camera].lags or [0])
        while waiting and waiting[-1][0] - waiting[0][0] > lag + self.tolerance + _JITTER:
            self._drop(camera, 1)

    def flush(self) -> list[Pair]:
        """At the end of a recording: pairs that were waiting for a nearer frame."""
        return self._take(patient=False)

    def _time(self, camera: int, stamp: int) -> int:
        return stamp - self.delay if camera == TOP else stamp

    def _times(self, camera: int) -> list[int]:
        return [self._time(camera, stamp) for stamp, _ in self._streams[camera].waiting]

    def _drop(self, camera: int, count: int) -> None:
        self.unpaired += count
        for _ in range(count):
            self._streams[camera].waiting.popleft()

    def _take(self, patient: bool) -> list[Pair]:
        pairs = []
        while found := self._oldest_pair(patient):
            self._drop(TOP, found[TOP])
            self._drop(BOTTOM, found[BOTTOM])
            top_stamp, top = self._streams[TOP].waiting.popleft()
            stamp, bottom = self._streams[BOTTOM].waiting.popleft()
            self.skew = top_stamp - stamp - self.delay
            pairs.append(Pair(top, bottom, stamp, top_stamp - stamp))
        return pairs

    def _oldest_pair(self, patient: bool) -> tuple[int, int] | None:
        """Queue positions of the first two frames that are each other's nearest."""
        tops = self._times(TOP)
        bottoms = self._times(BOTTOM)
        for j, stamp in enumerate(bottoms if tops else []):
            i = min(range(len(tops)), key=lambda i: (abs(tops[i] - stamp), -i))
            gap = abs(tops[i] - stamp)
            if gap > self.tolerance or any(abs(tops[i] - later) < gap for later in bottoms[j + 1 :]):
                continue
            earlier = TOP if tops[i] < stamp else BOTTOM
            is_newest = i == len(tops) - 1 if earlier == TOP else j == len(bottoms) - 1
            nearer_is_due = is_newest and 0 < self._streams[earlier].period < 2 * gap
            return None if patient and nearer_is_due else (i, j)
        return None
