"""The one rule by which frames of two free-running cameras become pairs."""

from collections import deque
from statistics import median
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
TOP, BOTTOM = 0, 1
_JUMP = 2 * 10**9  # a lead of more than this may be a jump of the clock that the other camera has yet to make
_JITTER = 5 * 10**7  # by which a frame may come later than is usual for its camera


class Pair(NamedTuple):
    top: Any
    bottom: Any
    stamp: int  # the bottom frame's, nanoseconds
    skew: int  # the top frame's stamp less the bottom one's


class Pairer(Generic[T]):
    """Pairs each frame, at most once, with the nearest of the other camera. All times are nanoseconds."""

    def __init__(self, tolerance: int, depth: int = 16):
        """`depth` frames of one camera can wait for the other's."""
        self.tolerance = tolerance
        self.unpaired = 0
        self.skew: int | None = None  # of the last pair or, while none forms, of the nearest frames
        self._waiting: tuple[deque[tuple[int, T]], ...] = (deque(maxlen=depth), deque(maxlen=depth))
        self._last: list[int | None] = [None, None]
        self._period = [0, 0]
        self._lags = [deque[int](maxlen=5) for _ in range(2)]  # by which frames trailed the other camera's newest

    def add(self, camera: int, stamp: int, frame: T) -> list[Pair]:
        own, other, last = self._waiting[camera], self._waiting[1 - camera], self._last[camera]
        if last is not None and stamp < last:  # a bag looped or a clock jumped: start afresh
            self._drop(own, len(own))
        self._period[camera] = stamp - last if last is not None and stamp > last else 0
        self._last[camera] = stamp
        self._lags[camera].append(max((self._last[1 - camera] or 0) - stamp, 0))
        self._drop(own, int(len(own) == own.maxlen))
        own.append((stamp, frame))
        if other:
            gap = min((stamp - waiting for waiting, _ in other), key=abs)
            self.skew = gap if camera == TOP else -gap
        pairs = self._take(patient=True)
        # Frames that this camera has passed can never pair, and large ones are costly to hold. One stays, for `skew`.
        while len(other) > 1 and self.tolerance < stamp - other[0][0] < _JUMP:
            self._drop(other, 1)
        return pairs

    def shed(self, camera: int) -> None:
        """Drops the frames whose partners are overdue, so that they do not pile up while the other camera is silent."""
        own, lag = self._waiting[camera], median(self._lags[1 - camera] or [0])
        while own and own[-1][0] - own[0][0] > lag + self.tolerance + _JITTER:
            self._drop(own, 1)

    def flush(self) -> list[Pair]:
        """At the end of a recording: pairs that were waiting for a nearer frame."""
        return self._take(patient=False)

    def _drop(self, queue: deque[tuple[int, T]], count: int) -> None:
        self.unpaired += count
        for _ in range(count):
            queue.popleft()

    def _take(self, patient: bool) -> list[Pair]:
        tops, bottoms = self._waiting
        pairs = []
        while found := self._oldest_pair(patient):
            self._drop(tops, found[TOP])
            self._drop(bottoms, found[BOTTOM])
            (top_stamp, top), (stamp, bottom) = tops.popleft(), bottoms.popleft()
            self.skew = top_stamp - stamp
            pairs.append(Pair(top, bottom, stamp, self.skew))
        return pairs

    def _oldest_pair(self, patient: bool) -> tuple[int, int] | None:
        """Queue positions of the first two frames that are each other's nearest."""
        tops, bottoms = ([stamp for stamp, _ in queue] for queue in self._waiting)
        for j, stamp in enumerate(bottoms if tops else []):
            i = min(range(len(tops)), key=lambda i: (abs(tops[i] - stamp), -i))
            gap = abs(tops[i] - stamp)
            if gap > self.tolerance or any(abs(tops[i] - later) < gap for later in bottoms[j + 1 :]):
                continue
            earlier, is_newest = (TOP, i == len(tops) - 1) if tops[i] < stamp else (BOTTOM, j == len(bottoms) - 1)
            nearer_is_due = is_newest and 0 < self._period[earlier] < 2 * gap
            return None if patient and nearer_is_due else (i, j)
        return None
