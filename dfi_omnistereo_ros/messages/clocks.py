"""Noticing that the two cameras stamp by different clocks. All times are nanoseconds."""

from collections import deque
from statistics import median

from .pairing import TOP

# No driver delivers its frames this much later than another. What remains below it, the pictures show.
_LEAST_OFFSET = 10**9
_SAMPLES = 5


class ClockOffset:
    """Frames that arrive together were taken at about the same time, whatever their stamps say."""

    def __init__(self) -> None:
        self.offset = 0  # the top camera's clock less the bottom one's
        self._last: tuple[int, int, int] | None = None  # a camera, its stamp and the time of arrival
        self._samples: deque[int] = deque(maxlen=_SAMPLES)

    def add(self, camera: int, stamp: int, arrival: int) -> None:
        last = self._last
        self._last = (camera, stamp, arrival)
        if last is None or last[0] == camera:
            return
        sign = 1 if camera == TOP else -1
        apart = sign * (stamp - last[1])
        sample = apart - sign * (arrival - last[2])
        if min(abs(sample - self.offset), abs(apart - self.offset)) < _LEAST_OFFSET:
            self._samples.clear()
            return
        # A wild stamp, a pause or a bag that loops gives one or two such samples. Another clock gives them all.
        self._samples.append(sample)
        if len(self._samples) == _SAMPLES and max(self._samples) - min(self._samples) < _LEAST_OFFSET:
            offset = int(median(self._samples))
            self.offset = offset if abs(offset) > _LEAST_OFFSET / 2 else 0
            self._samples.clear()
